"""Tensors as long tables, with a row for each cell."""

from collections.abc import Sequence

import pandas as pd
from torch import Tensor


def places(shape: Sequence[int], *axes: str) -> pd.DataFrame:
    """Each cell's index along the named `axes`, in the order of `Tensor.flatten`."""
    return pd.MultiIndex.from_product([range(size) for size in shape], names=axes).to_frame(index=False)


def cells(values: Tensor, *names: str) -> pd.DataFrame:
    """`names` are those of the tensor's axes, and then of its values."""
    return places(values.shape, *names[:-1]).assign(**{names[-1]: values.flatten().numpy()})

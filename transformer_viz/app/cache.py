"""Results shared by all visitors, in caches bounded by bytes. Callers must not change what they get."""

import hashlib
import io
import pickle
import sys
import threading
import weakref
from collections.abc import Callable, Hashable, Mapping
from functools import wraps
from typing import Any, ParamSpec, TypeVar

import cachetools
import numpy as np
from plotly.graph_objects import Figure
from torch import Tensor

from transformer_viz.app.jobs import must_not_wait, stop_if_stale
from transformer_viz.app.turns import POLL
from transformer_viz.core.language import current_language
from transformer_viz.core.trace import Trace
from transformer_viz.generate.model import Model
from transformer_viz.generate.search import Output

P = ParamSpec("P")
T = TypeVar("T")

_EMPTY_FIGURE = 200_000  # bytes of plotly's own objects


def cached(
    megabytes: int, at_least: int = 1, key: Callable[..., Hashable] | None = None
) -> Callable[[Callable[P, T]], Callable[P, T]]:
    """Remember a function's latest results. Its arguments are hashable values, models or traces.

    Use it in a module: a page's own functions are defined anew on every run. Visitors who ask for the
    same result wait for one computation. There is room for `at_least` results, however large.
    """
    budget = megabytes * 2**20
    largest = budget // at_least
    store: Any = cachetools.LRUCache(budget, getsizeof=lambda value: min(largest, 1024 + size_of(value)))
    condition = _Cancellable()

    def decorate(function: Callable[P, T]) -> Callable[P, T]:
        patient = cachetools.cached(store, key=key or _key, condition=condition)(function)
        # Whoever is computing the result may be set aside, awaiting the turn that this thread has.
        impatient = cachetools.cached(store, key=key or _key, lock=condition)(function)

        @wraps(patient)
        def remembered(*arguments: P.args, **keywords: P.kwargs) -> T:
            return (impatient if must_not_wait() else patient)(*arguments, **keywords)

        return remembered

    return decorate


class _Cancellable(threading.Condition):  # noqa: TID251 (held for a look-up alone)
    """A visitor who awaits another's computation may move on."""

    def wait(self, timeout: float | None = None) -> bool:
        stop_if_stale()
        return super().wait(POLL)


def _key(*arguments: object, **keywords: object) -> Hashable:
    def light(value: object) -> Hashable:
        if isinstance(value, Model | Trace):
            return weakref.ref(value)  # a key must not keep alive what another cache has dropped
        return tuple(value.ids) if isinstance(value, Output) else value

    return tuple(map(light, arguments)), tuple((name, light(value)) for name, value in keywords.items())


def size_of(value: object) -> int:
    """Roughly the bytes that `value` keeps alive."""
    if isinstance(value, Model):
        return 4 * value.info.parameters
    if isinstance(value, Trace):  # twice the weights: `attention` stacks a copy when first read
        maps = [tensor for site, tensor in value.sites.items() if site.endswith(".weights")]
        return sum(tensor.nbytes for tensor in [*value.sites.values(), *maps]) + size_of(value.logits)
    if isinstance(value, Tensor | np.ndarray):
        return value.nbytes
    if isinstance(value, Figure):
        return _EMPTY_FIGURE + 2 * size_of(value.to_dict())
    if isinstance(value, Mapping):
        return size_of(list(value.items()))
    if isinstance(value, list | tuple | set | frozenset):
        return sys.getsizeof(value) + sum(map(size_of, value))
    if hasattr(value, "__dataclass_fields__"):
        return size_of(list(vars(value).values()))
    return sys.getsizeof(value)  # a DataFrame reports its contents here


def _by_content(build: Callable[..., Figure], *arguments: object, **keywords: object) -> Hashable:
    owners, content = [], io.BytesIO()

    class Pickler(pickle.Pickler):
        def reducer_override(self, value: object) -> Any:
            if isinstance(value, Model | Trace):
                owners.append(weakref.ref(value))
                return int, (len(owners),)
            return (np.array, (value.numpy(force=True),)) if isinstance(value, Tensor) else NotImplemented

    Pickler(content).dump((arguments, keywords))
    return build, current_language(), tuple(owners), hashlib.sha256(content.getvalue()).digest()


@cached(megabytes=48, key=_by_content)
def drawn(build: Callable[P, Figure], *arguments: P.args, **keywords: P.kwargs) -> Figure:
    """`build`'s figure, remembered: plotly is slow to make one. Arguments may also be tables and tensors."""
    return build(*arguments, **keywords)

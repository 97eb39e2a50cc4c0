"""Everything that one forward pass computed for one sentence."""

import json
from dataclasses import dataclass, field, fields
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import safetensors.torch
import torch
from safetensors import SafetensorError, safe_open
from torch import Tensor

from transformer_viz.errors import InputError
from transformer_viz.files import write_atomically
from transformer_viz.probe import KINDS, Kind, attention_site
from transformer_viz.saturation import saturation

if TYPE_CHECKING:
    import pandas as pd

START_TOKEN = "<start>"
FORMAT_VERSION = 1


@dataclass(frozen=True, eq=False)
class Trace:
    """One sentence and its translation, with the value at every hook site.

    Tokens are sub-word pieces, and `▁` opens a word. Decoder row `i` reads `read_tokens[i]` and
    predicts `target_tokens[i]`.
    """

    source_text: str
    text: str
    source_language: str
    target_language: str
    source_ids: list[int] = field(repr=False)
    target_ids: list[int] = field(repr=False)
    source_tokens: list[str] = field(repr=False)
    target_tokens: list[str] = field(repr=False)
    source_special: list[bool] = field(repr=False)  # end of sentence, or a task prefix
    target_special: list[bool] = field(repr=False)
    log_probs: Tensor = field(repr=False)  # of each target token
    sites: dict[str, Tensor] = field(repr=False)  # without the batch axis
    score_factor: float = field(default=1.0, repr=False)  # of all ScaleScores edits together
    edited_sites: list[str] = field(default_factory=list, repr=False)  # where any other edit acted

    @property
    def read_tokens(self) -> list[str]:
        return [START_TOKEN, *self.target_tokens[:-1]]

    @cached_property
    def attention(self) -> dict[Kind, Tensor]:
        """Weights of "encoder", "decoder" and "cross" attention, each `[layer, head, query, key]`."""
        return {kind: self.stack(kind, "weights") for kind in KINDS}

    def stack(self, kind: Kind, name: str) -> Tensor:
        """One attention site, such as "q" or "scores", with the layers as the first axis."""
        if kind not in KINDS or attention_site(kind, 0, name) not in self.sites:
            raise InputError(f"There is no site {name!r} in {kind!r} attention. Kinds: {', '.join(KINDS)}.")
        layers: list[Tensor] = []
        while (site := attention_site(kind, len(layers), name)) in self.sites:
            layers.append(self.sites[site])
        return torch.stack(layers)

    def visible(self, kind: Kind) -> Tensor:
        """`[query, key]`: true where the mask lets a query see a key."""
        everything = torch.ones(self.stack(kind, "weights").shape[-2:], dtype=torch.bool)
        return everything.tril() if kind == "decoder" else everything

    def saturation(self, kind: Kind) -> dict[str, Tensor]:
        """`entropy`, `top_weight`, `saturated`, `score_spread` and `jacobian_norm`, each `[layer, head]`."""
        return saturation(self.stack(kind, "weights"), self.stack(kind, "scores"), self.visible(kind))

    def save(self, path: str | PathLike[str]) -> None:
        """Write one safetensors file, with the text and tokens as JSON in its header."""
        about = {each.name: getattr(self, each.name) for each in fields(self)}
        tensors = {"log_probs": about.pop("log_probs"), **self.sites}
        header = json.dumps(about | {"sites": list(self.sites), "format_version": FORMAT_VERSION})
        unshared = {name: tensor.contiguous().clone() for name, tensor in tensors.items()}
        try:
            write_atomically(Path(path).expanduser(), safetensors.torch.save(unshared, {"trace": header}))
        except OSError as error:
            raise InputError(f"Cannot write {path}: {error.strerror}.") from error

    @classmethod
    def load(cls, path: str | PathLike[str]) -> "Trace":
        """Read what `save` wrote. It needs no model, and nothing is unpickled."""
        try:
            with safe_open(Path(path).expanduser(), "pt") as file:
                about = json.loads(file.metadata()["trace"])
                if (version := about.pop("format_version")) == FORMAT_VERSION:
                    sites = {site: file.get_tensor(site) for site in about.pop("sites")}
                    return cls(**about, log_probs=file.get_tensor("log_probs"), sites=sites)
        except (AttributeError, KeyError, OSError, SafetensorError, TypeError, ValueError) as error:
            raise InputError(f"{path} is missing, damaged or not a saved trace.") from error
        raise InputError(f"{path} has format version {version!r}, which needs a newer transformer-viz.")

    # For notebooks. These reach up to charts/ only when called, so tracing loads no pandas or plotly.

    def to_frame(self, kind: Kind | None = None) -> "pd.DataFrame":
        """One row per attention weight, of one kind or all three. Decoder queries are the tokens predicted.

        Columns: kind, layer, head, query_position, query, key_position, key, weight.
        """
        from transformer_viz.charts.notebook import trace_frame

        return trace_frame(self, kind)

    def to_bertviz(self, kind: Kind | None = None) -> dict[str, Any]:
        """Keyword arguments for BertViz, as in `bertviz.head_view(**trace.to_bertviz())`."""
        from transformer_viz.charts.bertviz import bertviz_arguments

        return bertviz_arguments(self, kind)

    def _repr_html_(self) -> str:
        from transformer_viz.charts.notebook import trace_html

        return trace_html(self)

"""Everything that one forward pass computed for one sentence."""

from dataclasses import dataclass, field
from functools import cached_property

import torch
from torch import Tensor

from transformer_viz.probe import KINDS, Kind, attention_site
from transformer_viz.saturation import saturation

START_TOKEN = "<start>"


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

    @property
    def read_tokens(self) -> list[str]:
        return [START_TOKEN, *self.target_tokens[:-1]]

    @cached_property
    def attention(self) -> dict[Kind, Tensor]:
        """Weights of "encoder", "decoder" and "cross" attention, each `[layer, head, query, key]`."""
        return {kind: self.stack(kind, "weights") for kind in KINDS}

    def stack(self, kind: Kind, name: str) -> Tensor:
        """One attention site, such as "q" or "scores", with the layers as the first axis."""
        layers: list[Tensor] = []
        while (site := attention_site(kind, len(layers), name)) in self.sites:
            layers.append(self.sites[site])
        return torch.stack(layers)

    def visible(self, kind: Kind) -> Tensor:
        """`[query, key]`: true where the mask lets a query see a key."""
        everything = torch.ones(self.attention[kind].shape[-2:], dtype=torch.bool)
        return everything.tril() if kind == "decoder" else everything

    def saturation(self, kind: Kind) -> dict[str, Tensor]:
        """`entropy`, `top_weight`, `saturated`, `score_spread` and `jacobian_norm`, each `[layer, head]`."""
        return saturation(self.attention[kind], self.stack(kind, "scores"), self.visible(kind))

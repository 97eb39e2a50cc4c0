"""The one contract that every model meets, whatever its shape."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, Literal, Protocol

import torch
from torch import Tensor, nn

from transformer_viz.core.probe import Probe
from transformer_viz.core.spec import ModelSpec, Stack
from transformer_viz.model.fast.cache import DecoderCache

Side = Literal["source", "target"]  # the text given, or what the model is to predict for it


class Vocabulary(Protocol):
    pad_id: int  # fills short rows
    end_ids: tuple[int, ...]  # any of them ends what a decoder writes
    eos_id: int  # the usual one
    start_id: int  # what a translator's decoder reads first
    mask_id: int | None  # stands for a hidden word
    opening_ids: tuple[int, ...]  # what every translation must start with, such as BART's <s>

    @property
    def in_chat(self) -> "Vocabulary | None":
        """The same vocabulary, reading every text through its chat template, if it has one."""

    def encode(self, text: str, side: Side = "source") -> list[int]:
        """With the special tokens that the model expects on that side."""

    def decode(self, ids: Sequence[int]) -> str: ...

    def tokens(self, ids: Sequence[int]) -> list[str]:
        """One piece per id, with `▁` opening a word."""

    def special(self, ids: Sequence[int], side: Side = "source") -> list[bool]:
        """True for each token that is no part of the user's text."""

    def unseen_characters(self, text: str) -> str: ...

    def into(self, language: str) -> "Vocabulary":
        """The same vocabulary, asking for another of the spec's `target_languages`."""

    def out_of(self, language: str) -> "Vocabulary":
        """The same, told that it reads another of the spec's `source_languages`."""


class Backend(Protocol):
    """Differentiable, and without state: whatever belongs to a call comes as an argument."""

    spec: ModelSpec
    network: Any  # the torch module
    device: torch.device
    # The modules by the names that every family shares, such as "decoder.2.cross.output" for a W^O,
    # "encoder.0.self_norm", "encoder.final_norm" and "decoder.linear".
    parts: dict[str, Any]

    @property
    def code(self) -> Mapping[str, Sequence[Callable[..., Any]]]:
        """What computes each kind of block, for a reader."""

    def encode(self, ids: Tensor, visible: Tensor, probe: Probe, /) -> Tensor:
        """The encoder's output, `[row, position, d_model]`."""

    def decode(
        self,
        ids: Tensor,
        memory: Any,
        memory_visible: Any,
        probe: Probe,
        cache: DecoderCache | None = None,
        /,
    ) -> Tensor:
        """The decoder's output. `memory` is the encoder's, if there is one. `ids` follow those in `cache`."""

    def project(self, states: Tensor, /) -> Tensor:
        """Logits from the last stack's output."""

    def position_table(self, stack: Stack, layer: int = 0) -> Tensor | None:
        """The `[position, d_model]` table; for relative positions, its `[head, offset]` bias
        with offset 0 in the middle; for rotary ones, the layer's `[position, pair]` angles."""


def find_parts(network: nn.Module, spec: ModelSpec, paths: Mapping[str, str]) -> dict[str, Any]:
    """A backend's `parts`, from its module paths. Those that hold `{layer}` repeat with the layers."""
    modules = dict(network.named_modules(remove_duplicate=False))
    found = {}
    for stack in spec.stacks:
        for part, path in paths.items():
            for layer in range(spec.layers(stack)) if "{layer}" in path else [None]:
                place = path.format(stack=stack, layer=layer, last=len(spec.sublayers(stack)) - 1)
                if place in modules:  # an encoder has no cross-attention
                    found[f"{stack}.{part}" if layer is None else f"{stack}.{layer}.{part}"] = modules[place]
    return found


def attention_paths(sublayer: str, module: str, names: str) -> dict[str, str]:
    """`names` are those of the module's query, key, value and output projections."""
    roles = ("query", "key", "value", "output")
    return {f"{sublayer}.{role}": f"{module}.{name}" for role, name in zip(roles, names.split(), strict=True)}

"""One walk through the modules that transformers builds, with our hook sites and our cache.

transformers' own forward methods take no probe, and a hook cannot replace a residual sum that they keep in a
local variable. So each family names its modules and says where it differs, and the tests hold the result
equal to transformers' own.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, ClassVar

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from transformer_viz.backends.huggingface.vocabulary import HuggingFaceVocabulary
from transformer_viz.backends.protocol import find_parts
from transformer_viz.core.probe import Probe
from transformer_viz.core.spec import ModelSpec, Stack
from transformer_viz.model.attention import attention, concatenate_heads, split_heads
from transformer_viz.model.fast.cache import DecoderCache, KeysAndValues, remembered
from transformer_viz.model.fast.kernels import fused_attention, fusing_pays

_NEVER = -1e9  # a logit with no chance; finite, so that an entropy stays a number


@dataclass(frozen=True)
class Sight:
    """What the attention blocks of one kind share in one pass."""

    visible: Tensor | None
    context: Tensor | None = None  # where keys and values come from, if not from the queries' own tokens
    rotate: Callable[[Tensor, int], Tensor] = lambda x, layer: x  # rotary positions
    bias: Tensor | None = None  # relative positions


class HuggingFaceBackend:
    """A family gives the three class values and `describe`, and overrides what it does differently."""

    MODEL_CLASS: ClassVar[str]
    PATHS: ClassVar[dict[str, str]]
    OPTIONAL_HEAD: ClassVar[tuple[str, ...]] = ()  # how the names of weights that a checkpoint may lack begin

    @classmethod
    def model_class(cls, spec: ModelSpec) -> str:
        """The name in transformers of what builds the modules."""
        return cls.MODEL_CLASS

    @staticmethod
    def describe(config: dict[str, Any]) -> ModelSpec:
        """From config.json alone, so that a model is refused before its weights are fetched."""
        raise NotImplementedError

    def __init__(self, network: Any, spec: ModelSpec, vocabulary: HuggingFaceVocabulary) -> None:
        self.network, self.spec, self.device, self.vocabulary = network, spec, network.device, vocabulary
        self.parts: dict[str, Any] = find_parts(network, spec, self.paths())

    def paths(self) -> dict[str, str]:
        return self.PATHS

    @property
    def code(self) -> dict[str, tuple[Callable[..., Any], ...]]:
        cls = type(self)
        attending = (biased_attention if self.spec.positions == "relative" else attention, cls.attend)
        return (
            dict.fromkeys(("embedding", "sinusoidal", "learned", "input_norm"), (cls.inputs, cls.embed))
            | dict.fromkeys(("relative", "rotary"), (cls.own_sight,))
            | dict.fromkeys(("encoder", "decoder", "cross"), attending)
            | dict.fromkeys(("add_norm", "pre_norm", "final_norm"), (cls.layers,))
            | {"feed_forward": (cls.feed_forward,), "linear": (cls.logits,)}
        )

    def encode(self, ids: Tensor, visible: Tensor, probe: Probe) -> Tensor:
        probe = probe.at("encoder")
        x = self.inputs("encoder", ids, 0, probe)
        return self.layers("encoder", x, {"self": self.own_sight("encoder", x, 0, visible)}, probe)

    def decode(
        self, ids: Tensor, memory: Any, memory_visible: Any, probe: Probe, cache: DecoderCache | None = None
    ) -> Tensor:
        probe, start, length = probe.at("decoder"), cache.length if cache else 0, ids.size(1)
        x = self.inputs("decoder", ids, start, probe)
        causal = ids.new_ones(length, start + length, dtype=torch.bool).tril(start) if length > 1 else None
        sights = {"self": self.own_sight("decoder", x, start, causal), "cross": Sight(memory_visible, memory)}
        return self.layers("decoder", x, sights, probe, cache)

    def project(self, states: Tensor) -> Tensor:
        logits = self.logits(states)
        if self.spec.shape == "encoder-decoder":  # as in our own model, <pad> is never predicted
            logits[..., self.vocabulary.pad_id] = _NEVER
        return logits[..., : self.spec.classes]  # some round their matrix up

    def position_table(self, stack: Stack, layer: int = 0) -> Tensor:
        return self.parts[f"{stack}.positions"].weight[-self.spec.max_positions :]  # some skip two rows

    def positions(self, stack: Stack, ids: Tensor, start: int) -> Tensor:
        return self.position_table(stack)[start : start + ids.size(1)]

    def embed(self, stack: Stack, ids: Tensor) -> Tensor:
        return F.embedding(ids, self.parts[f"{stack}.embedding"].weight) * self.spec.embedding_scale

    def inputs(self, stack: Stack, ids: Tensor, start: int, probe: Probe) -> Tensor:
        x = probe("embeddings", self.embed(stack, ids))
        if self.spec.positions in ("sinusoidal", "learned"):
            x = x + probe("positions", self.positions(stack, ids, start).expand_as(x))
        return probe("input", self.parts[f"{stack}.input_norm"](x) if self.spec.input_norm else x)

    def own_sight(self, stack: Stack, x: Tensor, start: int, visible: Tensor | None) -> Sight:
        return Sight(visible)

    def layers(
        self,
        stack: Stack,
        x: Tensor,
        sights: dict[str, Sight],
        probe: Probe,
        cache: DecoderCache | None = None,
    ) -> Tensor:
        pre_norm, sublayers = self.spec.norm == "pre", self.spec.sublayers(stack)
        first, x = probe.shortcuts.get(stack, (0, x))
        for layer in range(first, self.spec.layers(stack)):
            caches = {"self": cache.own[layer], "cross": cache.cross[layer]} if cache else {}
            layer_input = x
            for sublayer in sublayers:
                name, at = f"{stack}.{layer}.{sublayer}", probe.at(f"{layer}.{sublayer}")
                norm = self.parts[f"{name}_norm"]
                y = layer_input if self.spec.parallel else x
                y = norm(y) if pre_norm else y
                if sublayer == "feed_forward":
                    y = self.feed_forward(name, y, at)
                else:
                    y = self.attend(name, layer, y, sights[sublayer], at, caches.get(sublayer))
                x = x + at("output", self.parts[f"{name}.output_norm"](y) if self.spec.output_norm else y)
                x = at("residual", x if pre_norm else norm(x))
        return probe("output", self.parts[f"{stack}.final_norm"](x) if pre_norm else x)

    def attend(
        self, name: str, layer: int, x: Tensor, sight: Sight, probe: Probe, cache: KeysAndValues | None
    ) -> Tensor:
        spec, context = self.spec, x if sight.context is None else sight.context

        def projected(role: str, states: Tensor, heads: int) -> Tensor:
            vectors = split_heads(self.parts[f"{name}.{role}"](states), heads)
            if role != "value":
                vectors = self.parts[f"{name}.{role}_norm"](vectors) if spec.query_key_norm else vectors
                vectors = sight.rotate(vectors, layer)
            return vectors if heads == spec.heads else vectors.repeat_interleave(spec.heads // heads, dim=1)

        def keys_and_values() -> tuple[Tensor, Tensor]:
            keys, values = (projected(role, context, spec.key_heads) for role in ("key", "value"))
            return probe("k", keys), probe("v", values)

        q = probe("q", projected("query", x, spec.heads))
        k, v = remembered(cache, keys_and_values)
        if sight.bias is None:
            formula = fused_attention if fusing_pays(q, k, probe) else attention
            heads = formula(q, k, v, sight.visible, spec.score_divisor, probe)
        else:
            heads = biased_attention(q, k, v, sight.visible, sight.bias, probe)
        return self.parts[f"{name}.output"](concatenate_heads(probe("heads", heads)))

    def feed_forward(self, name: str, x: Tensor, probe: Probe) -> Tensor:
        activation, expanded = self.parts[f"{name}.activation"], self.parts[f"{name}.expand"](x)
        if self.spec.gated:
            hidden = activation(self.parts[f"{name}.gate"](x)) * expanded
        else:
            hidden = activation(expanded)
        return self.parts[f"{name}.contract"](probe("hidden", hidden))

    def logits(self, states: Tensor) -> Tensor:
        return self.parts[f"{self.spec.stacks[-1]}.linear"](states)


def linear_of(weight: Tensor, bias: Tensor | None) -> nn.Linear:
    linear = nn.Linear(weight.size(1), weight.size(0), bias=False, device="meta")
    linear.weight = nn.Parameter(weight, requires_grad=False)
    if bias is not None:
        linear.bias = nn.Parameter(bias, requires_grad=False)
    return linear


def biased_attention(
    q: Tensor, k: Tensor, v: Tensor, visible: Tensor | None, bias: Tensor, probe: Probe
) -> Tensor:
    """softmax(QKᵀ + B) V: T5's, with a learned bias for each distance and no √d_k."""
    scores = probe("scores", probe("raw_scores", q @ k.mT) + bias)
    if visible is not None:
        scores = scores.masked_fill(~visible, -torch.inf)
    return probe("weights", scores.softmax(dim=-1)) @ v

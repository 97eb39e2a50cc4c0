"""What a model is, as plain data. Everything above the backends asks this, and never the model's family."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Literal

Stack = Literal["encoder", "decoder"]
Kind = Literal["encoder", "decoder", "cross"]
Shape = Literal["encoder-decoder", "decoder", "encoder"]
STACKS: tuple[Stack, ...] = ("encoder", "decoder")


@dataclass(frozen=True)
class Attention:
    """One kind of attention block: where it stands, whose tokens it looks at, and its mask."""

    queries: Stack
    keys: Stack
    sublayer: Literal["self", "cross"]
    causal: bool


ATTENTION: dict[Kind, Attention] = {
    "encoder": Attention("encoder", "encoder", "self", causal=False),
    "decoder": Attention("decoder", "decoder", "self", causal=True),
    "cross": Attention("decoder", "encoder", "cross", causal=False),
}
KINDS = tuple(ATTENTION)  # all that exist; a model has those in its `attention`

MAP_SITES = ("raw_scores", "scores", "weights")
_ATTENTION_SITES = ("q", "k", "v", *MAP_SITES, "heads", "output", "residual")
_FEED_FORWARD_SITES = ("hidden", "output", "residual")


def attention_site(kind: Kind, layer: int, name: str) -> str:
    """`attention_site("cross", 2, "weights")` is `"decoder.2.cross.weights"`."""
    return f"{ATTENTION[kind].queries}.{layer}.{ATTENTION[kind].sublayer}.{name}"


def site_stacks(site: str) -> tuple[Stack, Stack | None]:
    """Whose positions run along a site's second-last axis and, in a map, along its last."""
    own: Stack = "encoder" if site.startswith("encoder") else "decoder"
    keys: Stack = "encoder" if ".cross." in site else own
    name = site.rpartition(".")[2]
    return (keys if name in ("k", "v") else own), (keys if name in MAP_SITES else None)


@dataclass(frozen=True, kw_only=True)
class ModelSpec:
    """A loaded model's `info`. The defaults are the paper's choices."""

    family: str
    summary: str
    encoder_layers: int = 0
    decoder_layers: int = 0
    heads: int
    key_heads: int  # fewer than `heads` where several share their keys and values
    d_model: int
    d_ff: int
    d_k: int
    d_v: int
    vocab_size: int
    max_positions: int
    score_divisor: float  # √d_k in the paper; 1 where scores are not scaled
    embedding_scale: float = 1.0
    positions: Literal["sinusoidal", "learned", "relative", "rotary", "none"] = "sinusoidal"
    sines_first: bool = False  # all sines and then all cosines, where the paper alternates them
    rotary_pairs: int = 0  # dimensions j and j + rotary_pairs turn together; any beyond those stay
    query_key_norm: bool = False  # each head's query and key is normalised, before it is turned
    segments: bool = False  # a learned vector tells a pair's two sentences apart
    input_norm: bool = False  # the input is normalised before the first layer
    norm: Literal["post", "pre"] = "post"
    output_norm: bool = False  # a sub-layer's result is normalised too, before it is added
    parallel: bool = False  # the feed-forward block reads the layer's input, as attention does
    normaliser: Literal["LayerNorm", "RMSNorm", "BatchNorm"] = "LayerNorm"
    activation: str = "relu"
    gated: bool = False  # the feed-forward block multiplies two projections
    biases: tuple[str, ...] = ("qkv", "output", "feed_forward")  # the projections that add one
    logits_equation: str = r"\mathrm{logits} = x E^\top"
    labels: tuple[str, ...] = ()  # a classifier's, in the order of its logits

    # Known once the model is open.
    parameters: int = 0
    classes: int = 0  # the tokens or labels that the last softmax runs over; 0 for an encoder with no head
    source_language: str = ""  # a code such as "en", or "" when unknown
    target_language: str = ""
    target_languages: tuple[str, ...] = ()  # the choices, where the model has several
    source_languages: tuple[str, ...] = ()  # the same, where it must be told what it reads
    has_chat_template: bool = False
    chat: bool = False  # every text is read through that template
    folder: Path | None = None  # of one of our checkpoints

    @property
    def stacks(self) -> tuple[Stack, ...]:
        return tuple(stack for stack in STACKS if self.layers(stack))

    @property
    def shape(self) -> Shape:
        return "encoder-decoder" if len(self.stacks) == 2 else self.stacks[0]

    @property
    def attention(self) -> dict[Kind, Attention]:
        return {kind: each for kind, each in ATTENTION.items() if {each.queries, each.keys} <= {*self.stacks}}

    def layers(self, kind: Kind) -> int:
        return self.encoder_layers if ATTENTION[kind].queries == "encoder" else self.decoder_layers

    def sublayers(self, stack: Stack) -> tuple[str, ...]:
        """The parts of one of the stack's layers, in the order computed."""
        return *(each.sublayer for each in self.attention.values() if each.queries == stack), "feed_forward"

    def input_site(self, stack: Stack, layer: int, sublayer: str) -> str:
        """The site that a sub-layer reads, before any norm of its own."""
        sublayers = self.sublayers(stack)
        if (place := sublayers.index(sublayer)) and not self.parallel:
            return f"{stack}.{layer}.{sublayers[place - 1]}.residual"
        return f"{stack}.{layer - 1}.feed_forward.residual" if layer else f"{stack}.input"

    @cached_property
    def sites(self) -> tuple[str, ...]:
        """Every hook site of a forward pass, in the order computed."""
        inside_attention = self.positions in ("relative", "rotary")
        inputs = ("embeddings", "input") if inside_attention else ("embeddings", "positions", "input")
        names: list[str] = []
        for stack in self.stacks:
            names += [f"{stack}.{name}" for name in inputs]
            for layer in range(self.layers(stack)):
                for sublayer in self.sublayers(stack):
                    inner = _FEED_FORWARD_SITES if sublayer == "feed_forward" else _ATTENTION_SITES
                    names += [f"{stack}.{layer}.{sublayer}.{name}" for name in inner]
            names.append(f"{stack}.output")
        return tuple(names)

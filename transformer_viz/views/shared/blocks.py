"""The boxes of the paper's Figure 1 for a loaded model: which exist, and what each one is."""

import math
from dataclasses import dataclass
from itertools import takewhile

from transformer_viz.core.language import marked, tr
from transformer_viz.core.spec import ATTENTION, Kind, ModelSpec, Stack

_ABOUT = {  # role: title, the paper's section, what it does
    "embedding": (marked("Embedding"), "3.4", marked("Looks up one learned vector for each token.")),
    "positions": (
        marked("Positions"),
        "3.5",
        marked("Tells the model each token's place, since attention by itself ignores order."),
    ),
    "encoder": (marked("Self-attention"), "3.2", marked("Every token gathers from every token of its text.")),
    "decoder": (
        marked("Masked self-attention"),
        "3.2.3",
        marked("Every token gathers from itself and those before. The mask hides what comes later."),
    ),
    "cross": (
        marked("Cross-attention"),
        "3.2.3",
        marked("The translation looks at the source: keys and values come from m, the encoder's output."),
    ),
    "feed_forward": (
        marked("Feed-forward"),
        "3.3",
        marked("The same two-layer network, applied to each token alone."),
    ),
    "add_norm": (
        marked("Add & Norm"),
        "3.1",
        marked(
            "Adds the sub-layer's output to its input, then brings each token's vector to a standard size."
        ),
    ),
    "pre_norm": (
        marked("Norm"),
        "3.1",
        marked(
            "Brings each token's vector to a standard size before the sub-layer. The paper does it after."
        ),
    ),
    "input_norm": (marked("Input norm"), "", marked("Normalises each token before the first layer.")),
    "final_norm": (
        marked("Final norm"),
        "",
        marked("The layers only added to each token's vector, so it is normalised once more at the end."),
    ),
    "linear": (
        marked("Linear"),
        "3.4",
        marked("Scores every token of the vocabulary as the one to predict. These scores are the logits."),
    ),
    "softmax": (
        marked("Softmax"),
        "3.4",
        marked("Turns the logits, one score for each token of the vocabulary, into probabilities."),
    ),
}
_STACKS = {"encoder": marked("Encoder"), "decoder": marked("Decoder")}
_LAYERS = {"encoder": marked("Encoder layer {layer}"), "decoder": marked("Decoder layer {layer}")}
_HOW_POSITIONS_ACT = {
    "sinusoidal": marked("A fixed pattern of waves is added to each embedding."),
    "learned": marked("This model adds a learned vector for each place, where the paper has fixed waves."),
    "relative": marked(
        "This model adds nothing here: each head adds a learned bias by distance to its scores."
    ),
    "rotary": marked("This model adds nothing here: every layer turns its queries and keys by their place."),
}


@dataclass(frozen=True)
class Block:
    """`part` is a sub-layer such as "cross", its norm such as "cross_norm", or a part outside the layers."""

    stack: Stack
    part: str
    role: str
    layer: int | None = None

    @property
    def name(self) -> str:
        """Such as `decoder.2.cross`. A sub-layer's hook sites begin with it."""
        return ".".join(str(piece) for piece in (self.stack, self.layer, self.part) if piece is not None)

    @property
    def kind(self) -> Kind | None:
        return "cross" if self.part == "cross" else self.stack if self.part == "self" else None

    @property
    def title(self) -> str:
        return tr(_ABOUT[self.role][0])

    @property
    def section(self) -> str:
        return _ABOUT[self.role][1]

    @property
    def purpose(self) -> str:
        return tr(_ABOUT[self.role][2])

    @property
    def place(self) -> str:
        return tr(_STACKS[self.stack]) if self.layer is None else tr(_LAYERS[self.stack], layer=self.layer)


def blocks(info: ModelSpec) -> dict[str, Block]:
    """Every block by name, in the order computed."""
    found = []
    for stack in info.stacks:
        found.append(Block(stack, "embedding", "embedding"))
        if info.positions != "none":
            found.append(Block(stack, "positions", "positions"))
        if info.input_norm:
            found.append(Block(stack, "input_norm", "input_norm"))
        for layer in range(info.layers(stack)):
            for part in info.sublayers(stack):
                sublayer = Block(stack, part, stack if part == "self" else part, layer)
                if info.norm == "post":
                    found += [sublayer, Block(stack, f"{part}_norm", "add_norm", layer)]
                else:
                    found += [Block(stack, f"{part}_norm", "pre_norm", layer), sublayer]
        if info.norm == "pre":
            found.append(Block(stack, "final_norm", "final_norm"))
    if info.classes:
        found += [Block(info.stacks[-1], part, part) for part in ("linear", "softmax")]
    return {block.name: block for block in found}


def title_in(block: Block, info: ModelSpec) -> str:
    """The block's title, where this model has its own kind of it."""
    if block.role in ("pre_norm", "input_norm", "final_norm"):
        return tr("LayerNorm") if info.normaliser == "LayerNorm" else info.normaliser
    return tr("Gated feed-forward") if block.role == "feed_forward" and info.gated else block.title


def particulars(block: Block, info: ModelSpec) -> list[str]:
    """Sentences on what this model does in `block`, beyond its purpose."""
    found = []
    if block.role == "embedding" and info.embedding_scale != 1:
        found.append(tr("It is then multiplied by √d_model, here {scale:.1f}.", scale=info.embedding_scale))
    if block.role == "embedding" and info.segments:
        found.append(tr("A second vector, S, says which sentence of a pair the token is in."))
    if block.role == "positions":
        found.append(tr(_HOW_POSITIONS_ACT[info.positions]))
    if block.kind and info.key_heads < info.heads:
        sizes = {"heads": info.heads, "sets": info.key_heads}
        found.append(tr("To save memory, its {heads} heads share {sets} sets of keys and values.", **sizes))
    if block.role == "positions" and 0 < 2 * info.rotary_pairs < info.d_k:
        sizes = {"turned": 2 * info.rotary_pairs, "size": info.d_k}
        found.append(tr("Only the first {turned} of a head's {size} dimensions turn.", **sizes))
    if block.kind and info.query_key_norm:
        found.append(tr("Each query and key is normalised first, which keeps the scores in bounds."))
    if block.role == "feed_forward" and info.parallel:
        found.append(
            tr("It reads the layer's input, side by side with attention, and not attention's result.")
        )
    if (block.kind or block.role == "feed_forward") and info.output_norm:
        found.append(tr("The result is normalised once more before it is added."))
    if block.role == "feed_forward" and info.gated:
        found.append(tr("A gate, computed from the same token, decides how much of each hidden unit passes."))
    if block.role.endswith("norm") and info.normaliser == "RMSNorm":
        found.append(tr("RMSNorm only rescales; unlike LayerNorm, it subtracts no mean."))
    return found


def equations(block: Block, info: ModelSpec) -> list[str]:
    """What `block` computes in this model, as lines of LaTeX."""
    norm, definition = info.normaliser, _NORMALISERS[info.normaliser]
    if block.kind:
        return _attention(block.kind, info)
    if block.role == "positions":
        return [with_partners(line, info) for line in _POSITIONS[info.positions]]
    scale = "" if info.embedding_scale == 1 else r" \cdot \sqrt{d_{model}}"
    segment = r" + S[\mathrm{sentence}_t]" if info.segments else ""
    read = r"x_{layer}" if info.parallel and block.part == "feed_forward_norm" else "x"
    return {
        "embedding": [r"e_t = E[\mathrm{token}_t]" + scale + segment],
        "feed_forward": [_feed_forward(info)],
        "add_norm": [rf"y = \mathrm{{{norm}}}(x + \mathrm{{Sublayer}}(x))", definition],
        "pre_norm": [rf"y = x + \mathrm{{Sublayer}}(\mathrm{{{norm}}}({read}))", definition],
        "input_norm": [definition],
        "final_norm": [definition],
        "linear": [info.logits_equation],
        "softmax": [r"p_i = e^{\mathrm{logit}_i} \,/\, \textstyle\sum_j e^{\mathrm{logit}_j}"],
    }[block.role]


def with_partners(text: str, info: ModelSpec) -> str:
    """Dimension j turns with j + d_k/2, unless a model turns only a part of each head."""
    return text.replace("d_k/2", str(info.rotary_pairs)) if 0 < 2 * info.rotary_pairs < info.d_k else text


def own_root(divisor: float, d_k: int) -> str:
    """What stands under the root in place of d_k, where a model such as Gemma sets its own. Else blank."""
    return "" if divisor in (1, d_k) or math.isclose(divisor**2, d_k) else f"{divisor**2:g}"


def scores_formula(kind: Kind, info: ModelSpec, products: str, bias: str) -> str:
    """What this model's softmax takes, in LaTeX, given the symbols of the products and of T5's bias."""
    scores = products
    if info.score_divisor != 1:
        root = own_root(info.score_divisor, info.d_k) or "d_k"
        scores += r" / d_k" if info.score_divisor == info.d_k else rf" / \sqrt{{{root}}}"
    if info.positions == "relative" and kind != "cross":
        scores += f" + {bias}"
    if ATTENTION[kind].causal:
        scores += r" + \mathrm{mask}"
    return scores


def _attention(kind: Kind, info: ModelSpec) -> list[str]:
    scores = scores_formula(kind, info, r"Q_i K_i^\top", "B_i")
    context = "m" if kind == "cross" else "x"

    def projected(states: str, index: str) -> str:
        biased = ("output" if index == "^O" else "qkv") in info.biases
        product = f"{states} W{index} + b{index}" if biased else f"{states} W{index}"
        if info.query_key_norm and index[-1] in "QK":
            product = rf"\mathrm{{{info.normaliser}}}({product})"
        return (
            rf"\mathrm{{Rotate}}({product})" if info.positions == "rotary" and index[-1] in "QK" else product
        )

    heads = rf"\mathrm{{Concat}}(\mathrm{{head}}_0, \ldots, \mathrm{{head}}_{{{info.heads - 1}}}) \,"
    sharing = info.heads // info.key_heads
    own, group = ("_i", "") if sharing == 1 else ("_g", rf", \quad g = \lfloor i / {sharing} \rfloor")
    return [
        rf"Q_i = {projected('x', '_i^Q')}{group}",
        rf"K_i = {projected(context, f'{own}^K')}, \quad V_i = {projected(context, f'{own}^V')}",
        rf"\mathrm{{head}}_i = \mathrm{{softmax}}({scores}) \, V_i",
        _result(projected(heads, "^O"), info),
    ]


def _feed_forward(info: ModelSpec) -> str:
    def projected(states: str, index: int) -> str:
        return f"{states} W_{index} + b_{index}" if "feed_forward" in info.biases else f"{states} W_{index}"

    name = "".join(takewhile(str.isalpha, info.activation)).upper()  # gelu_new is a GELU
    name = "SiLU" if name in ("SILU", "SWISH") else name
    opening = r"\max(0,\ " if name == "RELU" else rf"\mathrm{{{name}}}("
    if info.gated:
        hidden = rf"({opening}{projected('x', 0)}) \odot ({projected('x', 1)})) \,"
    else:
        hidden = rf"{opening}{projected('x', 1)}) \,"
    return _result(projected(hidden, 2), info)


def _result(formula: str, info: ModelSpec) -> str:
    return rf"y = \mathrm{{{info.normaliser}}}({formula})" if info.output_norm else f"y = {formula}"


_POSITIONS = {
    "sinusoidal": [
        r"x_t = e_t + \mathrm{PE}(t)",
        r"\mathrm{PE}(t) = \left[\sin \omega_i t,\ \cos \omega_i t\right]_i, \quad "
        r"\omega_i = 10000^{-2i/d_{model}}",
    ],
    "learned": [r"x_t = e_t + P[t]"],
    "relative": [r"B_i[t, s] = b_i[\mathrm{bucket}(s - t)]"],
    "rotary": [
        r"\mathrm{Rotate}(z_t)_{j,\ j + d_k/2} = \begin{pmatrix} \cos \omega_j t & -\sin \omega_j t \\ "
        r"\sin \omega_j t & \cos \omega_j t \end{pmatrix} z_{t;\ j,\ j + d_k/2}"
    ],
}
_NORMALISERS = {
    "LayerNorm": r"\mathrm{LayerNorm}(z) = \gamma \odot (z - \mu) \,/\, \sqrt{\sigma^2 + \epsilon} + \beta",
    "BatchNorm": r"\mathrm{BatchNorm}(z) = \gamma \odot (z - \mu_{train}) \,/\, \sigma_{train} + \beta",
    "RMSNorm": r"\mathrm{RMSNorm}(z) = \gamma \odot z \,/\, \sqrt{\overline{z^2} + \epsilon}",
}

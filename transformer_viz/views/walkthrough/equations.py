"""Each step's equations for this model, as HTML that needs no typesetting library."""

import html
import re
from itertools import takewhile

from transformer_viz.core.language import tr
from transformer_viz.core.spec import ModelSpec
from transformer_viz.views.shared.blocks import own_root

# The three that the picture colours.
Q, K, V = '<i class="query">Q</i>', '<i class="key">K</i>', '<i class="value">V</i>'
_PRODUCTS = f"{Q}{K}^{{T}}"


def equations(info: ModelSpec) -> dict[str, list[str]]:
    """The lines of each step, by its name."""
    attention = f"softmax({_scaled(info)}) {V}"
    masked = f"softmax({_scores(info)} + $M$)"
    encoder, decoder = tr("Encoder"), tr("Decoder")
    lines = {
        "overview": [_objective(info)],
        "tokens": [f"$t$_{{0}}, $t$_{{1}}, … ∈ {{0, …, {info.vocab_size - 1}}}"],
        "embeddings": [_embedding(info)],
        "positions": _positions(info),
        "qkv": [_projection(info, *names) for names in ((Q, "Q"), (K, "K"), (V, "V"))],
        "scores": [f"$S$ = {_PRODUCTS}", "$S$_{$ij$} = $q$_{$i$} · $k$_{$j$}"],
        "scale": [f"$S$ = {_scores(info)}"],
        "mask": [masked, "$M$_{$ij$} = −∞ ($j$ &gt; $i$),&ensp;0 ($j$ ≤ $i$)"],
        "softmax": ["$A$_{$ij$} = " + _fraction("exp $S$_{$ij$}", "Σ_{$m$} exp $S$_{$im$}")],
        "values": [f"head = $A$ {V}", "head_{$i$} = Σ_{$j$} $A$_{$ij$} $v$_{$j$}"],
        "heads": [_heads(info)],
        "add_norm": [_added(info, "$y$", "$x$", "MultiHead"), _normaliser(info)],
        "feed_forward": [_feed_forward(info), _added(info, "$z$", "$y$", "FFN")],
        "stack": ["$x$_{$l$+1} = Layer_{$l$}($x$_{$l$})"],
        "cross": [attention, f"{Q} ← {decoder},&ensp;{K}, {V} ← {encoder}"],
        "logits": [_from_latex(info.logits_equation), "$p$ = softmax(logits)"],
        "next": [_objective(info)],
    }
    if info.norm == "pre":
        lines["stack"].append(f"output = {info.normaliser}($x$_{{{info.layers(info.stacks[0])}}})")
    return {name: [_typeset(line) for line in each] for name, each in lines.items()}


def activation_name(info: ModelSpec) -> str:
    name = "".join(takewhile(str.isalpha, info.activation)).upper()  # gelu_new is a GELU
    return {"RELU": "ReLU", "SILU": "SiLU", "SWISH": "SiLU"}.get(name, name)


def _typeset(line: str) -> str:
    """`$x$` is a variable, `_{…}` a subscript and `^{…}` a superscript."""
    line = re.sub(r"\$(.+?)\$", r"<i>\1</i>", line)
    return re.sub(r"\^\{(.+?)\}", r"<sup>\1</sup>", re.sub(r"_\{(.+?)\}", r"<sub>\1</sub>", line))


def _from_latex(latex: str) -> str:
    """As much of it as a spec's `logits_equation` uses."""
    text = re.sub(r"\\mathrm\{(\w+)\}", r"\1", html.escape(latex)).replace(r"\,", "").replace(r"\propto", "∝")
    text = re.sub(r"(?<![A-Za-z])[A-Za-z](?![A-Za-z])", r"$\g<0>$", text).replace(r"^\top", "^{T}")
    return re.sub(r"_(\d)", r"_{\1}", text).replace("\\", "")  # what is left is such as \max


def _fraction(above: str, below: str) -> str:
    return f'<span class="fraction"><span>{above}</span><span>{below}</span></span>'


def _root(inside: str) -> str:
    return f'√<span class="root">{inside}</span>'


def _objective(info: ModelSpec) -> str:
    if info.labels:
        return "$p$(label | $t$_{0}, …, $t$_{$n$})"
    if "decoder" not in info.attention:
        return "$p$($t$_{$i$} | …, $t$_{$i$−1}, $t$_{$i$+1}, …)" if info.classes else "$h$ = Encoder($t$)"
    given = "; $s$_{0}, …, $s$_{$n$}" if "cross" in info.attention else ""
    return "$p$($t$_{$i$+1} | $t$_{0}, …, $t$_{$i$}" + given + ")"


def _embedding(info: ModelSpec) -> str:
    scale = "" if info.embedding_scale == 1 else " · " + _root("$d$_{model}")
    return "$e$_{$i$} = $E$[$t$_{$i$}]" + scale + (" + $S$[$s$_{$i$}]" if info.segments else "")


def _positions(info: ModelSpec) -> list[str]:
    added = "$e$_{$i$} + $P$_{$i$}"
    total = "$x$_{$i$} = " + (f"{info.normaliser}({added})" if info.input_norm else added)
    waves = "$P$_{$i$} = [sin $ω$_{$j$}$i$, cos $ω$_{$j$}$i$]_{$j$}"
    return {
        "sinusoidal": [total, waves, "$ω$_{$j$} = 10000^{−2$j$/$d$}"],
        "learned": [total],
        "rotary": ["$x$_{$i$} = $e$_{$i$}", "angle_{$ij$} = $i$ · $ω$_{$j$}"],
        "relative": ["$x$_{$i$} = $e$_{$i$}", "$B$_{$ij$} = $b$[bucket($j$ − $i$)]"],
        "none": ["$x$_{$i$} = $e$_{$i$}"],
    }[info.positions]


def _projection(info: ModelSpec, symbol: str, letter: str) -> str:
    x = f"{info.normaliser}($x$)" if info.norm == "pre" else "$x$"
    product = f"{x} $W$^{{{letter}}}" + (f" + $b$^{{{letter}}}" if "qkv" in info.biases else "")
    if info.query_key_norm and symbol != V:
        product = f"{info.normaliser}({product})"
    return f"{symbol} = " + (f"Rotate({product})" if info.positions == "rotary" and symbol != V else product)


def _scaled(info: ModelSpec) -> str:
    if info.score_divisor == 1:
        return _PRODUCTS
    size = own_root(info.score_divisor, info.d_k) or "$d$_{$k$}"
    return _fraction(_PRODUCTS, size if info.score_divisor == info.d_k else _root(size))


def _scores(info: ModelSpec) -> str:
    return _scaled(info) + (" + $B$" if info.positions == "relative" else "")


def _heads(info: ModelSpec) -> str:
    bias = " + $b$^{O}" if "output" in info.biases else ""
    others = f", …, head_{{{info.heads - 1}}}" if info.heads > 1 else ""
    return f"Concat(head_{{0}}{others}) $W$^{{O}}{bias}"


def _added(info: ModelSpec, result: str, x: str, sublayer: str) -> str:
    if info.norm == "pre":
        update = f"{sublayer}({info.normaliser}({'$x$' if info.parallel else x}))"
        return f"{result} = {x} + " + (f"{info.normaliser}({update})" if info.output_norm else update)
    return f"{result} = {info.normaliser}({x} + {sublayer}({x}))"


def _normaliser(info: ModelSpec) -> str:
    if info.normaliser == "RMSNorm":
        return "RMSNorm($u$) = $γ$ ⊙ " + _fraction("$u$", "rms($u$)")
    return f"{info.normaliser}($u$) = $γ$ ⊙ " + _fraction("$u$ − $μ$", "$σ$") + " + $β$"


def _feed_forward(info: ModelSpec) -> str:
    def projected(states: str, index: int) -> str:
        return f"{states}$W$_{{{index}}}" + (f" + $b$_{{{index}}}" if "feed_forward" in info.biases else "")

    name = activation_name(info)
    hidden = f"{name}({projected('$y$', 1)})"
    if info.gated:
        hidden = f"({name}({projected('$y$', 0)}) ⊙ ({projected('$y$', 1)}))"
    return "FFN($y$) = " + projected(f"{hidden} ", 2)

"""BertViz's head view and model view, as pages that need no network."""

import re
from functools import cache
from pathlib import Path
from typing import Literal

from torch import Tensor

from transformer_viz.core.errors import InputError
from transformer_viz.core.language import tr
from transformer_viz.core.spec import Kind
from transformer_viz.core.trace import Rows, Trace, bertviz_labels

View = Literal["head", "model"]

# BertViz makes one SVG element of every weight that it shows, and a browser stalls on more.
MAX_LINES = 150_000
# Every layer's weights travel in the page, though the head view shows one layer at a time.
MAX_WEIGHTS = 600_000


def bertviz_page(
    trace: Trace, kind: Kind, view: View, *, layer: int = 0, rows: Rows = "read", dark: bool = False
) -> str:
    """One view as a whole HTML page. The same arguments give the same page, so a rerun leaves it as it is."""
    import bertviz  # it imports IPython, which is slow

    _check_size(trace.attention[kind], view)
    arguments = trace.to_bertviz(kind)
    # BertViz has one list of decoder tokens, so in self-attention keys and queries are those read.
    if kind == "cross":
        arguments["decoder_tokens"] = bertviz_labels(trace.axes(kind, rows)[0])
    if trace.kinds == ("encoder",):
        arguments["sentence_b_start"] = _second_sentence(trace.source.special)
    # Four decimals are more than an opacity can show, and a third of the bytes.
    (maps,) = (name for name in arguments if name.endswith("attention"))
    arguments[maps] = tuple(layer.double().round(decimals=4) for layer in arguments[maps])
    mode = "dark" if dark else "light"
    if view == "head":
        html = bertviz.head_view(**arguments, layer=layer, html_action="return").data
    else:
        html = bertviz.model_view(**arguments, display_mode=mode, html_action="return").data

    html = re.sub(r"<script src=.*?</script>", "", html, count=1)  # require.js, from a CDN
    html = re.sub(r"; // HACK: .*", ";", html, count=1)  # a comment with a second copy of the data
    html = html.replace(re.findall(r"bertviz-[0-9a-f]{32}", html)[0], "bertviz")
    return f"<!doctype html><meta charset=utf-8>{_libraries()}<body class={mode}>{html}"


def _second_sentence(special: list[bool]) -> int | None:
    """Where it starts, if a separator parts the text."""
    return next((at for at in range(2, len(special)) if special[at - 1] and not special[at]), None)


def _check_size(weights: Tensor, view: View) -> None:
    layers, heads, queries, keys = weights.shape
    cells = min(MAX_LINES // (heads if view == "head" else layers * heads), MAX_WEIGHTS // (layers * heads))
    if queries * keys > cells:
        side = int(cells**0.5)
        raise InputError(
            tr(
                "This BertViz view would stall the browser on {queries} × {keys} tokens; with this model "
                "it can draw about {side} × {side}. Shorten the sentence, or use All heads.",
                queries=queries,
                keys=keys,
                side=side,
            )
        )


@cache
def _libraries() -> str:
    from xstatic.pkg import d3, jquery

    here = Path(__file__)
    scripts = [Path(jquery.BASE_DIR, "jquery.min.js"), Path(d3.BASE_DIR, "d3.js"), here.with_suffix(".js")]
    style = f"<style>{here.with_suffix('.css').read_text('utf-8')}</style>"
    return style + "".join(f"<script>{script.read_text('utf-8')}</script>" for script in scripts)

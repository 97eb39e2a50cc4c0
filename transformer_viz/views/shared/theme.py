"""One visual language for every figure.

Colours are mid-tones, and scales fade to transparent instead of to white, so a figure reads on a light
or a dark page without knowing which. Leave text colours unset: the app supplies the page's own.
"""

import html
from collections.abc import Iterable, Sequence
from typing import Any

import plotly.graph_objects as go
from plotly.colors import hex_to_rgb

from transformer_viz.core.spec import Kind

BLUE, ORANGE, GREEN, PINK = "#2F74E0", "#E07B16", "#12A182", "#CC6FA8"
SKY, GOLD, RED, GREY = "#56B4E9", "#BFA21B", "#D6453D", "#858C99"
PALETTE = (BLUE, ORANGE, GREEN, PINK, SKY, GOLD, RED, GREY)  # after Okabe and Ito; blue is the baseline
MOST_LABELS = 32  # along half a page; more take a `crowded_axis`
# Chinese faces are named, or a system may draw Han characters in their Japanese forms, or as boxes.
FONT = (
    '"Source Sans", "Source Sans 3", Arial, "Liberation Sans", '
    '"PingFang SC", "Microsoft YaHei", "Noto Sans CJK SC", "Noto Sans SC", sans-serif'
)


def translucent(colour: str, opacity: float) -> str:
    red, green, blue = hex_to_rgb(colour)
    return f"rgba({red},{green},{blue},{opacity:.3f})"


GRID = translucent(GREY, 0.18)
WEIGHT_SCALE = [[0, translucent(BLUE, 0.04)], [0.25, translucent(BLUE, 0.4)], [1, translucent(BLUE, 1)]]
DIVERGING_SCALE = [  # orange below zero, blue above; use it with zmid=0
    [0, translucent(ORANGE, 1)],
    [0.5, translucent(ORANGE, 0)],
    [0.5, translucent(BLUE, 0)],
    [1, translucent(BLUE, 1)],
]

TEXT = "#737A87"  # legible on any page; app/style.css swaps it for the app's own text colour
_COLOUR_BAR = {"thickness": 10, "outlinewidth": 0, "title": {"side": "right", "font": {"size": 14}}}
_CLEAR = "rgba(0,0,0,0)"
_AXIS = {
    "automargin": True,
    "gridcolor": GRID,
    "linecolor": GRID,
    "zerolinecolor": translucent(GREY, 0.4),
    "title": {"standoff": 10, "font": {"size": 14}},
}
_TEMPLATE = go.layout.Template(
    layout={
        "font": {"color": TEXT, "family": FONT, "size": 14},
        "plot_bgcolor": _CLEAR,
        "paper_bgcolor": _CLEAR,
        "colorway": PALETTE,
        "colorscale": {"sequential": WEIGHT_SCALE, "diverging": DIVERGING_SCALE},
        "coloraxis": {"colorbar": _COLOUR_BAR},
        "margin": {"l": 8, "r": 8, "t": 32, "b": 8},
        "title": {"x": 0, "xref": "paper", "font": {"size": 16}},
        "legend": {"orientation": "h", "x": 0, "y": 1.02, "yanchor": "bottom", "bgcolor": _CLEAR},
        "hoverlabel": {"bgcolor": "#232833", "bordercolor": "#232833", "font": {"color": "#FFF", "size": 14}},
        "xaxis": _AXIS,
        "yaxis": _AXIS,
    },
    data={"heatmap": [{"colorbar": _COLOUR_BAR}]},
)


def styled(figure: go.Figure, **layout: Any) -> go.Figure:
    """Give `figure` the shared look, then any `layout` settings, such as `height=320`."""
    figure.layout.template = _TEMPLATE
    return figure.update_layout(**layout)


def of_heads(figure: go.Figure, heads: Iterable[tuple[Kind | None, int | None, int | None]]) -> go.Figure:
    """Note the kind, layer and head of what `figure` shows, for its download's title and file name."""
    figure.layout.meta = {"heads": [list(head) for head in dict.fromkeys(heads)]}
    return figure


def escape(text: str) -> str:
    """`text` as plotly shows it literally: never as a tag, a `%{template}` or `$TeX$`."""
    return html.escape(text, quote=False).replace("$", "&#36;").replace("%{", "&#37;{")


def crowded_axis(labels: Sequence[str], title: str = "", **axis: Any) -> dict[str, Any]:
    """A `token_axis` that shows only the labels that have room, and so more of them when zoomed.

    Traces give their places on it as strings: "0", "1", "2"…
    """
    names = {str(at): escape(label) for at, label in enumerate(labels)}
    return {
        "type": "category",  # so that ticks fall on whole tokens
        "categoryarray": list(names),
        "labelalias": names,
        "tickfont": {"size": 12},
        "title": {"text": escape(title)},
        "showgrid": False,
        "zeroline": False,
    } | axis


def token_axis(labels: Sequence[str], title: str = "", **axis: Any) -> dict[str, Any]:
    """An axis with `labels` at 0, 1, 2…, since a category axis would merge repeated words."""
    return {
        "tickmode": "array",
        "tickvals": list(range(len(labels))),
        "ticktext": [escape(label) for label in labels],
        "tickfont": {"size": 14 if len(labels) <= 24 else 11 if len(labels) <= 48 else 8},
        "title": {"text": escape(title)},
        "showgrid": False,
        "zeroline": False,
    } | axis

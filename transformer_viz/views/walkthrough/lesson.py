"""A walkthrough as the browser gets it: the data, and the script and style that draw it."""

from pathlib import Path
from typing import Any

from plotly.colors import hex_to_rgb

from transformer_viz.app.tasks import wording
from transformer_viz.core.language import current_language, tr
from transformer_viz.views.shared import theme
from transformer_viz.views.walkthrough.arrays import arrays
from transformer_viz.views.walkthrough.captions import captions
from transformer_viz.views.walkthrough.equations import activation_name
from transformer_viz.views.walkthrough.steps import steps
from transformer_viz.views.walkthrough.tour import Tour

_BROWSER = Path(__file__).parent / "browser"
_SHARED_SCRIPTS = (
    *("basics", "tensors", "painters", "stage", "scene", "links"),
    *("scenes_input", "scenes_attention", "scenes_layers", "scenes_output"),
    *("figure_one", "player"),
)
_COLOURS = {
    "stream": theme.BLUE,
    "position": theme.GOLD,
    "query": theme.ORANGE,
    "key": theme.GREEN,
    "value": theme.PINK,
    "hidden": theme.SKY,
    "quiet": theme.GREY,
}


def lesson(tour: Tour) -> dict[str, Any]:
    """In the current language."""
    info = tour.info
    return arrays(tour) | {
        "language": current_language(),
        "text": tour.trace.source_text,
        "steps": steps(tour),
        "words": captions() | {"outcome": tr(wording(tour.model).output)},
        "colours": {role: hex_to_rgb(colour) for role, colour in _COLOURS.items()},
        "model": {
            "stacks": info.stacks,
            "continues": tour.task.continues,
            "positions": info.positions,
            "norm": info.norm,
            "normaliser": info.normaliser,
            "parallel": info.parallel,
            "inputNorm": info.input_norm,
            "activation": activation_name(info),
        },
    }


def script(*own: str) -> str:
    """The shared files and then a host's `own`, as one module."""
    return "\n".join((_BROWSER / f"{name}.js").read_text("utf-8") for name in (*_SHARED_SCRIPTS, *own))


def style(*own: str) -> str:
    return "\n".join((_BROWSER / f"{name}.css").read_text("utf-8") for name in ("walkthrough", *own))

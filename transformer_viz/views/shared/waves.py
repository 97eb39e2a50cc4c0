"""The paper alternates sines and cosines. With a pixel or less for each, a heatmap aliases into bands."""

from typing import Any

from transformer_viz.core.language import tr
from transformer_viz.core.spec import ModelSpec


def alternates(info: ModelSpec) -> bool:
    return info.positions == "sinusoidal" and not info.sines_first


def dimension_axis(width: int, alternating: bool) -> tuple[list[int], dict[str, Any]]:
    """The order in which to draw the dimensions, and an axis for traces that are placed at them."""
    axis = {"showgrid": False, "zeroline": False}
    if not alternating:
        return list(range(width)), axis | {"title": tr("Dimension")}
    sines, cosines = range(0, width, 2), range(1, width, 2)
    ticks = [str(half[at]) for half in (sines, cosines) for at in (0, len(half) // 2) if half]
    title = tr("Dimension: even (sin), then odd (cos)")
    return [*sines, *cosines], axis | {"title": title, "type": "category", "tickvals": ticks}

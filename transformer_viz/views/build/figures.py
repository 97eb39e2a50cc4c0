"""Attention beyond text: a map over the patches of an image."""

import math

import numpy as np
import plotly.graph_objects as go
from PIL import Image

from transformer_viz.core.errors import InputError
from transformer_viz.core.language import tr
from transformer_viz.views.shared.choices import one_of
from transformer_viz.views.shared.maps import MAIN_KIND, head_name
from transformer_viz.views.shared.theme import ORANGE, styled, translucent
from transformer_viz.views.shared.watched import AttentionMaps, Weights, as_maps

_LONGEST_SIDE = 768  # pixels of the picture that the figure carries
_MOST_EXTRA_TOKENS = 8  # a class token, and registers


def patches(
    maps: AttentionMaps | Weights,
    image: Image.Image | np.ndarray,
    layer: int = 0,
    head: int | None = None,
    *,
    query: int = 0,
    kind: str = MAIN_KIND,
    grid: tuple[int, int] | None = None,
) -> go.Figure:
    """Where one query looks in an image: one head or, without `head`, a layer's mean.

    The last keys are the patches, row by row, and those before them, such as a class token, are not drawn.
    `grid` is their rows and columns, by default a square. Give the image as the model saw it, after any crop.
    """
    weights = as_maps(maps).view(kind, layer, head).weights
    row = weights[one_of(range(len(weights)), query, "query")]
    rows, columns = grid or (math.isqrt(len(row)),) * 2
    extra = len(row) - rows * columns
    if min(rows, columns) < 1 or extra < 0 or (grid is None and extra > _MOST_EXTRA_TOKENS):
        refusal = tr("{keys} keys do not make {rows} × {columns} patches. Give grid=(rows, columns).")
        raise InputError(refusal.format(keys=len(row), rows=rows, columns=columns))

    shown, picture, measure = row[extra:].reshape(rows, columns), _picture(image), tr("weight")
    cells = go.Heatmap(
        z=shown.numpy(),
        zmin=0,
        zmax=float(shown.max()) or 1,
        colorscale=[[0, translucent(ORANGE, 0)], [1, translucent(ORANGE, 0.9)]],
        colorbar={"title": measure},
        hovertemplate=f"(%{{y}}, %{{x}})<br>{measure} <b>%{{z:.4f}}</b><extra></extra>",
    )
    figure = go.Figure(cells)
    place = {"xref": "x", "yref": "y", "x": -0.5, "y": -0.5, "sizex": columns, "sizey": rows}
    figure.add_layout_image(source=picture, sizing="stretch", layer="below", **place)
    if query >= extra and len(weights) == len(row):  # the query is a patch itself
        y, x = divmod(query - extra, columns)
        figure.add_shape(type="rect", x0=x - 0.5, x1=x + 0.5, y0=y - 0.5, y1=y + 0.5, line_color="white")
    title = tr(
        "{head}: query {query} gives the patches {share:.0%}",
        head=head_name(layer, head),
        query=query,
        share=float(shown.sum()),
    )
    ratio = (picture.height / rows) / (picture.width / columns)
    axis = {"visible": False, "constrain": "domain"}
    return styled(
        figure,
        title=title,
        height=480,
        width=min(900, 120 + round(440 * picture.width / picture.height)),
        xaxis=axis | {"range": [-0.5, columns - 0.5]},
        yaxis=axis | {"range": [rows - 0.5, -0.5], "scaleanchor": "x", "scaleratio": ratio},
    )


def _picture(image: object) -> Image.Image:
    """In greys, so that no colour of its own passes for a weight."""
    if isinstance(image, np.ndarray) and image.dtype == np.uint8 and image.shape[2:] in ((), (3,), (4,)):
        image = Image.fromarray(image)
    if not isinstance(image, Image.Image):
        raise InputError(tr("image takes a PIL image, or an array of bytes of shape [height, width, 3]."))
    picture = image.convert("L")
    picture.thumbnail((_LONGEST_SIDE, _LONGEST_SIDE))
    return picture

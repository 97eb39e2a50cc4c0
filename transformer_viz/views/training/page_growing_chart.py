"""A chart that takes new data in place.

`st.plotly_chart` builds a new plot whenever its figure changes, which blanks it, resets its zoom and ends
its animation.
"""

from pathlib import Path
from typing import Any

import plotly.graph_objects as go
import streamlit as st

from transformer_viz.app.downloads import Table, show_figure

_SCRIPT = Path(__file__).with_suffix(".js").read_text("utf-8")
_STYLE = """
[class*="st-key-plotly-loader-"] { display: none; }
.st-key-refreshed [data-stale="true"] { opacity: 1; }  /* or all of it blinks at each refresh */
"""


def show_growing_figure(figure: go.Figure, name: str, table: Table, **naming: Any) -> None:
    """As `show_figure`. The zoom lasts until the visitor changes a control."""
    show_figure(figure, name, table, draw=_draw, **naming)


def _draw(figure: go.Figure, key: str, config: dict[str, Any], theme: None) -> None:
    mount = st.components.v2.component(
        "growing_chart",
        html='<div class="growing-chart"></div>',
        js=_SCRIPT,
        css=_STYLE,
        isolate_styles=False,
    )
    view = str([(name, st.query_params.get_all(name)) for name in sorted(st.query_params)])
    data = {"figure": figure.to_json(), "config": config, "view": view}
    mount(key=key, data=data, height=figure.layout.height)
    # Streamlit fetches its plotly.js only for a chart of its own.
    st.plotly_chart(go.Figure(layout_template="none"), height=1, theme=theme, key=f"plotly-loader-{key}")

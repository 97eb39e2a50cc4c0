"""The Circuits page's first tab: the map of heads, and one head opened and patched in."""

from typing import Any

import pandas as pd
import streamlit as st

from transformer_viz.app import url
from transformer_viz.app.downloads import show_figure
from transformer_viz.app.frame import look_at, page_link
from transformer_viz.app.markdown import literal
from transformer_viz.core.language import tr, trn
from transformer_viz.core.wording import percent
from transformer_viz.generate.model import Model
from transformer_viz.views.circuits import figures, findings
from transformer_viz.views.circuits import page_results as results
from transformer_viz.views.circuits.contrast import Contrast
from transformer_viz.views.circuits.names import head_title, share
from transformer_viz.views.circuits.page_inputs import SIDES
from transformer_viz.views.circuits.patch_charts import Head
from transformer_viz.views.shared.map_charts import heatmap
from transformer_viz.views.shared.maps import attention_map

_PLACE = ["kind", "layer", "head"]


def show_heads(model: Model, pairs: tuple[Contrast, ...]) -> None:
    with st.container():  # holds the progress bar, so that the map keeps its place among the elements
        table = results.patched(model, pairs, "head")
        look_at(
            findings.about_heads(table, pairs[0].answers, literal),
            tr(
                "This is activation patching. The share is (patched − B) / (A − B), where each is the first "
                "answer's logit, or raw score, minus the second's. Heads work together, so shares need not "
                "add up to 100%."
            ),
        )
    rows = {
        _spell(_head(row)): row for row in table.sort_values("restored", ascending=False).to_dict("records")
    }
    row = rows.get(".".join(map(url.text, _PLACE))) or next(iter(rows.values()))
    overview, detail = st.columns([3, 2], gap="medium")
    with overview:
        _show_map(table, _head(row))
    with detail:
        st.markdown(f"##### {head_title(*_head(row))}", anchors=False)
        _show_patch(model, pairs[0], row, {name: _head(each) for name, each in rows.items()})
    _show_attention(model, pairs[0], _head(row))


def _show_map(table: pd.DataFrame, chosen: Head) -> None:
    def choose() -> None:
        for point in st.session_state["chart-patching"].selection.points:
            if point.get("customdata") in table.index:
                url.write(**{name: table.loc[point["customdata"], name] for name in _PLACE})

    show_figure(figures.patching(table, chosen), "patching", table, on_select=choose, selection_mode="points")


def _what_it_restores(row: dict[Any, Any]) -> str:
    if row["pairs"] == 1:
        return tr("Restores {share} on this one pair.", share=share(row["restored"]))
    return tr(
        "Restores {share} on average over {count} pairs, with a standard deviation of {spread}.",
        share=share(row["restored"]),
        count=row["pairs"],
        spread=share(row["spread"]),
    )


def _show_patch(model: Model, contrast: Contrast, row: dict[Any, Any], heads: dict[str, Head]) -> None:
    """The visitor may patch in one head after another, until the output turns."""
    patched, own = url.choices("patched", heads), _spell(_head(row))
    toggled = [name for name in patched if name != own] if own in patched else [*patched, own]
    with st.container(horizontal=True, vertical_alignment="center"):
        st.button(
            tr("Take it out") if own in patched else tr("Patch it into B"),
            key="patch",
            type="secondary" if own in patched else "primary",
            on_click=url.write,
            kwargs={"patched": toggled or None},
            width=150,
        )
        st.caption(_what_it_restores(row), width="stretch")

    outcomes = {side: results.outcome(model, contrast, side == "A") for side in SIDES}
    if patched:
        label = trn("B + {count} head", "B + {count} heads", len(patched))
        outcomes[label] = results.outcome(model, contrast, False, tuple(heads[name] for name in patched))
    lines = [["", tr("The model's output"), *map(literal, contrast.answers)], [":-", ":-", "-:", "-:"]]
    lines += [
        [f"**{name}**", literal(each.text), *map(literal, map(percent, each.chances))]
        for name, each in outcomes.items()
    ]
    with st.container(key="outcomes"):
        st.markdown("\n".join(f"| {' | '.join(cells)} |" for cells in lines))
    if patched and (last := list(outcomes.values())[-1].chances)[0] <= last[1]:
        st.caption(tr("The choice has not turned yet. Open another blue head and patch that in too."))
    if set(patched) - {own}:
        st.button(tr("Take all out"), type="tertiary", on_click=url.write, kwargs={"patched": None})


def _show_attention(model: Model, contrast: Contrast, head: Head) -> None:
    maps = {
        side: attention_map(trace, *head, rows="read")
        for side, trace in zip(SIDES, results.traces(model, contrast), strict=True)
    }
    with st.container(horizontal=True, vertical_alignment="center"):
        st.markdown(f"**{tr('Where this head looks, in both sentences')}**", width="content")
        place: dict[str, Any] = dict(zip(_PLACE, head, strict=True))
        text, text_b = contrast.texts
        page_link(
            "attention",
            tr("Compare them in Attention"),
            tab="compare",
            text=text,
            text_b=text_b,
            edits=None,
            **place,
        )
    queries = max(len(shown.queries.labels) for shown in maps.values())
    show_figure(
        heatmap(maps, height=min(190 + 22 * queries, 560)),
        "head-on-both",
        lambda: pd.concat([shown.frame().assign(sentence=side) for side, shown in maps.items()]),
    )


def _head(row: dict[Any, Any]) -> Head:
    return row["kind"], row["layer"], row["head"]


def _spell(head: Head) -> str:
    return ".".join(map(str, head))

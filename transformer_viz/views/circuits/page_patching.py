"""Patching on the Circuits page: the map of what each part restores, and one head opened and patched in."""

from typing import Any

import pandas as pd
import streamlit as st

from transformer_viz.analysis.patching import By
from transformer_viz.app import url, widgets
from transformer_viz.app.downloads import show_figure
from transformer_viz.app.frame import look_at, page_link
from transformer_viz.app.markdown import literal
from transformer_viz.app.view import View
from transformer_viz.core.language import marked, tr, tr_labels, trn
from transformer_viz.core.spec import attention_site
from transformer_viz.core.wording import percent
from transformer_viz.views.circuits import figures, findings
from transformer_viz.views.circuits import page_results as results
from transformer_viz.views.circuits.names import head_title, share
from transformer_viz.views.circuits.page_results import Both
from transformer_viz.views.circuits.patch_charts import Head
from transformer_viz.views.shared.map_charts import heatmap
from transformer_viz.views.shared.maps import attention_map

_PLACE = ["kind", "layer", "head"]
_BY: dict[By, str] = {
    "head": marked("Heads"),
    "q": marked("Queries"),
    "k": marked("Keys"),
    "v": marked("Values"),
    "block": marked("Blocks"),
    "position": marked("Positions"),
}


def show_maps(view: View, other: View, pairs: tuple[Both, ...]) -> None:
    model, both = view.model, pairs[0]
    by = widgets.segmented(
        tr("What is patched"), "by", tr_labels(_BY), resets=["patched"], label_visibility="collapsed"
    )
    pairs = pairs[:1] if by == "position" else pairs
    with st.container():  # holds the progress bar, so that the map keeps its place among the elements
        table = results.patched(model, pairs, by)
        basis = (
            tr("This rests on one pair.")
            if len(pairs) == 1
            else tr("This is a mean over {count} pairs.", count=len(pairs))
        )
        found = (
            findings.about_positions(table, both[1].of(model))
            if by == "position"
            else findings.about_patches(table, both[0].labels(model))
        )
        look_at(
            f"{found} :gray[{basis}]",
            tr(
                "This is activation patching. The share is (patched − B) / (A − B), where each is the first "
                "answer's logit, or raw score, minus the second's. Parts work together, so shares need not "
                "add up to 100%."
            ),
        )
    slide: dict[str, Any] = {"views": [view, other], "options": [tr(_BY[by])]}
    if "head" not in table:
        show_figure(figures.patching(table), f"patching-by-{by}", table, **slide)
        return
    rows = {
        _spell(_head(row)): row for row in table.sort_values("restored", ascending=False).to_dict("records")
    }
    row = rows.get(".".join(map(url.text, _PLACE))) or next(iter(rows.values()))

    def choose() -> None:
        for point in st.session_state["chart-patching"].selection.points:
            if point.get("customdata") in table.index:
                url.write(**{name: table.loc[point["customdata"], name] for name in _PLACE})

    overview, detail = st.columns([3, 2], gap="medium")
    with overview:
        show_figure(
            figures.patching(table, _head(row)),
            "patching",
            table,
            on_select=choose,
            selection_mode="points",
            **slide,
        )
    with detail:
        st.markdown(f"##### {head_title(*_head(row))}", anchors=False)
        _show_patch(view, other, both, by, row, {name: _head(each) for name, each in rows.items()})
    with st.expander(tr("Where this head looks, in both sentences")):
        _show_attention(view, other, both, _head(row))


def _what_it_restores(row: dict[Any, Any]) -> str:
    if row["pairs"] == 1:
        return tr("Restores {share} on this one pair.", share=share(row["restored"]))
    return tr(
        "Restores {share} on average over {count} pairs, with a standard deviation of {spread}.",
        share=share(row["restored"]),
        count=row["pairs"],
        spread=share(row["spread"]),
    )


def _show_patch(
    view: View, other: View, both: Both, by: By, row: dict[Any, Any], heads: dict[str, Head]
) -> None:
    """The visitor may patch in one head after another, until the output turns."""
    patched, own, model = url.choices("patched", heads), _spell(_head(row)), view.model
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

    outcomes = {
        "A": results.patched_outcome(model, (both[0], both[0]), view.search, ()),
        "B": results.patched_outcome(model, both, other.search, ()),
    }
    if patched:
        site = "heads" if by == "head" else by
        taken = tuple((attention_site(*heads[name][:2], site), heads[name][2]) for name in patched)
        label = trn("B + {count} head", "B + {count} heads", len(patched))
        outcomes[label] = results.patched_outcome(model, both, other.search, taken)
    title = (
        tr("Output, from the given start")
        if view.task.writes and (both[0].lead or both[1].lead)
        else tr("The model's output")
    )
    names = both[0].labels(model)
    lines = [["", title, *map(literal, names)], [":-", ":-", *["-:"] * len(names)]]
    lines += [
        [f"**{name}**", literal(text), *map(literal, map(percent, chances))]
        for name, (text, chances) in outcomes.items()
    ]
    with st.container(key="outcomes"):
        st.markdown("\n".join(f"| {' | '.join(cells)} |" for cells in lines))
    if patched and (last := list(outcomes.values())[-1][1])[0] < last[-1]:
        st.caption(tr("The choice has not turned yet. Open another blue head and patch that in too."))
    if set(patched) - {own}:
        st.button(tr("Take all out"), type="tertiary", on_click=url.write, kwargs={"patched": None})


def _show_attention(view: View, other: View, both: Both, head: Head) -> None:
    maps = {
        side: attention_map(results.trace(view.model, asked), *head, rows="read")
        for side, asked in zip("AB", both, strict=True)
    }
    place: dict[str, Any] = dict(zip(_PLACE, head, strict=True))
    page_link("attention", tr("Compare them in Attention"), tab="compare", **place)
    queries = max(len(shown.queries.labels) for shown in maps.values())
    show_figure(
        heatmap(maps, height=min(190 + 22 * queries, 560)),
        "head-on-both",
        lambda: pd.concat([shown.frame().assign(sentence=side) for side, shown in maps.items()]),
        views=[view, other],
    )


def _head(row: dict[Any, Any]) -> Head:
    return row["kind"], row["layer"], row["head"]


def _spell(head: Head) -> str:
    return ".".join(map(str, head))

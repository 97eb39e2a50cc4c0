"""A decoder's headline and overview: the text continued, and the distribution of its next token."""

from dataclasses import replace

import pandas as pd
import streamlit as st

from transformer_viz.app import url, widgets
from transformer_viz.app.downloads import show_figure
from transformer_viz.app.frame import look_at
from transformer_viz.app.markdown import literal
from transformer_viz.app.view import SEED, TEMPERATURE, TOP_K, TOP_P, View, length_setting
from transformer_viz.core.language import tr, trn
from transformer_viz.core.words import token_label
from transformer_viz.generate.search import Search
from transformer_viz.views.translate import page_parts as parts
from transformer_viz.views.translate import predictions
from transformer_viz.views.translate.bars import distribution_bars


def headline(view: View, lead: str | None = None) -> None:
    """`lead` stands before what the model wrote: by default, the text."""
    output, lead = view.output(), view.text if lead is None else lead
    pieces = predictions.pieces(view.model, view.text, output)
    written = parts.with_bars(view, pieces) or f" {tr('(nothing)')}"
    markup = f'<span class="other">{parts.shown(lead)}</span><span class="chosen">{written}</span>'
    parts.show_headline(view, markup, lead + output.text)
    line, row = parts.verdict_row()
    with line:
        parts.verdict(view, view.output_warnings())
    with row.popover(tr("Length and beam"), type="tertiary", icon=":material/tune:"):
        widgets.slider(tr("Tokens to write"), *length_setting(view.model), width=320)
        parts.beam_settings(view)


def overview(view: View) -> None:
    prefix = view.search.prefix
    # One token past the forced ones, whatever the sliders say, so that moving them needs no new trace.
    next_token = Search(1, prefix=prefix, new_tokens=len(prefix) + 1)
    trace = replace(view, target="", search=next_token).trace()
    table = predictions.distribution(trace, view.model, trace.target_rows[-1], view.search)
    count = view.model.info.classes
    if view.task.ends and not prefix:  # the last token read is the template's
        idea = tr(
            "The model gives each of its {count:,} tokens a probability of opening the answer. "
            "**Click one**, and it goes on from there.",
            count=count,
        )
    else:
        idea = tr(
            "The model gives each of its {count:,} tokens a probability of following “{token}”. "
            "**Click one**, and it goes on from there.",
            count=count,
            token=literal(token_label(trace.read_tokens[-1])),
        )
    look_at(idea)
    left, right = st.columns([5, 2], gap="large")
    with right:
        _sampling_settings(table)
    with left:
        lead = trace.target_ids[:-1]
        clicks = parts.click_forces(
            "next", lambda point: predictions.extended(lead, table, point["point_index"])
        )
        bars = distribution_bars(table, predictions.opens_at(trace, -1))
        show_figure(bars, "next-token", table, views=[replace(view, target="")], **clicks)
    parts.link_to_attention()


def _sampling_settings(table: pd.DataFrame) -> None:
    drawing = "chance" in table
    widgets.slider(tr("Temperature"), *TEMPERATURE, step=0.1, format="%.1f")
    st.caption(
        tr("At 0 nothing is left to chance. Above it, tokens are drawn; higher evens out their chances.")
    )
    about_k = tr("Draw from the k likeliest tokens only. 0 keeps them all.")
    widgets.slider(tr("Top-k"), *TOP_K, disabled=not drawing, help=about_k)
    about_p = tr("Draw from the fewest tokens whose chances add up to p.")
    widgets.slider(tr("Top-p"), *TOP_P, step=0.05, disabled=not drawing, help=about_p)
    with st.container(horizontal=True, vertical_alignment="center"):
        st.button(
            tr("Draw again"),
            key="draw-again",
            icon=":material/casino:",
            disabled=not drawing,
            on_click=lambda: url.write(seed=url.number(*SEED) + 1),
        )
        if drawing:
            st.caption(
                trn("from {count:,} token", "from {count:,} tokens", table.drawable.sum()), width="content"
            )

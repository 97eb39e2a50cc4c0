"""A decoder's headline and overview: the text continued, and the distribution of its next token."""

from dataclasses import replace

import pandas as pd
import streamlit as st

from transformer_viz.app import url, widgets
from transformer_viz.app.downloads import show_figure
from transformer_viz.app.frame import look_at
from transformer_viz.app.markdown import literal
from transformer_viz.app.view import View
from transformer_viz.core.language import tr, trn
from transformer_viz.core.limits import MAX_APP_TOKENS
from transformer_viz.core.words import token_label
from transformer_viz.generate.search import Search
from transformer_viz.views.translate import page_parts as parts
from transformer_viz.views.translate import predictions
from transformer_viz.views.translate.bars import distribution_bars

# Each setting's name in the URL, its lowest and highest value, and its default.
_LENGTH = ("length", 1, 40, 12)
_TEMPERATURE = ("temperature", 0.0, 2.0, 0.0)
_TOP_K = ("top_k", 0, 50, 0)
_TOP_P = ("top_p", 0.05, 1.0, 1.0)
_SEED = ("seed", 0, 10**6, 0)


def continuing(view: View) -> View:
    """Other pages look at the text and one token more. This one writes on."""
    room = MAX_APP_TOKENS - len(view.model.source_ids(view.text)) + 1  # nothing reads the last token
    return view.searching(
        new_tokens=min(room, len(view.search.prefix) + url.number(*_LENGTH)),
        temperature=url.number(*_TEMPERATURE),
        top_k=url.number(*_TOP_K),
        top_p=url.number(*_TOP_P),
        seed=url.number(*_SEED),
    )


def headline(view: View) -> None:
    output = view.output()
    pieces = predictions.continued_pieces(view.model.source_ids(view.text), output, view.model.vocabulary)
    written = parts.with_bars(pieces) or f" {tr('(nothing)')}"
    markup = f'<span class="other">{parts.shown(view.text)}</span><span class="chosen">{written}</span>'
    parts.show_headline(view, markup, view.text + output.text)
    line, row = parts.verdict_row()
    with line:
        parts.explain_bars(view)
    with row.popover(tr("Length and beam"), type="tertiary", icon=":material/tune:"):
        widgets.slider(tr("Tokens to write"), *_LENGTH, width=320)
        parts.beam_settings(view)


def overview(view: View) -> None:
    prefix = view.search.prefix
    # One token past the forced ones, whatever the sliders say, so that moving them needs no new trace.
    next_token = Search(1, prefix=prefix, new_tokens=len(prefix) + 1)
    trace = replace(view, target="", search=next_token).trace()
    table = predictions.distribution(trace, view.model, trace.target_rows[-1], view.search)
    look_at(
        tr(
            "The model gives each of its {count:,} tokens a probability of following “{token}”. "
            "**Click one**, and it goes on from there.",
            count=view.model.info.classes,
            token=literal(token_label(trace.read_tokens[-1])),
        )
    )
    left, right = st.columns([5, 2], gap="large")
    with right:
        _sampling_settings(table)
    with left:
        lead = trace.target_ids[:-1]
        clicks = parts.click_forces(
            "next", lambda point: predictions.extended(lead, table, point["point_index"])
        )
        show_figure(distribution_bars(table), "next-token", table, **clicks)
    parts.link_to_attention()


def _sampling_settings(table: pd.DataFrame) -> None:
    drawing = "chance" in table
    widgets.slider(tr("Temperature"), *_TEMPERATURE, step=0.1, format="%.1f")
    st.caption(
        tr("At 0 nothing is left to chance. Above it, tokens are drawn; higher evens out their chances.")
    )
    about_k = tr("Draw from the k likeliest tokens only. 0 keeps them all.")
    widgets.slider(tr("Top-k"), *_TOP_K, disabled=not drawing, help=about_k)
    about_p = tr("Draw from the fewest tokens whose chances add up to p.")
    widgets.slider(tr("Top-p"), *_TOP_P, step=0.05, disabled=not drawing, help=about_p)
    with st.container(horizontal=True, vertical_alignment="center"):
        st.button(
            tr("Draw again"),
            key="draw-again",
            icon=":material/casino:",
            disabled=not drawing,
            on_click=lambda: url.write(seed=url.number(*_SEED) + 1),
        )
        if drawing:
            st.caption(
                trn("from {count:,} token", "from {count:,} tokens", table.drawable.sum()), width="content"
            )

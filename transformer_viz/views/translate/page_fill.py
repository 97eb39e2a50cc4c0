"""An encoder's headline and overview: the words behind its masks."""

import re
from dataclasses import replace
from itertools import zip_longest
from math import exp

import streamlit as st

from transformer_viz.app import url, widgets
from transformer_viz.app.downloads import show_figure
from transformer_viz.app.frame import look_at
from transformer_viz.app.markdown import literal
from transformer_viz.app.view import OF_ONE_TEXT, View
from transformer_viz.core.language import tr
from transformer_viz.core.words import token_label
from transformer_viz.generate.filling import around_masks
from transformer_viz.views.translate import page_parts as parts
from transformer_viz.views.translate import predictions
from transformer_viz.views.translate.bars import distribution_bars

_WORD = re.compile(r"\[SEP\]|([\u4e00-\u9fff]|[^\W\u4e00-\u9fff]+)", re.IGNORECASE)  # or a Chinese character


def explain_why_not(view: View) -> None:
    if mask := view.task.mask:
        st.info(
            tr(
                "An encoder guesses hidden words. Type {mask} for one, or click a word to hide it.",
                mask=literal(mask),
            )
        )
        _offer_words_to_hide(view.text, mask)
    else:
        st.info(tr("This encoder was saved without the head that predicts words, so it fills nothing in."))
    parts.link_to_attention()


def headline(view: View) -> None:
    """The text as it was typed, since an uncased model would spell it otherwise."""
    output = view.output()
    around = [parts.shown(text) for text in around_masks(view.text, view.task.mask)]
    fills = [
        parts.with_bars(view, [predictions.Piece(token_label(token), exp(output.log_probs[at]), at)])
        for at, token in enumerate(output.tokens)
    ]
    markup = "".join(
        f'<span class="other">{text}</span>{fill}' for text, fill in zip_longest(around, fills, fillvalue="")
    )
    parts.show_headline(view, markup, view.text)
    line, _ = parts.verdict_row()
    with line:
        parts.verdict(view, [])


def overview(view: View) -> None:
    view = replace(view, target="")  # a word of several pieces would add masks
    trace = view.trace()
    look_at(
        tr(
            "The encoder reads both sides of the mask, and gives each of its {count:,} tokens a probability. "
            "**Click one** to put it in.",
            count=view.model.info.classes,
        )
    )
    labels = {at: tr("Mask {number}", number=at + 1) for at in range(len(trace.target_ids))}
    mask = (
        widgets.segmented(tr("Which mask"), "mask", labels, label_visibility="collapsed")
        if len(labels) > 1
        else 0
    )
    table = predictions.distribution(trace, view.model, trace.target_rows[mask])
    lead = trace.target_ids[:mask]
    clicks = parts.click_forces("fill", lambda point: predictions.extended(lead, table, point["point_index"]))
    show_figure(distribution_bars(table), "hidden-word", table, views=[view], **clicks)
    parts.link_to_attention()


def _offer_words_to_hide(text: str, mask: str) -> None:
    spans = [found.span() for found in _WORD.finditer(text) if found[1]]
    with st.container(horizontal=True, gap="xsmall"):
        for start, end in spans:
            st.button(
                literal(text[start:end]),
                key=f"hide-{start}",
                on_click=url.write,
                kwargs=dict.fromkeys(OF_ONE_TEXT) | {"text": text[:start] + mask + text[end:]},
            )

"""A classifier's headline and overview: its label, and every label's probability."""

from math import exp

import streamlit as st

from transformer_viz.app import jobs
from transformer_viz.app.downloads import show_figure
from transformer_viz.app.frame import look_at, page_link
from transformer_viz.app.markdown import literal
from transformer_viz.app.view import View
from transformer_viz.core.language import tr
from transformer_viz.core.wording import percent
from transformer_viz.core.words import token_label
from transformer_viz.views.translate import page_parts as parts
from transformer_viz.views.translate import predictions
from transformer_viz.views.translate.bars import distribution_bars
from transformer_viz.views.translate.labels import labels_by_layer, layer_lines


def headline(view: View) -> None:
    output = view.output()
    chance = exp(output.score)
    share = percent(chance, 2)
    label = parts.with_bars(view, [predictions.Piece(output.text, chance, 0)])
    markup = f'{label} <span class="other">{parts.shown(share)}</span>'
    parts.show_headline(view, markup, f"{output.text} {share}")
    with parts.verdict_row()[0]:
        st.caption(literal(tr(view.model.info.summary)))


def overview(view: View) -> None:
    trace = view.trace()
    table = predictions.distribution(trace, view.model, trace.target_rows[0])
    look_at(
        tr(
            "The first token, {token}, gathers from the whole text. A small network turns its last vector "
            "into a probability for each of the {count:,} labels.",
            token=literal(token_label(trace.source_tokens[0])),
            count=view.model.info.classes,
        )
    )
    figure = distribution_bars(table).update_yaxes(title_text=tr("Label"))
    show_figure(figure, "labels", table)
    page_link("circuits", tr("Why this label? See which words and heads decide it"))
    parts.link_to_attention()


def layer_by_layer(view: View) -> None:
    trace = view.trace()
    with jobs.turn():
        table = labels_by_layer(trace, view.model)
    look_at(
        tr("What the model would say if it stopped after each layer."),
        details=tr(
            "This is the *logit lens*. Logits are the scores that the last softmax turns into probabilities. "
            "Here each layer's output is read out as logits, as only the last layer's normally is."
        ),
    )
    show_figure(layer_lines(table), "logit-lens", table)

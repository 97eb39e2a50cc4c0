"""The Positions page's views of what positions do to the visitor's sentence."""

import pandas as pd
import streamlit as st
from torch import Tensor

from transformer_viz.app import url, widgets
from transformer_viz.app.cache import cached
from transformer_viz.app.downloads import show_figure
from transformer_viz.app.frame import look_at
from transformer_viz.app.jobs import turn
from transformer_viz.app.markdown import literal
from transformer_viz.app.view import View
from transformer_viz.core.settings import BASE
from transformer_viz.core.trace import Trace
from transformer_viz.data.languages import language_name
from transformer_viz.generate.translator import Translator
from transformer_viz.views.positions.encoding import initial_norms, input_norms, input_terms, relative_bias
from transformer_viz.views.positions.sentence_charts import (
    norms_chart,
    sentence_bias_chart,
    shuffle_chart,
    terms_chart,
)
from transformer_viz.views.positions.shuffle import Shuffle, shuffle_experiment
from transformer_viz.views.shared.cells import cells
from transformer_viz.views.shared.page_twins import show_budget, show_curves, show_verdict, twin_views
from transformer_viz.views.shared.theme import BLUE, ORANGE

_MAX_SHUFFLE = 10**6
_initial_norms = cached(megabytes=1)(initial_norms)


def show_sentence(view: View) -> None:
    info, trace = view.model.info, view.trace()
    if info.positions == "relative" and (table := view.model.position_table()) is not None:
        _show_sentence_bias(table.detach(), trace)
        return
    if info.positions == "none":
        look_at("This model adds no positions, so a word enters the encoder the same wherever it stands.")
    else:
        look_at(
            "What this model really adds up before its first layer. A word's embedding is the same wherever "
            "it stands, and a position's vector is the same whatever the word."
        )
    terms = input_terms(trace)

    def table_of_terms() -> pd.DataFrame:
        tables = (
            cells(values, "position", "dimension", "value").assign(term=t) for t, values in terms.items()
        )
        return _with_tokens(pd.concat(tables), trace)

    show_figure(terms_chart(terms, trace.source_tokens, _axis_title(view.model)), "input", table_of_terms)
    st.caption(
        f"The embeddings are shown as the model uses them: multiplied by {info.embedding_scale:.3g}. "
        "The largest few values lie beyond the colour bar; hover for them."
    )


def _show_sentence_bias(table: Tensor, trace: Trace) -> None:
    look_at(
        "T5 adds this to one head's scores, whatever the words. Each diagonal is one offset, and one value."
    )
    head = widgets.select("Head", "head", range(len(table)), width=110)
    bias = relative_bias(table, len(trace.source_tokens))[head]
    figure = sentence_bias_chart(
        bias, trace.source_tokens, f"{language_name(trace.source_language, 'source')} token"
    )
    show_figure(figure, "sentence-bias", _with_tokens(cells(bias, "position", "key_position", "bias"), trace))


def show_norms(view: View) -> None:
    info, start = view.model.info, _initial_norms(BASE.d_model)
    look_at(
        "The paper multiplies embeddings by √d_model and gives no reason. The plausible one is size: "
        f"at d_model {BASE.d_model}, a row drawn from N(0, 1/d_model) has length {start['stored']:.0f}, or "
        f"{start['scaled']:.1f} once scaled, and the position added to it has {start['position']:.0f}."
    )
    norms = input_norms(view.trace(), info.embedding_scale)
    left, right = st.columns([3, 2], gap="large")
    with left:
        show_figure(norms_chart(norms, info.embedding_scale, _axis_title(view.model)), "norms", norms)
        stored, scaled, position = norms["stored"], norms["scaled"].mean(), norms["position"].mean()
        normalised = (
            "BART normalises an embedding only once its position is added"
            if info.input_norm
            else "No step normalises an embedding"
        )
        st.caption(
            f"{normalised}: as stored, this sentence's have lengths from "
            f"{stored.min():.2f} to {stored.max():.2f}. "
            + ("This model does not scale them. " if info.embedding_scale == 1 else "")
            + (
                f"They enter at {scaled:.1f} on average, against {position:.1f} for a position."
                if position
                else "It adds no position vector for them to compete with."
            )
        )
    with right:
        show_curves(("baseline", "no-embedding-scale"), "loss", height=380)
    show_verdict("no-embedding-scale", "baseline")
    show_budget()


def show_shuffle(view: View) -> None:
    look_at(
        "Follow each token to its new place and compare the encoder's output there. Without positions, "
        "**shuffling the words only shuffles the output**, so the decoder cannot tell."
    )
    seed = url.number("shuffle", 0, _MAX_SHUFFLE, 0)
    twins = twin_views(view, ("twin-baseline", "twin-no-positions"))
    results = [_shuffle(twin.model, twin.text, seed) for twin in twins]
    with st.container(horizontal=True, vertical_alignment="center"):
        again = {"shuffle": (seed + 1) % _MAX_SHUFFLE}
        st.button("Shuffle again", icon=":material/shuffle:", on_click=url.write, kwargs=again)
        st.markdown(f"**{literal(results[0].shuffled_text)}**")

    top = max(max(result.change) for result in results)
    panels = {"Trained with positions": BLUE, "Trained without": ORANGE}
    for column, result, title in zip(st.columns(2, border=True), results, panels, strict=True):
        column.markdown(_both_translations(title, result))
    for column, twin, result, title in zip(st.columns(2), twins, results, panels, strict=True):
        with column:
            figure = shuffle_chart(result.tokens, result.change, top, panels[title], _axis_title(twin.model))
            table = pd.DataFrame({"token": result.tokens, "change": result.change})
            show_figure(figure, f"{twin.model.name}-shuffle", table)
    show_verdict("no-positions", "baseline")
    show_budget()


@cached(megabytes=4)
def _shuffle(model: Translator, text: str, seed: int) -> Shuffle:
    with turn():
        return shuffle_experiment(model, text, seed)


def _both_translations(title: str, result: Shuffle) -> str:
    outcome = "the same translation" if result.translation == result.shuffled_translation else "it changes"
    return (
        f"**{title}**: {outcome}  \n"
        f":gray[In order:] {literal(result.translation)}  \n"
        f":gray[Shuffled:] {literal(result.shuffled_translation)}"
    )


def _with_tokens(table: pd.DataFrame, trace: Trace) -> pd.DataFrame:
    return table.assign(token=[trace.source_tokens[position] for position in table["position"]])


def _axis_title(model: Translator) -> str:
    return f"{language_name(model.info.source_language, 'Source')} token"

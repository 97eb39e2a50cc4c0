"""The Positions page's views of what positions do to the visitor's sentence."""

import pandas as pd
import streamlit as st

from transformer_viz.app import url, widgets
from transformer_viz.app.cache import cached
from transformer_viz.app.downloads import show_figure
from transformer_viz.app.frame import look_at
from transformer_viz.app.jobs import turn
from transformer_viz.app.markdown import literal
from transformer_viz.app.view import View
from transformer_viz.core.language import marked, tr
from transformer_viz.core.settings import BASE
from transformer_viz.core.spec import ModelSpec
from transformer_viz.generate.model import Model
from transformer_viz.views.positions import encoding, figures
from transformer_viz.views.positions.page_encoding import show_scores
from transformer_viz.views.positions.shuffle import Shuffle, shuffle_experiment
from transformer_viz.views.shared.cells import cells
from transformer_viz.views.shared.page_terms import show_terms
from transformer_viz.views.shared.page_twins import show_curves, twin_views
from transformer_viz.views.shared.theme import BLUE, ORANGE

_MAX_SHUFFLE = 10**6
_initial_norms = cached(megabytes=1)(encoding.initial_norms)
_ADDED = marked(
    "What this model really adds up before its first layer. A word's embedding is the same wherever it "
    "stands, and a position's vector is the same whatever the word."
)
_IN_A_SENTENCE = {
    "sinusoidal": _ADDED,
    "learned": _ADDED,
    "none": marked("This model adds no positions, so a word enters the encoder the same wherever it stands."),
    "relative": marked(
        "The model adds this to one head's scores, whatever the words. Each diagonal is one offset, and one "
        "value."
    ),
    "rotary": marked(
        "One head's queries in the first layer, before and after they turn. The first token stays as it is, "
        "and the further down a token stands, the more of its dimensions have moved."
    ),
}
_TWINS = {
    "twin-baseline": (marked("Trained with positions"), BLUE),
    "twin-no-positions": (marked("Trained without"), ORANGE),
}


def show_sentence(view: View) -> None:
    model, info, head = view.model, view.model.info, 0
    look_at(tr(_IN_A_SENTENCE[info.positions]))
    if in_attention := info.positions in ("relative", "rotary"):
        head = widgets.select(tr("Head"), "head", range(info.heads), width=110)
    trace = view.trace()

    def table() -> pd.DataFrame:
        if info.positions == "relative":
            bias = model.position_bias(info.stacks[0], len(trace.source_tokens))[head].cpu()
            found = cells(bias, "position", "key_position", "bias")
        else:
            terms = (
                encoding.turned_queries(model, trace, head) if in_attention else encoding.input_terms(trace)
            )
            found = pd.concat(
                cells(values, "position", "dimension", "value").assign(term=term)
                for term, values in terms.items()
            )
        return found.assign(token=[trace.source_tokens[position] for position in found["position"]])

    with turn():
        figure = figures.inputs(model, trace, head)
    show_figure(figure, "sentence-bias" if info.positions == "relative" else "input", table)
    if info.positions != "relative":
        notes = [] if in_attention else _about_embeddings(info)
        st.caption(
            " ".join([*notes, tr("The largest few values may lie beyond the colour bar; hover for them.")])
        )


def show_norms(view: View) -> None:
    model, info, start = view.model, view.model.info, _initial_norms(BASE.d_model)
    st.markdown(
        tr(
            "**So that the word is not drowned by its position**. The paper gives no reason, but the two "
            "vectors are added, and their sizes differ: at the paper's width, an embedding from the usual "
            "random start has length {stored:.0f}, and a position {position:.0f}. Times √{d_model}, the "
            "embedding has length {scaled:.1f}, and both count.",
            d_model=BASE.d_model,
            **start,
        )
    )
    trace = view.trace()
    norms = encoding.input_norms(trace, info.embedding_scale)
    left, right = st.columns([3, 2], gap="large")
    with left:
        lengths = {"embedding": norms["scaled"].mean(), "position": norms["position"].mean()}
        if lengths["position"]:
            look_at(
                tr(
                    "Here a word's mean length is **{embedding:.1f}**, and a position's **{position:.1f}**.",
                    **lengths,
                )
            )
        else:
            look_at(tr("This model adds no position vector, so its words have nothing to compete with."))
        show_figure(figures.embedding_norms(model, trace), "norms", norms)
        stored = tr(
            "As stored, this sentence's embeddings have lengths from {shortest:.2f} to {longest:.2f}.",
            shortest=norms["stored"].min(),
            longest=norms["stored"].max(),
        )
        if info.input_norm:
            normalised = tr("This model normalises an embedding only once its position is added.")
        else:
            normalised = tr("They are not normalised on the way in.")
        st.caption(" ".join([stored, *_about_embeddings(info), normalised]))
    with right:
        look_at(tr("Does it matter? We trained with and without."))
        show_curves(("baseline", "no-embedding-scale"), "loss", height=330)
        st.caption(tr("A lower loss is better."))
    show_scores("no-embedding-scale")


def show_shuffle(view: View) -> None:
    st.markdown(
        tr(
            "Without positions, **shuffling the words only shuffles the encoder's output**, and the decoder "
            "cannot tell. Showing that takes a model trained without them, so this tab uses two twins."
        )
    )
    seed = url.number("shuffle", 0, _MAX_SHUFFLE, 0)
    twins = twin_views(view, tuple(_TWINS))
    with st.container(horizontal=True, vertical_alignment="center"):
        again = {"shuffle": (seed + 1) % _MAX_SHUFFLE}
        st.button(tr("Shuffle again"), icon=":material/shuffle:", on_click=url.write, kwargs=again)
        results = [_shuffle(twin.model, twin.text, seed) for twin in twins]
        st.markdown(f"**{literal(results[0].shuffled_text)}**")
        show_terms()

    top = max(max(result.change) for result in results)
    for column, result, (title, _) in zip(st.columns(2, border=True), results, _TWINS.values(), strict=True):
        column.markdown(_both_translations(tr(title), result))
    look_at(tr("Each bar follows a token to its new place, and shows how much the encoder's output changed."))
    for column, twin, result, name in zip(st.columns(2), twins, results, _TWINS, strict=True):
        with column:
            title, colour = _TWINS[name]
            figure = figures.shuffle_figure(twin.model, result, top, colour)
            table = pd.DataFrame({"token": result.tokens, "change": result.change})
            show_figure(
                figure,
                f"{name}-shuffle",
                table,
                title=tr(title),
                views=[twin],
                options=[result.shuffled_text],
            )
    show_scores("no-positions")


@cached(megabytes=4)
def _shuffle(model: Model, text: str, seed: int) -> Shuffle:
    with turn():
        return shuffle_experiment(model, text, seed)


def _about_embeddings(info: ModelSpec) -> list[str]:
    if info.embedding_scale == 1:
        notes = [tr("This model does not scale its embeddings.")]
    else:
        notes = [tr("This model multiplies its embeddings by {scale:.3g}.", scale=info.embedding_scale)]
    if info.segments:
        notes.append(tr("Each includes the vector that says which sentence of a pair it is in."))
    return notes


def _both_translations(title: str, result: Shuffle) -> str:
    if result.translation == result.shuffled_translation:
        outcome = tr("**{twin}**: the same translation", twin=title)
    else:
        outcome = tr("**{twin}**: it changes", twin=title)
    lines = [
        outcome,
        tr(":gray[In order:] {text}", text=literal(result.translation)),
        tr(":gray[Shuffled:] {text}", text=literal(result.shuffled_translation)),
    ]
    return "  \n".join(lines)

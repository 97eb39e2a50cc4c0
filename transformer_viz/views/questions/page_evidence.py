"""What we found for each question, and the page that goes deeper."""

from collections.abc import Callable

import pandas as pd
import streamlit as st

from transformer_viz.app.cache import cached
from transformer_viz.app.downloads import show_figure
from transformer_viz.app.frame import page_link
from transformer_viz.app.jobs import turn
from transformer_viz.app.view import View
from transformer_viz.core.edits import Edit
from transformer_viz.core.language import tr
from transformer_viz.core.spec import Stack
from transformer_viz.core.trace import Trace
from transformer_viz.generate.model import Model
from transformer_viz.views.positions.encoding import input_norms
from transformer_viz.views.positions.figures import embedding_norms
from transformer_viz.views.questions.evidence import blanking_chart, blanking_effect, unlike_heads
from transformer_viz.views.questions.page_findings import FINDINGS, shipped_finding, show_finding
from transformer_viz.views.questions.page_layer_types import show_table_1
from transformer_viz.views.questions.page_norm import layer_norm_or_batch_norm
from transformer_viz.views.questions.page_smoothing import label_smoothing
from transformer_viz.views.scaling.page_idea import show_sweep
from transformer_viz.views.shared.map_charts import heatmap
from transformer_viz.views.shared.maps import attention_map, head_name
from transformer_viz.views.shared.page_twins import (
    show_budget,
    show_curves,
    show_verdict,
)
from transformer_viz.views.shared.twin_results import BASELINE


def _scale() -> None:
    show_budget()
    random, trained = st.columns(2, gap="large")
    with random:
        show_sweep("top_weight")
    with trained:
        show_curves((BASELINE, "unscaled", "scale-d_k"), "valid_bleu", height=320)
    show_verdict("unscaled", BASELINE)
    show_verdict("scale-d_k", BASELINE)
    page_link("scaling", tr("Switch the scale off in this model"), tab="switch")


def _embedding(view: View) -> None:
    show_budget()
    info, trace = view.model.info, view.trace()
    live, trained = st.columns([3, 2], gap="large")
    with live:
        norms = input_norms(trace, info.embedding_scale)
        show_figure(embedding_norms(view.model, trace).update_layout(height=320), "norms", norms)
        word, position = norms["scaled"].mean(), norms["position"].mean()
        if position:
            said = tr(
                "In this model, these tokens enter with a mean length of {word:.1f}, and their positions "
                "with {position:.1f}.",
                word=word,
                position=position,
            )
        else:
            said = tr("This model adds no position vector, so its words have none to compete with.")
        st.markdown(said)
        if info.embedding_scale == 1:
            st.caption(tr("Unlike the paper's, it does not multiply its embeddings."))
    with trained:
        show_curves((BASELINE, "no-embedding-scale"), "valid_bleu", height=320)
        show_verdict("no-embedding-scale", BASELINE)
    page_link("positions", tr("See what is added to your sentence"), tab="sentence")


def _rnn() -> None:
    show_finding("rnn")
    page_link("questions", tr("Where attention's short path pays"), question="distance")


def _distance() -> None:
    show_finding("distance")
    page_link("training", tr("Train your own model to recall a letter"), tab="live", task="recall")
    show_table_1()


def _heads() -> None:
    show_finding("heads")
    show_verdict("one-head", BASELINE)


def _own_heads(view: View) -> None:
    trace = view.trace()
    kind = trace.kinds[0]
    skipped = min(1, view.model.info.layers(kind) - 1)  # a first layer is often saturated, and so untypical
    layer, heads = unlike_heads(trace.attention[kind][skipped:])
    layer += skipped
    if len(heads) > 1:
        st.markdown(
            tr("The heads of one layer that differ most on your text. Each row is one token looking.")
        )
    else:
        st.markdown(tr("This model has only one head a layer. Each row is one token looking."))
    maps = {head_name(layer, head): attention_map(trace, kind, layer, head) for head in heads}
    show_figure(
        heatmap(maps, height=380),
        "unlike-heads",
        lambda: pd.concat(each.frame().assign(layer=layer, head=each.head) for each in maps.values()),
    )
    page_link("heads", tr("Find out what each head does"))


def _mask(view: View) -> None:
    st.markdown(tr("We blank the middle token, in orange, and see how far each output moves."))
    stacks, trace = view.model.info.stacks[::-1], view.trace()
    titles = {"decoder": tr("Decoder, with the mask"), "encoder": tr("Encoder, without it")}
    for column, stack in zip(st.columns(len(stacks), gap="large"), stacks, strict=True):
        effect = _blanking_effect(view.model, trace, stack, view.edits)
        earlier = effect["change"][: effect["blanked"].argmax()]
        with column:
            st.markdown(f"**{titles[stack]}**")
            show_figure(blanking_chart(effect), f"{stack}-blanking", effect)
            if earlier.empty:
                st.markdown(tr("Type a longer text, so that some token comes before it."))
            elif earlier.any():
                st.markdown(tr("Earlier tokens move too, by up to {change:.1%}.", change=earlier.max()))
            else:
                st.markdown(tr("Earlier tokens do not move at all."))
    if "decoder" not in stacks:
        st.caption(tr("This model has no decoder, and so no such mask. Choose a translator to see one."))
    page_link("attention", tr("See it in every head"), kind=stacks[0])


@cached(megabytes=2)
def _blanking_effect(model: Model, trace: Trace, stack: Stack, edits: tuple[Edit, ...]) -> pd.DataFrame:
    with turn():
        return blanking_effect(model, trace, stack, edits)


def _positions() -> None:
    show_budget()
    curves, verdicts = st.columns([3, 2], gap="large", vertical_alignment="center")
    with curves:
        show_curves((BASELINE, "no-positions", "learned-positions"), "valid_bleu", height=300)
    with verdicts:
        st.markdown(tr("One twin gets no positions. Another learns its own vectors in place of the sines."))
        show_verdict("no-positions", BASELINE)
        show_verdict("learned-positions", BASELINE)
    page_link("positions", tr("Shuffle your sentence, with and without positions"), tab="shuffle")


def _warmup() -> None:
    st.markdown(
        tr("The paper normalises after each sub-layer (post-norm), and many later models before (pre-norm).")
    )
    show_finding("warmup")
    show_budget()
    show_verdict("no-warmup", BASELINE)
    show_verdict("pre-norm-no-warmup", "pre-norm")
    page_link("schedule", tr("See how these twins learnt"), tab="warmup")


def _data() -> None:
    show_finding("data")
    page_link("questions", tr("RNNs against the Transformer, tuned alike"), question="rnn")


def _results() -> None:
    show_finding("results")
    page_link("architecture", tr("Work out a model's size and cost"), tab="calculator")


def _cache() -> None:
    show_finding("cache")
    page_link("translate", tr("Watch a translation being written"))


def disagreement(question: str) -> str | None:
    """Where our experiment goes against the paper, and the likely reason."""
    return shipped_finding(question).disagreement if question in FINDINGS else None


# A question may be in both. The first kind needs no model.
STORED: dict[str, Callable[[], None]] = {
    "scale": _scale,
    "rnn": _rnn,
    "distance": _distance,
    "heads": _heads,
    "positions": _positions,
    "warmup": _warmup,
    "data": _data,
    "results": _results,
    "cache": _cache,
}
LIVE: dict[str, Callable[[View], None]] = {
    "norm": layer_norm_or_batch_norm,
    "embedding": _embedding,
    "heads": _own_heads,
    "mask": _mask,
    "smoothing": label_smoothing,
}

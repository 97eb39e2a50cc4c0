"""Look inside: which heads, layers and input words make the model choose one word over another."""

import streamlit as st

from transformer_viz.analysis.attribution import METHODS
from transformer_viz.app import url, widgets
from transformer_viz.app.downloads import show_figure
from transformer_viz.app.frame import contained_errors, look_at, open_page
from transformer_viz.app.markdown import literal
from transformer_viz.core.language import marked, tr, tr_labels
from transformer_viz.core.wording import percent
from transformer_viz.generate.model import Model
from transformer_viz.views.circuits import figures, findings
from transformer_viz.views.circuits import page_results as results
from transformer_viz.views.circuits.charts import deletion_curves
from transformer_viz.views.circuits.contrast import Contrast, Two
from transformer_viz.views.circuits.examples import deletion_pairs
from transformer_viz.views.circuits.names import METHOD_NAMES
from transformer_viz.views.circuits.page_heads import show_heads
from transformer_viz.views.circuits.page_inputs import SIDES, read_pairs

_TABS = {
    "heads": marked("Which head?"),
    "positions": marked("Where and when?"),
    "contributions": marked("What adds up?"),
    "attribution": marked("Which input word?"),
}
_HOW = {
    "occlusion": marked("Each token's embedding is set to zero in turn. Its bar is what the choice loses."),
    "gradient": marked("How fast the choice changes as a token's embedding is scaled a little."),
    "integrated_gradients": marked(
        "The same slope, averaged as all embeddings grow from zero to their size."
    ),
}


def show() -> None:
    view = open_page(tr("Circuits"), tr("Why this word, and not that one?"), sentence=False)
    model = view.model
    if not model.info.classes:
        st.info(
            tr("This model was saved without the part that predicts words, so it has no choice to explain.")
        )
        return
    pairs = read_pairs(model)
    _say_what_is_chosen(model, pairs, edited=bool(view.edits))

    match widgets.tabs(tr_labels(_TABS)):
        case "heads":
            show_heads(model, pairs)
        case "positions":
            _show_positions(model, pairs[0])
        case "contributions":
            _show_contributions(model, pairs[0])
        case "attribution":
            _show_attribution(model, pairs[0])
            _show_deletion_test(model)


def _say_what_is_chosen(model: Model, pairs: tuple[Contrast, ...], edited: bool) -> None:
    in_a, in_b = ([literal(percent(each)) for each in own] for own in results.chances(model, pairs[0]))
    first, second = map(literal, pairs[0].answers)
    choice = tr(
        "With A, the model gives “{first}” **{a1}** and “{second}” {a2}. With B, {b1} and **{b2}**.",
        first=first,
        second=second,
        a1=in_a[0],
        a2=in_a[1],
        b1=in_b[0],
        b2=in_b[1],
    )
    notes = [
        tr("All below rests on this one pair. Add more to see whether it holds.")
        if len(pairs) == 1
        else tr("The map of heads is a mean over {count} pairs; the rest is of this one.", count=len(pairs))
    ]
    if edited:
        notes.append(tr("Your edits do not apply here."))
    st.markdown(f"{choice} :gray[{' '.join(notes)}]")


def _show_positions(model: Model, contrast: Contrast) -> None:
    table = results.patched(model, (contrast,), "position")
    look_at(findings.about_positions(table, contrast.pair(model).corrupted))
    show_figure(figures.patching(table), "patching-by-position", table)


def _show_contributions(model: Model, contrast: Contrast) -> None:
    text, answers, prefix = _one_side(contrast)
    table = results.parts(model, text, answers, prefix)
    look_at(findings.about_contributions(table, answers, literal))
    show_figure(figures.contributions(table), "contributions", table)
    st.caption(
        tr(
            "These are direct effects, at the position that answers. A head that works through later layers, "
            "or in a translator's encoder, counts towards those. "
            "So this list can differ from the map of heads."
        )
    )


def _show_attribution(model: Model, contrast: Contrast) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        text, answers, prefix = _one_side(contrast)
        names = {method: tr(METHOD_NAMES[method]) for method in METHODS}
        method = widgets.segmented(tr("Method"), "method", names, label_visibility="collapsed")
    with contained_errors():
        table = results.attributed(model, text, answers, prefix, method)
        look_at(findings.about_attribution(table, answers[0], literal))
        show_figure(figures.attribution(table), "attribution", table)
        attention = tr(
            "Attention is from the position that answers, as a mean over all heads and layers. "
            "Pale bars are special tokens. A logit is a word's raw score."
        )
        st.caption(f"{tr(_HOW[method])} {attention}")


def _show_deletion_test(model: Model) -> None:
    started = url.flag("test")
    with (
        st.expander(tr("Which method can be trusted? A deletion test"), expanded=started),
        contained_errors(),
    ):
        st.markdown(
            tr(
                "On {count} other sentences, each method ranks the tokens. The highest are then taken out of "
                "the text. The better the method, the faster the model's preference falls.",
                count=len(deletion_pairs(model)),
            )
        )
        if not started:
            st.button(tr("Run it on this model"), key="run-test", on_click=url.write, kwargs={"test": True})
            return
        table = results.deletion(model)
        show_figure(deletion_curves(table), "deletion-test", table)


def _one_side(contrast: Contrast) -> tuple[str, Two, str]:
    """The sentence that the visitor picks, the answers with its own first, and its prefix."""
    labels = {side: tr("Sentence {side}", side=side) for side in SIDES}
    side = widgets.segmented(tr("Sentence"), "side", labels, label_visibility="collapsed")
    own = SIDES.index(side)
    return contrast.texts[own], (contrast.answers[own], contrast.answers[1 - own]), contrast.prefixes[own]

"""The Circuits page's tabs that need one sentence and no click: input words, the sum, and the lens."""

import streamlit as st

from transformer_viz.analysis.attribution import METHODS
from transformer_viz.analysis.decomposition import Detail
from transformer_viz.app import url, widgets
from transformer_viz.app.downloads import show_figure
from transformer_viz.app.frame import contained_errors, look_at
from transformer_viz.app.markdown import literal
from transformer_viz.app.view import View
from transformer_viz.core.language import marked, tr
from transformer_viz.generate.model import Model
from transformer_viz.views.circuits import figures, findings
from transformer_viz.views.circuits import page_results as results
from transformer_viz.views.circuits.asked import Asked
from transformer_viz.views.circuits.charts import deletion_curves, lens_curves
from transformer_viz.views.circuits.examples import deletion_pairs
from transformer_viz.views.circuits.names import METHOD_NAMES

_HOW = {
    "occlusion": marked("Each token's embedding is set to zero in turn. Its score is what is lost."),
    "gradient": marked("How fast the choice changes as a token's embedding is scaled a little."),
    "integrated_gradients": marked(
        "The gradient, averaged as all embeddings grow from a blank to their own."
    ),
}


def show_attribution(view: View, asked: Asked) -> None:
    model, names = view.model, asked.labels(view.model)
    with st.container(horizontal=True, vertical_alignment="center"):
        methods = {method: tr(METHOD_NAMES[method]) for method in METHODS}
        method = widgets.segmented(tr("Method"), "method", methods, label_visibility="collapsed")
        whole = len(view.trace().target_ids) > 1 and widgets.toggle(tr("Every token of the output"), "whole")
    with contained_errors():
        if whole:
            table = results.attributed_output(
                model, view.text, view.target or view.output(), view.edits, method
            )
            look_at(
                tr(
                    "Each row is a token of the output. "
                    "It rests on the blue tokens, and the orange speak against it."
                )
            )
            show_figure(figures.attribution(table), "attribution-map", table, options=[methods[method]])
            note = tr("Scores are in nats of log-probability.")
        else:
            table = results.attributed(model, asked, method)
            look_at(findings.about_attribution(table, names[0]))
            show_figure(
                figures.attribution(table), "attribution", table, options=[_against(names), methods[method]]
            )
            colours = tr("Blue speaks for “{answer}”, and orange against it.", answer=literal(names[0]))
            note = (
                colours
                + " "
                + tr(
                    "Attention is from the position that answers, as a mean over all heads and layers. "
                    "Pale bars are special tokens."
                )
            )
        st.caption(f"{tr(_HOW[method])} {note}")
    _show_deletion_test(model)


def show_contributions(view: View, asked: Asked) -> None:
    names = asked.labels(view.model)
    by: Detail = (
        "neuron" if widgets.toggle(tr("Split the feed-forward blocks into neurons"), "neurons") else "head"
    )
    table = results.parts(view.model, asked, by)
    look_at(findings.about_contributions(table, names))
    show_figure(figures.contributions(table), "contributions", table, options=[_against(names)])
    st.caption(
        tr(
            "These are direct effects, at the position that answers. A head that works through later layers, "
            "or in a translator's encoder, counts towards those."
        )
    )


def show_lens(view: View, asked: Asked) -> None:
    table = results.followed(view.model, asked)
    look_at(findings.about_lens(table))
    show_figure(lens_curves(table), "word-lens", table)
    st.caption(
        tr(
            "The logit lens: the stream after each block goes straight to the output layer. Early blocks "
            "were never trained to be read so. To follow another word, choose it as the rival."
        )
    )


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
        show_figure(deletion_curves(table), "deletion-test", table, views=[])


def _against(names: list[str]) -> str:
    return " / ".join(f"“{name}”" for name in names)

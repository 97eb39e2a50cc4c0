"""Label smoothing: the confidence that it asks for, and that of twins trained with and without it."""

import streamlit as st

from transformer_viz.app import widgets
from transformer_viz.app.downloads import show_figure
from transformer_viz.app.frame import look_at, page_link
from transformer_viz.app.view import View
from transformer_viz.core.language import marked, tr
from transformer_viz.core.settings import BASE
from transformer_viz.views.experiments.charts import smoothing_chart
from transformer_viz.views.experiments.smoothing import best_confidence, loss_by_confidence
from transformer_viz.views.shared.page_twins import shipped_twins, show_budget, show_curves, show_verdict
from transformer_viz.views.shared.twin_results import BASELINE


def label_smoothing(view: View) -> None:
    look_at(
        tr(
            "Plain training rewards a model for being ever surer of the right token. Smoothing **holds back "
            "a share ε** of the target for all tokens, so being too sure costs something."
        )
    )
    formula, trained = st.columns(2, gap="large")
    with formula:
        _show_best_confidence(view, widgets.slider(tr("Smoothing ε"), "epsilon", 0.0, 0.5, 0.1, step=0.01))
    with trained:
        show_budget()
        _show_trained_confidence()
    page_link("experiments", tr("See how these twins learnt"), twin="no-smoothing")


def _show_best_confidence(view: View, smoothing: float) -> None:
    classes, trace = view.model.info.classes or BASE.vocab_size, view.trace()
    losses = loss_by_confidence(smoothing, classes)
    confidences = list(zip(trace.target_tokens, trace.log_probs.exp().tolist(), strict=True))
    show_figure(smoothing_chart(losses, smoothing, classes, confidences), "smoothing", losses)
    if view.model.info.labels:
        said = marked(
            "With ε spread over {classes:,} labels, the loss is least at a confidence of **{best:.2f}**."
        )
    else:
        said = marked(
            "With ε spread over all {classes:,} tokens that can be predicted, the loss is least at a "
            "confidence of **{best:.2f}** in the right one."
        )
    st.markdown(tr(said, classes=classes, best=best_confidence(smoothing, classes)))
    if not view.model.info.classes:
        st.caption(tr("This model predicts no words, so the curve is for the paper's vocabulary."))


def _show_trained_confidence() -> None:
    show_curves((BASELINE, "no-smoothing"), "valid_confidence", height=340)
    show_verdict("no-smoothing", BASELINE)
    st.caption(
        tr(
            "{verdict} Perplexity is the model's surprise at the right tokens. The paper found that without "
            "smoothing both it and BLEU are lower.",
            verdict=shipped_twins().compare("no-smoothing", "valid_perplexity").verdict,
        )
    )

"""Look inside: every head over many sentences, what it does and whether the model needs it."""

import streamlit as st

from transformer_viz.app import widgets
from transformer_viz.app.downloads import show_figure
from transformer_viz.app.frame import look_at, open_page
from transformer_viz.core.language import tr
from transformer_viz.generate.model import Model
from transformer_viz.views.heads import page_survey as heads
from transformer_viz.views.heads.charts import qualities
from transformer_viz.views.heads.figures import survey_figure
from transformer_viz.views.heads.findings import leader, pruning_finding
from transformer_viz.views.heads.page_head import show_head
from transformer_viz.views.heads.page_running import offer_removal, open_survey
from transformer_viz.views.heads.page_sentences import choose_sentences
from transformer_viz.views.heads.sentences import Sentences
from transformer_viz.views.heads.survey import COLUMNS, ROLES


def show() -> None:
    view = open_page(tr("Heads"), tr("What each head does, and whether the model needs it."), sentence=False)
    with st.container():  # however many lines this takes, the tabs stay the same element
        sentences = choose_sentences(view.model, with_edits=bool(view.edits))
    match widgets.tabs({"survey": tr("What they do"), "pruning": tr("How many are needed")}):
        case "survey":
            _survey(view.model, sentences)
        case "pruning":
            _pruning(view.model, sentences)


def _survey(model: Model, sentences: Sentences) -> None:
    st.markdown(
        tr(
            "Each layer has several attention *heads*, and each is free to learn its own job. Every tile "
            "below is one: click it to see it at work."
        )
    )
    with st.container():  # the place of a progress bar, so that what follows keeps its own
        survey = open_survey(model, sentences)
    titles = {ROLES: tr("Roles")} | {name: COLUMNS[name].title for name in ("importance", *survey.columns)}
    overview, detail = st.columns([3, 2], gap="medium")
    with overview:
        with st.container(horizontal=True, vertical_alignment="center"):
            st.markdown(tr("Colour the heads by"), width="content")
            column = widgets.select(
                tr("Colour the heads by"),
                "by",
                titles,
                resets=heads.OF_ONE_HEAD,
                label_visibility="collapsed",
                width=220,
            )
        if column == "importance":
            survey = offer_removal(model, survey)
        look_at(leader(survey, column))
        ranked = survey.ranked(column)
        chosen = heads.chosen_head(ranked)
        heads.show_map(survey, column, chosen)
    with detail:
        show_head(model, survey, chosen, column)
    drawer = st.expander(tr("Every head in a table"), key="ranking", on_change="rerun")
    if drawer.open:
        with drawer:
            heads.show_ranking(survey, ranked, column, chosen)
    with st.expander(tr("What the labels and the statistics mean")):
        heads.show_rules(survey)


def _pruning(model: Model, sentences: Sentences) -> None:
    st.markdown(
        tr(
            "Many heads repeat each other's work. *Pruning* switches off ever more of them, with no "
            "retraining, to see when the model starts to fail."
        )
    )
    with st.container():
        survey = offer_removal(model, open_survey(model, sentences))
    assert survey.pruning is not None
    names = qualities(survey.pruning)
    quality = next(iter(names))
    if len(names) > 1:
        quality = widgets.segmented(tr("Quality"), "quality", names, label_visibility="collapsed")
    look_at(pruning_finding(survey.pruning, quality, names[quality]))
    show_figure(
        survey_figure(survey, "pruning", quality=quality), "pruning", survey.pruning, **heads.subject(survey)
    )
    st.caption(_how_pruning_is_scored(model))
    st.caption(
        tr(
            "The loss is how surprised the model is by what it should predict. Heads were ranked one at a "
            "time and on these same sentences, so on others the model will fail sooner."
        )
    )


def _how_pruning_is_scored(model: Model) -> str:
    if model.task.translates:
        return tr(
            "Each point writes the outputs again. chrF and BLEU, from 0 to 100, count the runs of letters "
            "and of words that an output shares with its reference."
        )
    if model.task.continues:
        return tr("Accuracy is the percentage of the sentences' next tokens that the model guesses right.")
    if model.task.mask:
        return tr(
            "About one token in seven is hidden, and accuracy is the percentage of those that the model "
            "guesses right."
        )
    return tr("Accuracy is the percentage of the sentences that keep the label which the whole model gives.")

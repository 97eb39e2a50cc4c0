"""Look inside: every head over many sentences, what it does and whether the model needs it."""

import streamlit as st

from transformer_viz.app import widgets
from transformer_viz.app.downloads import show_figure
from transformer_viz.app.frame import look_at, open_page
from transformer_viz.views.heads import page_survey as heads
from transformer_viz.views.heads.charts import QUALITIES, pruning_curve
from transformer_viz.views.heads.findings import leader, pruning_finding
from transformer_viz.views.heads.page_sentences import open_survey
from transformer_viz.views.heads.survey import COLUMNS


def show() -> None:
    view = open_page("Heads", "What each head does, and whether the model needs it.", sentence=False)
    survey = open_survey(view.model, with_edits=bool(view.edits))

    match widgets.tabs({"survey": "Survey", "pruning": "Pruning"}):
        case "survey":
            titles = {name: statistic.title for name, statistic in COLUMNS.items()}
            column = widgets.segmented(
                "Rank by", "by", titles, resets=heads.OF_ONE_HEAD, label_visibility="collapsed"
            )
            look_at(f"{leader(survey, column)} Click a head to open it.")
            ranked = survey.heads.sort_values(column, ascending=False, kind="stable")
            chosen = heads.chosen_head(ranked)
            overview, detail = st.columns([3, 2], gap="medium")
            with overview:
                heads.show_map(survey, column, chosen)
                heads.show_ranking(ranked, column, chosen)
            with detail:
                heads.show_head(view.model, survey, chosen)
            heads.show_rules()

        case "pruning":
            quality = widgets.segmented("Quality", "quality", QUALITIES, label_visibility="collapsed")
            look_at(pruning_finding(survey, quality, QUALITIES[quality]))
            show_figure(pruning_curve(survey.pruning, quality), "pruning", survey.pruning)
            st.caption(
                "Each point translates the sentences again, greedily, with no retraining. "
                "Heads were ranked one at a time and on these same sentences, so others will fall sooner."
            )

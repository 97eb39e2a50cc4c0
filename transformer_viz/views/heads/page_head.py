"""One head of a survey: its labels, whether the model needs it, and its map where it shows best."""

from typing import Any

import pandas as pd
import streamlit as st

from transformer_viz.app import jobs, url, widgets
from transformer_viz.app.cache import cached, drawn
from transformer_viz.app.downloads import show_figure
from transformer_viz.app.edits import spell_edits
from transformer_viz.app.frame import page_link
from transformer_viz.app.markdown import literal
from transformer_viz.app.view import View
from transformer_viz.core.edits import AblateHead
from transformer_viz.core.language import tr
from transformer_viz.core.trace import Rows, Trace
from transformer_viz.generate.model import Model
from transformer_viz.generate.search import Search
from transformer_viz.views.heads.findings import head_name, need
from transformer_viz.views.heads.labels import RULES
from transformer_viz.views.heads.repeats import REPEAT_STATISTICS, repeated_trace
from transformer_viz.views.heads.survey import COLUMNS, Survey, told_by
from transformer_viz.views.shared.map_charts import heatmap
from transformer_viz.views.shared.maps import attention_map

_SHOWN_RUN = 6  # tokens: few enough to read their labels
_HEIGHT = 310
_SURVEYED = Search(beam=1, new_tokens=1)  # a translator is greedy, and a decoder reads the sentence alone


def show_head(model: Model, survey: Survey, head: pd.Series, column: str) -> None:
    name = head_name(head)
    badges = " ".join(f":gray-badge[{tr(RULES[label].title)}]" for label in head["labels"])
    st.markdown(f"#### {name[0].upper()}{name[1:]} {badges}", anchors=False)
    if "importance" in head:
        explained = tr("The loss is how surprised the model is by what it should predict, in nats.")
        st.markdown(need(survey, head), help=explained)
    place = AblateHead(head["kind"], int(head["layer"]), int(head["head"]))
    if (statistic := told_by(head, column)) in REPEAT_STATISTICS:
        _on_repeated_tokens(model, place)
    else:
        _on_a_sentence(model, survey, head, place, statistic)


def _on_repeated_tokens(model: Model, place: AblateHead) -> None:
    st.caption(
        tr(
            "Random tokens, read twice. In the second half, an induction head's stripe lies on the token "
            "that came next the first time; a duplicate head's lies on the same token."
        )
    )
    _show_map(_repeated(model), place, "read", "repeated-tokens", [])
    _show_links(place, tr("Open in Attention"), rows="read")


def _on_a_sentence(model: Model, survey: Survey, head: pd.Series, place: AblateHead, statistic: str) -> None:
    sentences, telling = survey.sentences, head["telling"][statistic]
    examples = range(1, len(telling) + 1)
    at = telling[url.choice("example", examples) - 1]
    source, reference = sentences.sources[at], sentences.references[at] if sentences.references else None
    reads = place.kind == "decoder" or head.get("agreement_read", 0) > head.get("agreement", 0)
    rows: Rows = "read" if reads else "predicted"

    with st.container(horizontal=True, vertical_alignment="center"):
        widgets.segmented(tr("Telling sentence"), "example", examples, label_visibility="collapsed")
        st.caption(
            tr("Its most telling sentences, by *{statistic}*", statistic=COLUMNS[statistic].title.lower())
        )
    st.markdown(f"“{literal(source)}”")
    view = View(model, source, search=_SURVEYED, target=reference or "")
    _show_map(view.trace(), place, rows, "telling-sentence", [view])

    several = len(model.task.sentences(source)) > 1
    linked = None if several else reference  # Attention reads one sentence, and this translates them all
    label = tr("Open in Attention, by sentence") if several else tr("Open in Attention")
    search = {"new_tokens": 1} if model.task.continues else {"beam": 1} if model.task.writes else {}
    _show_links(place, label, source, rows=rows, target=linked, **({} if linked else search))


def _show_map(trace: Trace, place: AblateHead, rows: Rows, name: str, views: list[View]) -> None:
    shown = attention_map(trace, place.kind, place.layer, place.head, rows=rows)
    show_figure(drawn(heatmap, shown, height=_HEIGHT), name, shown.frame, views=views)


def _show_links(head: AblateHead, label: str, text: str | None = None, **opened: Any) -> None:
    """Neither keeps the visitor's edits, which the survey left out."""
    place: dict[str, Any] = {"kind": head.kind, "layer": head.layer, "head": head.head}
    if text:
        place["text"] = text
    with st.container(horizontal=True):
        page_link("attention", label, **place, **opened, edits=None)
        icon = ":material/power_settings_new:"
        page_link("attention", tr("Switch it off"), icon, **place, edits=spell_edits([head]), tab="off")


@cached(megabytes=48)
def _repeated(model: Model) -> Trace:
    with jobs.turn():
        found = repeated_trace(model, _SHOWN_RUN, legible=True)
    assert found, "A head has no such score otherwise."
    return found[0]

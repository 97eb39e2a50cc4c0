"""Drawing what a stored experiment found."""

import streamlit as st

from transformer_viz.app.cache import cached
from transformer_viz.app.downloads import show_figure
from transformer_viz.core.language import current_language, speaking, tr
from transformer_viz.experiments.ledger import SHIPPED_RESULTS
from transformer_viz.views.questions.findings import cache, data, distance, heads, results, rnn, warmup
from transformer_viz.views.questions.findings.parts import Finding

FINDINGS = {
    "rnn": rnn.finding,
    "distance": distance.finding,
    "data": data.finding,
    "heads": heads.finding,
    "warmup": warmup.finding,
    "cache": cache.finding,
    "results": results.finding,
}


def shipped_finding(question: str) -> Finding:
    return _finding(question, current_language())


def show_finding(question: str) -> None:
    finding = shipped_finding(question)
    st.markdown(finding.headline)
    places = []  # for each chart, and for its caption
    for _ in range(len(finding.charts) // 2):
        places += [(column, column) for column in st.columns(2, gap="large")]
    if len(finding.charts) % 2:
        figure, words = st.columns(2, gap="large", vertical_alignment="center")
        places.append((figure, words))
    for chart, (above, below) in zip(finding.charts, places, strict=True):
        with above:
            st.markdown(f"**{chart.title}**")
            show_figure(chart.figure, chart.name, chart.table, title=chart.title, models=[])
        below.caption(chart.caption)
    with st.expander(tr("How this was measured")):
        st.markdown(finding.method)
        if finding.commands:
            st.code("\n".join(f"transformer-viz experiment {name}" for name in finding.commands), "sh")


@cached(megabytes=1)
def _finding(question: str, language: str) -> Finding:
    with speaking(language):
        return FINDINGS[question](SHIPPED_RESULTS)

"""Find the bug: the evidence of one faulty run, a choice of causes, and then the explanation."""

import streamlit as st

from transformer_viz.app import url, widgets
from transformer_viz.app.downloads import show_figure
from transformer_viz.app.frame import look_at
from transformer_viz.app.markdown import literal
from transformer_viz.core.language import tr, tr_labels
from transformer_viz.views.build.bugs import BUGS, CASES
from transformer_viz.views.build.charts import loss_chart, loss_table
from transformer_viz.views.build.runs import HEALTHY, TRIED, WORDS, Run, shipped_runs
from transformer_viz.views.shared.map_charts import heatmap
from transformer_viz.views.shared.maps import KIND_NAMES


def show_bugs() -> None:
    look_at(
        tr(
            "Each run is the notebook's model learning to reverse words, with **one line wrong**. "
            "Compare it with the healthy run, and name the cause."
        ),
        tr("All the runs start from the same weights and see the same batches."),
    )
    labels = {case: tr("Run {number}", number=case) for case in range(1, len(CASES) + 1)}
    case = widgets.segmented(tr("Run"), "case", labels, resets=["guess"], label_visibility="collapsed")
    run = shipped_runs()[CASES[case - 1]]
    runs = {labels[case]: run, tr("Healthy run"): shipped_runs()[HEALTHY]}

    evidence, question = st.columns([2, 1], gap="large")
    with evidence:
        row = st.container(horizontal=True, gap="medium")  # it wraps where the table would not fit a column
        curves, answers = row.container(width=300), row.container(width=390)
        with curves:
            table = loss_table(runs)
            show_figure(loss_chart(table), "bug-loss", table, models=[])
        with answers:
            _show_answers(*runs.values())
        _show_maps(runs)
    with question:
        _ask(case)


def _show_answers(run: Run, healthy: Run) -> None:
    def spelt(word: str, answer: str) -> str:
        short = answer if len(answer) <= 10 else answer[:9] + "…"
        mark = ":green[✓]" if answer == word[::-1] else ":red[✗]"
        return f"{mark} `{short or '∅'}`"  # code is narrow enough for a phone

    rows = [(tr("Word"), tr("Alone"), tr("In a batch")), ("---",) * 3]
    rows += [
        (word, spelt(word, alone), spelt(word, batched))
        for word, alone, batched in zip(WORDS, run.alone, run.batched, strict=True)
    ]
    st.markdown("\n".join(f"| {' | '.join(row)} |" for row in rows))
    st.caption(
        tr(
            "Of {tried} new words it reverses {alone} alone and {batched} in a padded batch. "
            "The healthy run reverses {healthy}.",
            tried=TRIED,
            alone=run.right_alone,
            batched=run.right_batched,
            healthy=healthy.right_alone,
        )
    )


def _show_maps(runs: dict[str, Run]) -> None:
    with st.container(horizontal=True):
        kind = widgets.segmented(tr("Attention"), "kind", tr_labels(KIND_NAMES), "cross")
        stacks = {name: run.stack(kind) for name, run in runs.items()}
        layers, heads = next(iter(stacks.values())).weights.shape[:2]
        layer = widgets.segmented(tr("Layer"), "layer", range(layers), layers - 1)
        options = {"mean": tr("Mean"), **{str(head): str(head) for head in range(heads)}}
        head = widgets.segmented(tr("Head"), "head", options)
    maps = {
        name: stack.select(layer, None if head == "mean" else int(head)) for name, stack in stacks.items()
    }
    for column, (number, (name, shown)) in zip(st.columns(2), enumerate(maps.items()), strict=True):
        with column:
            show_figure(heatmap({name: shown}, height=340), f"bug-map-{number}", shown.frame(), models=[])
    st.caption(tr("The source is “brain”, padded, and the decoder reads the right answer, as in training."))


def _ask(case: int) -> None:
    st.subheader(tr("What is wrong?"), anchor=False)
    guess = st.session_state["url-guess"] = url.text("guess") if url.text("guess") in BUGS else None
    causes = {name: tr(bug.cause) for name, bug in BUGS.items()}
    st.radio(
        tr("What is wrong?"),
        list(causes),
        index=None,
        format_func=causes.__getitem__,
        key="url-guess",
        on_change=lambda: url.write(guess=st.session_state["url-guess"]),
        label_visibility="collapsed",
    )
    if guess == CASES[case - 1]:
        st.success(literal(tr(BUGS[guess].explanation)), icon=":material/check:")
        st.code("- {}\n+ {}".format(*BUGS[guess].slip.lines()), language="diff", wrap_lines=True)
        if case < len(CASES):
            after = {"case": case + 1, "guess": None}
            st.button(tr("Next run"), icon=":material/arrow_forward:", on_click=url.write, kwargs=after)
    elif guess:
        st.warning(literal(tr("Not this one. {sign}", sign=tr(BUGS[guess].sign))), icon=":material/close:")

"""The views of the Schedule page."""

import pandas as pd
import streamlit as st

from transformer_viz.app import url, widgets
from transformer_viz.app.cache import drawn
from transformer_viz.app.downloads import show_figure
from transformer_viz.app.frame import contained_errors, look_at, page_link
from transformer_viz.app.markdown import literal
from transformer_viz.core.language import marked, tr
from transformer_viz.core.settings import BIG
from transformer_viz.generate.model import Model
from transformer_viz.store.runs import FIRST_STAGE, is_run, stages
from transformer_viz.views.schedule.charts import CURVE_COLOURS, schedule_chart
from transformer_viz.views.schedule.figures import WARMUP_PAIRS, warmup_twins
from transformer_viz.views.schedule.rates import (
    MAX_D_MODEL,
    MAX_FACTOR,
    MAX_STEPS,
    Schedule,
    departures,
    schedule_curves,
)
from transformer_viz.views.shared.page_terms import show_terms
from transformer_viz.views.shared.page_twins import shipped_twins, show_budget, show_verdict
from transformer_viz.views.shared.run_logs import Run, load_run, run_folder

_FORMULA = (
    r"\mathit{rate} = \mathit{factor} \cdot d_\text{model}^{-0.5} \cdot "
    r"\min\big(\mathit{step}^{-0.5},\ \mathit{step} \cdot \mathit{warmup}^{-1.5}\big)"
)
_PAPERS = {Schedule(): marked("The paper's base"), Schedule(BIG.d_model): marked("The paper's big")}
_CHART_HEIGHT = 470
_MAX_KEPT = len(CURVE_COLOURS) - 1


def show_formula(model: Model) -> None:
    look_at(
        tr(
            "The learning rate is the size of each training step. It **starts small**, since large steps can "
            "wreck a model that is still random, climbs to a peak, then **shrinks** so that the model "
            "can settle."
        ),
        tr(
            "The rate climbs in a straight line until the end of warmup, then falls as 1/√step. "
            "A longer warmup lowers the peak, and so does a wider model."
        ),
    )
    run, start = _run_of(model)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        own = _pick_schedule(start)
        schedules = list(dict.fromkeys([own, *_pick_others(own, start)]))
    chart = st.container(height=_CHART_HEIGHT, border=False)  # holds the place of the controls below it
    with st.container(horizontal=True, vertical_alignment="bottom"):
        enough = max(run.step if run else 0, *((2 if run else 5) * each.warmup for each in schedules))
        last_step = widgets.number_input(
            tr("Steps"), "steps", 2, MAX_STEPS, min(enough, MAX_STEPS), step=1000, width=140
        )
        log_axes = widgets.toggle(tr("Logarithmic axes"), "log")
        st.latex(_FORMULA)

    table, logged = schedule_curves(schedules, last_step), run.metrics[["lr", "loss"]] if run else None
    if logged is not None:
        table = pd.concat([table, logged.reset_index().assign(schedule="logged")])
    with chart:
        show_figure(
            drawn(schedule_chart, schedules, last_step, logged, log_axes),
            "schedule",
            table,
            models=[model.name] if run else [],
        )
    name = literal(model.name)
    if run:
        name += f"/{FIRST_STAGE}" if run.folder.name == FIRST_STAGE else ""
        dots = tr(
            "The dots are the rate that {model} logged, with {setting}.", model=name, setting=start.label
        )
        st.caption(" ".join([dots, *departures(run)]))
    else:
        st.caption(tr("{model} comes with no training log, so only the formula is drawn.", model=name))


def _run_of(model: Model) -> tuple[Run | None, Schedule]:
    """The run that trained the model from its random start, and its schedule; without one, the paper's."""
    if model.info.folder and is_run(folder := run_folder(model.info.folder)):
        with contained_errors():
            if (run := load_run(stages(folder)[0])).step:
                return run, Schedule.of(run)
    return None, Schedule()


def _pick_schedule(start: Schedule) -> Schedule:
    d_model = widgets.number_input("d_model", "d_model", 1, MAX_D_MODEL, start.d_model, step=64, width=140)
    warmup = widgets.number_input(tr("Warmup"), "warmup", 1, MAX_STEPS, start.warmup, step=200, width=140)
    usual = start.factor if (d_model, warmup) == (start.d_model, start.warmup) else 1.0
    tip = tr("The paper's is 1. Until you set it, a run's factor goes only with its own d_model and warmup.")
    factor = widgets.number_input(
        tr("Factor"), "factor", 0.0, MAX_FACTOR, usual, step=0.25, width=140, help=tip
    )
    return Schedule(d_model, warmup, factor)


def _pick_others(own: Schedule, start: Schedule) -> list[Schedule]:
    """The curves to compare with, kept in the URL as `?compare=512_4000_1.0`."""
    known = [*_PAPERS, *filter(None, map(Schedule.parse, st.query_params.get_all("compare")))]
    labels = {
        schedule: tr(_PAPERS[schedule]) if schedule in _PAPERS else schedule.label for schedule in known
    }
    default = [next(schedule for schedule in _PAPERS if schedule != start)]
    kept = widgets.multiselect(tr("Compare with"), "compare", labels, default, max_selections=_MAX_KEPT)
    st.button(
        tr("Keep this curve"),
        icon=":material/keep:",
        help=tr("Keep it for comparison, then change a setting."),
        disabled=own in kept or len(kept) == _MAX_KEPT,
        on_click=url.write,
        kwargs={"compare": [*kept, own]},
    )
    return kept


def show_warmup_twins() -> None:
    look_at(
        tr(
            "Without warmup, training starts at the peak rate. The paper normalises **after** each sub-layer "
            "(post-norm), which is said to need warmup more than normalising **before** it (pre-norm). "
            "Compare the gap in each pair."
        )
    )
    show_terms()
    show_budget()
    metrics = {
        "loss": tr("Loss"),
        "grad_norm": tr("Gradient norm"),
        "top_weight": tr("Sharpness of attention"),
        "lr": tr("Learning rate"),
    }
    metric = widgets.segmented(tr("Show"), "metric", metrics, label_visibility="collapsed")
    twins = shipped_twins()
    table = twins.curves([variant for pair in WARMUP_PAIRS.values() for variant in pair], metric)
    show_figure(warmup_twins(twins, metric), f"warmup-{metric}", table, models=[twins.folder.name])
    for column, (warm, cold) in zip(st.columns(2, gap="large"), WARMUP_PAIRS.values(), strict=True):
        with column:
            show_verdict(cold, warm)
    page_link("questions", tr("A deeper model, over several rates"), question="warmup")

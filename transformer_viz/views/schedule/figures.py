"""The Schedule page's figures."""

from plotly.graph_objects import Figure

from transformer_viz.core.language import marked, tr
from transformer_viz.views.schedule.charts import schedule_chart, warmup_chart
from transformer_viz.views.schedule.rates import Schedule
from transformer_viz.views.shared.run_logs import Folder, run_named
from transformer_viz.views.shared.twin_results import Twins

WARMUP_PAIRS = {  # a twin with warmup, and one without
    marked("Post-norm, as in the paper"): ("baseline", "no-warmup"),
    marked("Pre-norm"): ("pre-norm", "pre-norm-no-warmup"),
}


def schedule(
    d_model: int = 512, warmup: int = 4000, factor: float = 1.0, *, run: Folder | None = None
) -> Figure:
    """The paper's learning rate. Given a `run`, that run's, with the rate and loss that it logged."""
    if run is None:
        return schedule_chart([Schedule(d_model, warmup, factor)], 5 * warmup)
    log = run_named(run)
    return schedule_chart([Schedule.of(log)], max(log.step, 2), log.metrics[["lr", "loss"]])


def warmup_twins(twins: Twins, metric: str) -> Figure:
    return warmup_chart(
        {tr(title): twins.curves(pair, metric) for title, pair in WARMUP_PAIRS.items()}, metric
    )

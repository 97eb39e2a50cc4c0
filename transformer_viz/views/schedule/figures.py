"""The Schedule page's figures."""

from plotly.graph_objects import Figure

from transformer_viz.views.schedule.charts import schedule_chart
from transformer_viz.views.schedule.rates import Schedule
from transformer_viz.views.shared.run_logs import Folder, run_named


def schedule(
    d_model: int = 512, warmup: int = 4000, factor: float = 1.0, *, run: Folder | None = None
) -> Figure:
    """The paper's learning rate. Given a `run`, that run's, with the rate and loss that it logged."""
    if run is None:
        return schedule_chart([Schedule(d_model, warmup, factor)], 5 * warmup)
    log = run_named(run)
    return schedule_chart([Schedule.of(log)], max(log.step, 2), log.metrics[["lr", "loss"]])

"""The Training page's figures."""

from collections.abc import Sequence

from plotly.graph_objects import Figure

from transformer_viz.core.errors import InputError
from transformer_viz.core.language import tr
from transformer_viz.core.spec import KINDS, Kind
from transformer_viz.views.shared import run_logs as runs
from transformer_viz.views.shared.choices import listed, one_of
from transformer_viz.views.shared.run_charts import curve_grid, replay_chart, saturation_chart
from transformer_viz.views.shared.run_logs import Folder, run_named
from transformer_viz.views.training.replay import load_replays


def curves(*folders: Folder, metrics: Sequence[str] = ("loss", "valid_bleu", "top_weight")) -> Figure:
    """Runs' logs, with a panel for each metric."""
    groups = {str(folder): [run_named(folder)] for folder in listed(folders, "folders")}
    chosen = [one_of(runs.METRICS, name, "A metric") for name in listed(metrics, "metrics")]
    return curve_grid({name: runs.curves(groups, name) for name in chosen})


def run_saturation(*folders: Folder, measure: str = "top_weight") -> Figure:
    """Each attention block's saturation over the steps of each run."""
    tables = {str(folder): run_named(folder).saturation for folder in listed(folders, "folders")}
    return saturation_chart(tables, one_of(runs.SATURATION_MEASURES, measure, "measure"))


def replay(run: Folder, kind: Kind = "cross") -> Figure:
    """An animation of the clearest head's attention on one sentence, as it formed."""
    watched = next(iter(load_replays(run_named(run)).values()), None)
    if watched is None:
        raise InputError(tr("{run} holds no attention snapshots.", run=run))
    layer, head = watched.clearest_head(one_of(KINDS, kind, "kind"))
    frames = [
        {
            tr("Layer {layer}, head {head}, step {step:,}", layer=layer, head=head, step=step): watched.maps(
                step, kind
            ).select(layer, head)
        }
        for step in watched.steps
    ]
    return replay_chart(frames, height=460)

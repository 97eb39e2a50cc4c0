"""The Heads page's figures."""

from collections.abc import Sequence

import pandas as pd
from plotly.graph_objects import Figure

from transformer_viz.core.errors import InputError
from transformer_viz.core.language import tr
from transformer_viz.generate.model import Model
from transformer_viz.views.heads import survey as surveys
from transformer_viz.views.heads.charts import head_map, pruning_curve, qualities
from transformer_viz.views.heads.fitting import fitted
from transformer_viz.views.heads.removal import with_removal
from transformer_viz.views.heads.sentences import Sentences, built_in_for
from transformer_viz.views.heads.survey import COLUMNS, ROLES, Survey
from transformer_viz.views.heads.survey_files import saved_survey
from transformer_viz.views.shared.choices import listed, one_of

NEED_REMOVAL = ("importance", "pruning")


def survey(model: Model, show: str = "importance", texts: Sequence[str] = ()) -> Figure:
    """One statistic of every head, their `"roles"` or, with `show="pruning"`, the quality as they go.

    Without `texts` it takes the built-in sentences. "importance" and "pruning" take minutes unless the
    model is a shipped one; the others take seconds.
    """
    one_of([ROLES, *COLUMNS, "pruning"], show, "show")
    texts = listed(texts, "texts", or_none=True)
    if (sentences := fitted(Sentences(tuple(texts)), model)[0] if texts else built_in_for(model)) is None:
        raise InputError(tr("There are no built-in sentences in this model's language. Pass some as texts."))
    found = saved_survey(model, sentences) or surveys.survey(model, sentences)
    if show in NEED_REMOVAL and found.pruning is None:
        found = with_removal(model, found)
    return survey_figure(found, show)


def survey_figure(found: Survey, show: str, chosen: pd.Series | None = None, quality: str = "") -> Figure:
    """The same, of a survey at hand. `chosen` is the head to outline."""
    if show == "pruning" and found.pruning is not None:
        return pruning_curve(found.pruning, quality or next(iter(qualities(found.pruning))))
    return head_map(found.labelled(), one_of([ROLES, *found.columns], show, "show"), chosen)

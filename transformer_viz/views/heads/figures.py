"""The Heads page's figures."""

from collections.abc import Sequence

from plotly.graph_objects import Figure

from transformer_viz.core.errors import InputError
from transformer_viz.generate.translator import Translator
from transformer_viz.views.heads import survey as surveys
from transformer_viz.views.heads.charts import head_map, pruning_curve
from transformer_viz.views.heads.sentences import Sentences, built_in
from transformer_viz.views.heads.survey_files import saved_survey
from transformer_viz.views.shared.choices import listed, one_of


def survey(model: Translator, show: str = "importance", texts: Sequence[str] = ()) -> Figure:
    """One statistic of every head or, with `show="pruning"`, the quality as heads are removed.

    Without `texts` it takes the built-in sentences. A survey that is not shipped takes a minute or more.
    """
    one_of([*surveys.COLUMNS, "pruning"], show, "show")
    info, texts = model.info, listed(texts, "texts", or_none=True)
    sentences = Sentences(tuple(texts)) if texts else built_in(info.source_language, info.target_language)
    if sentences is None:
        raise InputError("There are no built-in sentences in this model's language. Pass some as texts.")
    found = saved_survey(model, sentences) or surveys.survey(model, sentences)
    return pruning_curve(found.pruning) if show == "pruning" else head_map(found.heads, show)

"""The app's figures, one call each. Every function returns a plotly figure. Layers and heads count from 0."""

from transformer_viz.views.architecture.figures import activations, architecture, costs
from transformer_viz.views.attention.figures import ablation, attention, inside_head, overview, word_links
from transformer_viz.views.build.figures import patches
from transformer_viz.views.circuits.figures import attribution, contributions, flow, patching, word_lens
from transformer_viz.views.experiments.figures import (
    gradient_reach,
    layer_times,
    normalisation,
    smoothing,
    twin_curves,
    twins,
)
from transformer_viz.views.heads.figures import survey
from transformer_viz.views.positions.figures import (
    embedding_norms,
    inputs,
    position_similarity,
    position_waves,
    positions,
    rotation,
    shuffle,
    similarity_by_offset,
)
from transformer_viz.views.questions.figures import idea
from transformer_viz.views.scaling.figures import head_saturation, scale_sweep, score_histograms
from transformer_viz.views.schedule.figures import schedule
from transformer_viz.views.training.figures import curves, replay, run_saturation
from transformer_viz.views.translate.figures import (
    alignment,
    beam_search,
    candidates,
    confidence,
    distribution,
    logit_lens,
)

__all__ = [
    "ablation",
    "activations",
    "alignment",
    "architecture",
    "attention",
    "attribution",
    "beam_search",
    "candidates",
    "confidence",
    "contributions",
    "costs",
    "curves",
    "distribution",
    "embedding_norms",
    "flow",
    "gradient_reach",
    "head_saturation",
    "idea",
    "inputs",
    "inside_head",
    "layer_times",
    "logit_lens",
    "normalisation",
    "overview",
    "patches",
    "patching",
    "position_similarity",
    "position_waves",
    "positions",
    "replay",
    "rotation",
    "run_saturation",
    "scale_sweep",
    "schedule",
    "score_histograms",
    "shuffle",
    "similarity_by_offset",
    "smoothing",
    "survey",
    "twin_curves",
    "twins",
    "word_lens",
    "word_links",
]

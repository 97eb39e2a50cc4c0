"""The twins: each variant differs from its reference in one setting."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from transformer_viz.training.settings import TrainSettings


@dataclass(frozen=True)
class Variant:
    title: str
    change: Mapping[str, Any] = field(default_factory=dict)
    reference: str = "baseline"


VARIANTS = {
    "baseline": Variant("Baseline"),
    "unscaled": Variant("No √d_k", {"score_scale": "none"}),
    "scale-d_k": Variant("Divide by d_k", {"score_scale": "d_k"}),
    "small-d_k": Variant("d_k = 8", {"d_k": 8}),
    "small-d_k-unscaled": Variant("d_k = 8, no √d_k", {"score_scale": "none"}, "small-d_k"),
    "small-queries": Variant("No √d_k, queries start √d_k smaller", {"small_queries": True}, "unscaled"),
    "no-positions": Variant("No positions", {"positions": "none"}),
    "learned-positions": Variant("Learned positions", {"positions": "learned"}),
    "no-warmup": Variant("No warmup", {"ramp": False}),
    "pre-norm": Variant("Pre-norm", {"norm": "pre"}),
    "pre-norm-no-warmup": Variant("Pre-norm, no warmup", {"ramp": False}, "pre-norm"),
    "no-smoothing": Variant("No label smoothing", {"label_smoothing": 0.0}),
    "no-dropout": Variant("No dropout", {"dropout": 0.0}),
    "no-embedding-scale": Variant("No √d_model on embeddings", {"scale_embeddings": False}),
    "one-head": Variant("One head", {"heads": 1}),
}


def variant_changes(name: str, baseline: TrainSettings) -> dict[str, Any]:
    """All settings in which a variant differs from the baseline."""
    if name == "baseline":
        return {}
    variant = VARIANTS[name]
    changes = variant_changes(variant.reference, baseline) | dict(variant.change)
    if heads := variant.change.get("heads"):  # Table 3, row A: fewer heads are wider, at the same cost
        model = baseline.model
        changes |= {"d_k": model.d_k * model.heads // heads, "d_v": model.d_v * model.heads // heads}
    return changes

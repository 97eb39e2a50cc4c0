"""The twins: each variant differs from its reference in one setting."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from transformer_viz.core.language import marked
from transformer_viz.training.settings import TrainSettings


@dataclass(frozen=True)
class Variant:
    title: str
    change: Mapping[str, Any] = field(default_factory=dict)
    reference: str = "baseline"


VARIANTS = {
    "baseline": Variant(marked("Baseline")),
    "unscaled": Variant(marked("No √d_k"), {"score_scale": "none"}),
    "scale-d_k": Variant(marked("Divide by d_k"), {"score_scale": "d_k"}),
    "small-d_k": Variant(marked("d_k = 8"), {"d_k": 8}),
    "small-d_k-unscaled": Variant(marked("d_k = 8, no √d_k"), {"score_scale": "none"}, "small-d_k"),
    "small-queries": Variant(
        marked("No √d_k, queries start √d_k smaller"), {"small_queries": True}, "unscaled"
    ),
    "no-positions": Variant(marked("No positions"), {"positions": "none"}),
    "learned-positions": Variant(marked("Learned positions"), {"positions": "learned"}),
    "no-warmup": Variant(marked("No warmup"), {"ramp": False}),
    "pre-norm": Variant(marked("Pre-norm"), {"norm": "pre"}),
    "pre-norm-no-warmup": Variant(marked("Pre-norm, no warmup"), {"ramp": False}, "pre-norm"),
    "no-smoothing": Variant(marked("No label smoothing"), {"label_smoothing": 0.0}),
    "no-dropout": Variant(marked("No dropout"), {"dropout": 0.0}),
    "no-embedding-scale": Variant(marked("No √d_model on embeddings"), {"scale_embeddings": False}),
    "one-head": Variant(marked("One head"), {"heads": 1}),
    "batch-norm": Variant(marked("BatchNorm"), {"batch_norm": True}),
    "recurrent": Variant(marked("LSTM, at twice the rate"), {"recurrent": True}),
}
_RECURRENT_RATE = 2  # times the baseline's: the best of the trials in the shipped twins' card


def variant_changes(name: str, baseline: TrainSettings) -> dict[str, Any]:
    """All settings in which a variant differs from the baseline."""
    if name == "baseline":
        return {}
    variant = VARIANTS[name]
    changes = variant_changes(variant.reference, baseline) | dict(variant.change)
    if heads := variant.change.get("heads"):  # Table 3, row A: fewer heads are wider, at the same cost
        model = baseline.model
        changes |= {"d_k": model.d_k * model.heads // heads, "d_v": model.d_v * model.heads // heads}
    if variant.change.get("recurrent"):
        changes |= _fair_to_recurrence(baseline)
    return changes


def _fair_to_recurrence(baseline: TrainSettings) -> dict[str, Any]:
    """It reads in order, so it needs no positions. Narrower feed-forward blocks pay for its larger LSTMs."""
    model = baseline.model
    excess = replace(model, recurrent=True).parameters - model.parameters
    per_unit = (model.encoder_layers + model.decoder_layers) * (2 * model.d_model + 1)
    return {
        "positions": "none",
        "d_ff": max(2, model.d_ff - round(excess / per_unit)),
        "lr_factor": baseline.lr_factor * _RECURRENT_RATE,
    }

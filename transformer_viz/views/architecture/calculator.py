"""Parameters and arithmetic of any setting, beside the figures that the paper prints."""

import math
from dataclasses import fields, replace
from typing import Any

import pandas as pd

from transformer_viz.core.errors import InputError
from transformer_viz.core.language import tr
from transformer_viz.core.limits import BOUNDS
from transformer_viz.core.settings import BASE, BIG, ModelConfig
from transformer_viz.core.spec import ModelSpec
from transformer_viz.training.flops import TRAINING_PASSES, forward_flops

BATCH_TOKENS = 25_000  # §5.1, on each side
_TABLE_3 = {  # the rows that print a parameter count
    "base": (BASE, 65e6),
    "big": (BIG, 213e6),
    "d_k 16": (replace(BASE, d_k=16), 58e6),
    "d_k 32": (replace(BASE, d_k=32), 60e6),
    "N 2": (replace(BASE, encoder_layers=2, decoder_layers=2), 36e6),
    "N 4": (replace(BASE, encoder_layers=4, decoder_layers=4), 50e6),
    "N 8": (replace(BASE, encoder_layers=8, decoder_layers=8), 80e6),
    "d_model 256": (replace(BASE, d_model=256, d_k=32, d_v=32), 28e6),
    "d_model 1024": (replace(BASE, d_model=1024, d_k=128, d_v=128), 168e6),
    "d_ff 1024": (replace(BASE, d_ff=1024), 53e6),
    "d_ff 4096": (replace(BASE, d_ff=4096), 90e6),
}
_TABLE_2 = {"base": (BASE, 100_000, 3.3e18), "big": (BIG, 300_000, 2.3e19)}  # steps and training FLOPs


class CountedConfig(ModelConfig):
    """A model that is only counted, never built, so it may be any size, and have one stack alone."""

    MAX_PARAMETERS = math.inf

    def require_bounds(self) -> None:
        for field in fields(self):
            if field.type in (int, float):
                low, high = BOUNDS[field.name]
                self.require(field.name, 0 if field.name.endswith("_layers") else low, high)
        if not self.encoder_layers + self.decoder_layers:
            raise InputError(tr("Give the encoder or the decoder at least one layer."))

    @property
    def parameters_by_part(self) -> dict[str, int]:
        parts, one_norm = super().parameters_by_part, 2 * self.d_model
        if not self.encoder_layers:  # so there is no cross-attention
            parts["attention"] //= 2
            parts["norms"] -= self.decoder_layers * one_norm
        if self.norm == "pre" and not (self.encoder_layers and self.decoder_layers):
            parts["norms"] -= one_norm  # the missing stack's final one
        return parts


def config_of(info: ModelSpec) -> ModelConfig:
    """Our architecture at a loaded model's sizes."""
    sizes = {field.name: getattr(info, field.name) for field in fields(ModelConfig) if field.type is int}
    positions: Any = info.positions if info.positions in ("sinusoidal", "learned") else "none"
    return CountedConfig(**sizes, norm=info.norm, positions=positions)


def costs(config: ModelConfig, length: int) -> pd.DataFrame:
    """Parameters, and the FLOPs of one pass over `length` tokens in each stack, by part."""
    parameters = [("parameters", part, count) for part, count in config.parameters_by_part.items() if count]
    flops = [("FLOPs", part, count) for part, count in _flops(config, length).items()]
    table = pd.DataFrame(parameters + flops, columns=["measure", "part", "count"])
    return table if sum(count for *_, count in flops) < 2**63 else table.astype({"count": float})


def training_flops(config: ModelConfig, length: int, steps: int) -> float:
    """With the paper's batches, filled with sentences of `length` tokens."""
    pairs = steps * BATCH_TOKENS / length
    return TRAINING_PASSES * pairs * sum(_flops(config, length).values())


def beside_the_paper(length: int) -> pd.DataFrame:
    """Each model whose size the paper prints, at a vocabulary of 37,000."""
    parameters = {
        name: {"parameters_printed": int(printed), "parameters_computed": config.parameters}
        for name, (config, printed) in _TABLE_3.items()
    }
    flops = {
        name: {"flops_printed": printed, "flops_computed": training_flops(config, length, steps)}
        for name, (config, steps, printed) in _TABLE_2.items()
    }
    return pd.DataFrame({"model": name} | row | flops.get(name, {}) for name, row in parameters.items())


def _flops(config: ModelConfig, length: int) -> dict[str, int]:
    if not config.encoder_layers:  # without cross-attention, a decoder multiplies what an encoder does
        config = replace(config, encoder_layers=config.decoder_layers, decoder_layers=0)
    return forward_flops(config, length, length)

"""The parameter and FLOP calculator."""

from dataclasses import asdict
from typing import Any

import streamlit as st

from transformer_viz.app import url, widgets
from transformer_viz.app.downloads import show_figure, show_table
from transformer_viz.core.language import marked, tr, tr_labels
from transformer_viz.core.limits import MAX_LAYERS, MAX_POSITIONS
from transformer_viz.core.settings import BASE, BIG, ModelConfig
from transformer_viz.core.spec import ModelSpec
from transformer_viz.views.architecture.calculator import (
    BATCH_TOKENS,
    CountedConfig,
    beside_the_paper,
    config_of,
    costs,
    training_flops,
)
from transformer_viz.views.architecture.figures import costs_of

_SIZES = {  # setting: label, least, most, step
    "encoder_layers": (marked("Encoder layers"), 0, MAX_LAYERS, 1),
    "decoder_layers": (marked("Decoder layers"), 0, MAX_LAYERS, 1),
    "d_model": ("d_model", 2, 65_536, 64),
    "d_ff": ("d_ff", 2, 65_536, 256),
    "d_k": ("d_k", 1, 4096, 8),
    "d_v": ("d_v", 1, 4096, 8),
    "heads": (marked("Heads"), 1, 4096, 1),
    "vocab_size": (marked("Vocabulary"), 3, 10_000_000, 1000),
}
_CHOICES = {  # setting: label, options
    "norm": (marked("Norm"), {"post": marked("after the sum"), "pre": marked("before the sub-layer")}),
    "positions": (
        marked("Positions"),
        {"sinusoidal": marked("sinusoidal"), "learned": marked("learned"), "none": marked("none")},
    ),
}
_PRESETS = {"base": marked("Paper's base"), "big": marked("Paper's big"), "loaded": marked("This model")}


def choose_setting(info: ModelSpec) -> tuple[ModelConfig, int, int]:
    """A model, the tokens in each sentence, and the steps of training."""
    preset = _pick_preset()
    start = config_of(info) if preset == "loaded" else BIG if preset == "big" else BASE
    if preset == "loaded" and info.parameters != start.parameters:
        st.caption(
            tr("The paper's blocks at this model's sizes. Its own count is {count:,}.", count=info.parameters)
        )
    cells = (cell for _ in range(6) for cell in st.columns(2))
    with next(cells):
        length = widgets.number_input(tr("Tokens a sentence"), "length", 1, MAX_POSITIONS, 30, step=10)
    with next(cells):
        usual = 300_000 if preset == "big" else 100_000
        steps = widgets.number_input(tr("Training steps"), "steps", 1, 100_000_000, usual, step=10_000)
    changes: dict[str, Any] = {}
    for name, (label, least, most, step) in _SIZES.items():
        with next(cells):
            changes[name] = widgets.number_input(
                tr(label), name, least, most, getattr(start, name), step=step
            )
    for name, (label, options) in _CHOICES.items():
        with next(cells):
            changes[name] = widgets.select(tr(label), name, tr_labels(options), getattr(start, name))
    return CountedConfig(**asdict(start) | changes), length, steps


def _pick_preset() -> str:
    """Once a setting is changed no preset is lit, so a click on any of them starts afresh."""
    preset, settings = url.choice("preset", _PRESETS), (*_SIZES, *_CHOICES, "steps")
    st.session_state["preset"] = None if any(map(url.text, settings)) else preset
    st.segmented_control(
        tr("Start from"),
        list(_PRESETS),
        format_func=tr_labels(_PRESETS).__getitem__,
        key="preset",
        on_change=lambda: url.write(**dict.fromkeys(settings), preset=st.session_state["preset"] or preset),
    )
    return preset


def show_costs(config: ModelConfig, length: int, steps: int) -> None:
    parts = costs(config, length)
    forward = parts.loc[parts["measure"] == "FLOPs", "count"].sum()
    first, second, third = st.columns(3)
    first.metric(tr("Parameters"), f"{config.parameters:,}")
    second.metric(
        tr("FLOPs of one pass"), _scientific(forward), help=tr("Matrix products only. A multiply-add is two.")
    )
    third.metric(
        tr("FLOPs of training"),
        _scientific(training_flops(config, length, steps)),
        help=tr(
            "With {count:,} tokens a side in each batch. A backward pass costs two forward ones.",
            count=BATCH_TOKENS,
        ),
    )
    show_figure(costs_of(config, length), "costs", parts, models=[])


def show_paper(length: int) -> None:
    number = st.column_config.NumberColumn
    columns = {
        "model": tr("The paper's Tables 2 and 3"),
        "parameters_printed": number(tr("Parameters, printed"), format="compact"),
        "parameters_computed": number(tr("computed"), format="localized"),
        "flops_printed": st.column_config.TextColumn(tr("Training FLOPs, printed"), alignment="right"),
        "flops_computed": st.column_config.TextColumn(tr("computed"), alignment="right"),
    }
    table, flops = beside_the_paper(length), ["flops_printed", "flops_computed"]
    table[flops] = table[flops].map(lambda count: f"{count:.1e}", na_action="ignore")
    show_table(table, "paper", models=[], column_config=columns, placeholder="", height=220, row_height=30)
    st.caption(
        tr(
            "Our counts include a bias in each attention projection, which the paper's equations leave out, "
            "and it gives its vocabulary only as about 37,000. Its FLOPs are training time multiplied by the "
            "GPUs' sustained rate; ours count the matrix products themselves."
        )
    )


def _scientific(count: float) -> str:
    digits, exponent = f"{count:.2e}".split("e")
    return f"{digits} × 10" + str(int(exponent)).translate(str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹"))

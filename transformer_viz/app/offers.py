"""The way on when a sentence is beyond the model: a button to one that suits it."""

import streamlit as st

from transformer_viz.app.model_list import listed_models
from transformer_viz.app.models import switch_model
from transformer_viz.backends.huggingface.catalogue import CATALOGUE
from transformer_viz.core.language import tr
from transformer_viz.data.languages import language_name
from transformer_viz.generate.loading import shipped_translator
from transformer_viz.generate.model import Model


def offer_full_size(model: Model) -> None:
    """Draws nothing where the visitor may open no such model."""
    source, target = model.info.source_language, model.info.target_language
    if name := _full_size(source, target):
        _button(tr("Try {model}, a full-size model", model=CATALOGUE[name].label), name, target)


def offer_other_direction(model: Model, typed: str) -> None:
    """For a text in the language `typed`: the model that translates it into what this one reads."""
    expected = model.info.source_language
    if name := shipped_translator(typed, expected) or _full_size(typed, expected):
        names = {"typed": language_name(typed), "expected": language_name(expected)}
        _button(tr("Switch to {typed} → {expected}", **names), name, expected)


def _full_size(source: str, target: str) -> str | None:
    """A model made for the pair comes before one that has several."""
    fitting = [
        name
        for name in listed_models()
        if (entry := CATALOGUE.get(name))
        and entry.source_language == source
        and target in entry.target_languages
    ]
    return min(fitting, key=lambda name: len(CATALOGUE[name].target_languages), default=None)


def _button(label: str, name: str, target: str) -> None:
    has_several = name in CATALOGUE and len(CATALOGUE[name].target_languages) > 1
    st.button(
        f":primary[{label}]",
        key=f"offer-{name}",
        type="tertiary",
        icon=":material/arrow_forward:",
        on_click=switch_model,
        args=(name, target if has_several else None),
    )

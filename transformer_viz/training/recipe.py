"""A preset with a user's changes, and with the changes that follow from those."""

from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

from transformer_viz.core.errors import InputError
from transformer_viz.core.settings import DataConfig, ModelConfig
from transformer_viz.data.corpora import languages_of
from transformer_viz.data.languages import LANGUAGES
from transformer_viz.generate.loading import find_checkpoint
from transformer_viz.store.checkpoint import read_config
from transformer_viz.training.settings import TrainSettings

_LANGUAGE_SETTINGS = ("source_language", "target_language")


def adapt(start: TrainSettings, asked: Mapping[str, Any]) -> TrainSettings:
    """What was asked for always wins over what follows from it."""
    if asked.get("init_from") not in (None, "", start.init_from):
        config, about = read_config(find_checkpoint(asked["init_from"]))
        languages = {name: code for name in _LANGUAGE_SETTINGS if (code := getattr(about, name))}
        settings = start.changed(**asdict(config) | languages | dict(asked))
    else:
        settings = start.changed(**asked)
        settings = settings.changed(**_head_widths(start.model, settings.model, asked))

    follows: dict[str, Any] = {}
    if settings.data.train != start.data.train:
        follows["valid"] = ()  # a preset's validation data goes with its own training data
    if settings.data != start.data:
        follows |= _languages(settings.data, asked)
    settings = settings.changed(**follows | dict(asked))
    if settings.data.languages != start.data.languages and "watch" not in asked:
        settings = settings.changed(watch="")
    return settings


def _head_widths(before: ModelConfig, after: ModelConfig, asked: Mapping[str, Any]) -> dict[str, int]:
    """§3.2.2: heads that shared d_model between them go on sharing it."""
    shared = [
        n for n in ("d_k", "d_v") if n not in asked and getattr(before, n) * before.heads == before.d_model
    ]
    if shared and after.d_model % after.heads:
        raise InputError(
            f"{after.heads} heads cannot share d_model={after.d_model} evenly. "
            f"Change one of the two, or set {' and '.join(shared)}."
        )
    return dict.fromkeys(shared, after.d_model // after.heads)


def _languages(data: DataConfig, asked: Mapping[str, Any]) -> dict[str, str]:
    found = dict(zip(_LANGUAGE_SETTINGS, languages_of(data.train, data), strict=True))
    for name, code in found.items():
        if code and asked.get(name) in LANGUAGES.keys() - {code}:
            raise InputError(f"{name}={asked[name]} contradicts {', '.join(data.train)}, where it is {code}.")
    return found

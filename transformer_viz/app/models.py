"""Opening a model by its name. One loaded model serves every visitor."""

import os
from pathlib import Path
from weakref import WeakKeyDictionary

import streamlit as st
import torch

from transformer_viz.app import serving, url
from transformer_viz.app.cache import cached
from transformer_viz.app.markdown import literal
from transformer_viz.app.model_list import may_open
from transformer_viz.core.errors import InputError
from transformer_viz.core.language import tr
from transformer_viz.generate.loading import HUGGING_FACE_PREFIX, as_made, load
from transformer_viz.generate.model import Model
from transformer_viz.store.checkpoint import WEIGHTS_FILE

_OF_ONE_MODEL = ("edits", "prefix", "target", "from", "chat", *url.FORK)

# Results are cached by the translator's identity, so each is kept for as long as its model.
_other_languages: WeakKeyDictionary[Model, dict[tuple[str, str], Model]] = WeakKeyDictionary()


def switch_model(name: str, target_language: str | None = None) -> None:
    """A callback. The sentence stays, and what belonged to the old model goes."""
    url.write(**dict.fromkeys(_OF_ONE_MODEL), model=name, to=target_language)


def open_model(name: str) -> Model:
    """The loaded model. One that must be downloaded first ends the page with a button that does so."""
    if not may_open(name):
        raise InputError(tr("{model} is not one of the models on offer here.", model=name))
    source = name.removeprefix(HUGGING_FACE_PREFIX)
    if source != name:
        from transformer_viz.app.model_download import offer_download  # the Hub's client is slow to import

        offer_download(source)
    with st.spinner(tr("Opening {model}…", model=literal(name))):
        return _load(name, _saved_at(source))


def into_language(model: Model, language: str, source: str | None = None) -> Model:
    """`model`, sharing its weights, for another of its `target_languages` or `source_languages`."""
    others, source = _other_languages.setdefault(model, {}), source or model.info.source_language
    return others.setdefault((source, language), model.out_of(source).into(language))


@cached(megabytes=768, at_least=2)  # a page opens the twins or a second model beside the visitor's
def _load(name: str, saved_at: int) -> Model:
    if "OMP_NUM_THREADS" not in os.environ:
        torch.set_num_threads(1)  # every run is a new thread, which would start a pool of its own
    return as_made(load(name, device=serving.device()))


def _saved_at(folder: str) -> int:
    """A run in progress saves new weights, which are then loaded anew."""
    try:
        return Path(folder, WEIGHTS_FILE).stat().st_mtime_ns
    except OSError:
        return 0

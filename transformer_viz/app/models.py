"""The model list, and who may open what. One loaded model serves every visitor."""

import os
from collections import Counter
from contextlib import suppress
from pathlib import Path
from weakref import WeakKeyDictionary

import streamlit as st
import torch

from transformer_viz.app import serving, url
from transformer_viz.app.cache import cached
from transformer_viz.app.markdown import literal
from transformer_viz.backends.huggingface import hub
from transformer_viz.backends.huggingface.catalogue import CATALOGUE
from transformer_viz.backends.huggingface.families import read_json
from transformer_viz.core.errors import InputError
from transformer_viz.data.languages import language_name
from transformer_viz.generate.loading import DEFAULT_MODEL, HUGGING_FACE_PREFIX, load, shipped_models
from transformer_viz.generate.model import Model
from transformer_viz.store.checkpoint import CONFIG_FILE, WEIGHTS_FILE, is_checkpoint

_OF_ONE_MODEL = ("edits", "prefix", "target")

# Results are cached by the translator's identity, so each is kept for as long as its model.
_other_languages: WeakKeyDictionary[Model, dict[str, Model]] = WeakKeyDictionary()


def listed_models() -> dict[str, str]:
    """Each model on offer, by name, with its label."""
    shipped = sorted(shipped_models(), key=lambda name: (name != DEFAULT_MODEL, name.startswith("twin")))
    labels = {name: _shipped_label(name) for name in shipped} | _listed_folders(shipped)
    for name in serving.allowed_models():
        labels.setdefault(name, name)
    for name, entry in CATALOGUE.items():
        if serving.on_loopback() or name in labels:
            labels[name] = f"{entry.label}, {entry.megabytes} MB"
    return labels


def may_open(name: str) -> bool:
    """A listed model; or, on loopback, any folder or Hugging Face id."""
    if name in shipped_models() or name in listed_models():
        return True
    try:
        own = name.startswith(HUGGING_FACE_PREFIX) or (bool(name) and Path(name).expanduser().is_dir())
    except (OSError, RuntimeError):  # no folder could have that name
        return False
    return own and serving.on_loopback()


def model_meant(typed: str, labels: dict[str, str]) -> str | None:
    """What Enter in the model list stands for: a model by its name, or else the first label that fits."""
    if typed in labels:
        return typed
    typed = typed.strip()
    own = typed if may_open(typed) else None
    if own and (own.startswith(HUGGING_FACE_PREFIX) or is_checkpoint(Path(own).expanduser())):
        return own
    fitting = (name for name, label in labels.items() if typed and typed.casefold() in label.casefold())
    return next(fitting, own)


def switch_model(name: str, target_language: str | None = None) -> None:
    """A callback. The sentence stays, and what belonged to the old model goes."""
    url.write(**dict.fromkeys(_OF_ONE_MODEL), model=name, to=target_language)


def open_model(name: str) -> Model:
    """The loaded model. One that must be downloaded first ends the page with a button that does so."""
    if not may_open(name):
        raise InputError(f"{name} is not one of the models on offer here.")
    source = name.removeprefix(HUGGING_FACE_PREFIX)
    if source != name and not hub.is_downloaded(source):
        _offer_download(source)
    with st.spinner(f"Opening {literal(name)}…"):
        return _load(name, _saved_at(source))


def into_language(model: Model, language: str) -> Model:
    """`model`, sharing its weights, for another of its `target_languages`."""
    others = _other_languages.setdefault(model, {})
    return others.setdefault(language, model.into(language))


@cached(megabytes=768, at_least=2)  # a page opens the twins or a second model beside the visitor's
def _load(name: str, saved_at: int) -> Model:
    if "OMP_NUM_THREADS" not in os.environ:
        torch.set_num_threads(1)  # every run is a new thread, which would start a pool of its own
    return load(name)


def _saved_at(folder: str) -> int:
    """A run in progress saves new weights, which are then loaded anew."""
    try:
        return Path(folder, WEIGHTS_FILE).stat().st_mtime_ns
    except OSError:
        return 0


def _offer_download(source: str) -> None:
    """Returns once it is downloaded. The bar takes the button's place, since a second click would restart."""
    place = st.empty()
    if not st.session_state.get("download-again"):
        entry = CATALOGUE.get(HUGGING_FACE_PREFIX + source)
        size = f" ({entry.megabytes} MB)" if entry else ""
        with place.container():
            st.info(
                f"{literal(source)}{size} is not on this machine yet. It is fetched once, from Hugging Face."
            )
            if not st.button("Download it", type="primary", icon=":material/download:"):
                st.stop()

    def show(done: int, total: int) -> None:
        megabytes = f"{done / 1e6:,.0f} of {total / 1e6:,.0f} MB"
        place.progress(min(1.0, done / max(total, 1)), f"Downloading {literal(source)}: {megabytes}")

    place.progress(0.0, "Connecting to Hugging Face…")
    try:
        hub.download(source, show)
    except InputError:
        place.button("Try again", key="download-again", icon=":material/download:")
        raise
    place.empty()


def _listed_folders(shipped: list[str]) -> dict[str, str]:
    """The models under the operator's folders, each once. Those whose labels clash go by their paths."""
    found: dict[Path, tuple[str, str]] = {}
    for root in serving.checkpoint_folders():
        folders = (weights.parent for depth in range(3) for weights in root.glob("*/" * depth + WEIGHTS_FILE))
        for folder in sorted(filter(is_checkpoint, folders)):
            label = str(root.resolve().name / folder.relative_to(root))
            found.setdefault(folder.resolve(), (_name_of(folder, shipped), label))
    uses = Counter(label for _, label in found.values())
    return {name: label if uses[label] == 1 else name for name, label in found.values()}


def _name_of(folder: Path, shipped: list[str]) -> str:
    """What `load` opens the folder by."""
    with suppress(InputError):  # opening it will say what is damaged
        if "model_type" in read_json(folder / CONFIG_FILE):
            return f"{HUGGING_FACE_PREFIX}{folder}"
    return f"./{folder}" if str(folder) in shipped else str(folder)


def _shipped_label(name: str) -> str:
    source, _, target = name.partition("-")
    return f"Twin: {target}" if source == "twin" else f"{language_name(source)} → {language_name(target)}"

"""The model list, and who may open what. One loaded model serves every visitor."""

import os
from pathlib import Path

import streamlit as st
import torch

from transformer_viz.analysis.languages import language_name
from transformer_viz.backends import DEFAULT_MODEL, HUGGING_FACE_PREFIX, hub, load, shipped_models
from transformer_viz.backends.translator import Translator
from transformer_viz.checkpoint import WEIGHTS_FILE, is_checkpoint
from transformer_viz.errors import InputError
from transformer_viz.ui import serving
from transformer_viz.ui.cache import cached
from transformer_viz.ui.markdown import literal

GENERAL_PURPOSE_MODEL = "hf:google-t5/t5-small"


def listed_models() -> dict[str, str]:
    """Each model on offer, by name, with its label."""
    shipped = sorted(shipped_models(), key=lambda name: (name != DEFAULT_MODEL, name.startswith("twin")))
    labels = {name: _shipped_label(name) for name in shipped}
    for root in serving.checkpoint_folders():
        found = (weights.parent for depth in range(3) for weights in root.glob("*/" * depth + WEIGHTS_FILE))
        for folder in sorted(filter(is_checkpoint, found)):
            name = f"./{folder}" if str(folder) in shipped else str(folder)
            labels[name] = str(root.resolve().name / folder.relative_to(root))
    for name in serving.allowed_models():
        labels.setdefault(name, name)
    if serving.on_loopback() or GENERAL_PURPOSE_MODEL in labels:
        labels[GENERAL_PURPOSE_MODEL] = "t5-small, general purpose"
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


def open_model(name: str, target_language: str | None = None) -> Translator:
    """The loaded model. One that must be downloaded first ends the page with a button that does so."""
    if not may_open(name):
        raise InputError(f"{name} is not one of the models on offer here.")
    source = name.removeprefix(HUGGING_FACE_PREFIX)
    if source != name and not hub.is_downloaded(source):
        _offer_download(source)
    with st.spinner(f"Opening {literal(name)}…"):
        return _load(name, target_language, _saved_at(source))


@cached(megabytes=768)
def _load(name: str, target_language: str | None, saved_at: int) -> Translator:
    if "OMP_NUM_THREADS" not in os.environ:
        torch.set_num_threads(1)  # every run is a new thread, which would start a pool of its own
    return load(name, target_language=target_language)


def _saved_at(folder: str) -> int:
    """A run in progress saves new weights, which are then loaded anew."""
    try:
        return Path(folder, WEIGHTS_FILE).stat().st_mtime_ns
    except OSError:
        return 0


def _offer_download(source: str) -> None:
    st.info(f"{literal(source)} is not on this machine yet. It is fetched once, from Hugging Face.")
    if st.button("Download it", type="primary", icon=":material/download:"):
        bar = st.progress(0.0, "Connecting…")

        def show(done: int, total: int) -> None:
            bar.progress(min(1.0, done / max(total, 1)), f"{done / 1e6:,.0f} of {total / 1e6:,.0f} MB")

        try:
            hub.download(source, show)
        finally:
            bar.empty()
        st.rerun()
    st.stop()


def _shipped_label(name: str) -> str:
    source, _, target = name.partition("-")
    return f"Twin: {target}" if source == "twin" else f"{language_name(source)} → {language_name(target)}"

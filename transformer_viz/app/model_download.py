"""Fetching a Hugging Face model, once the visitor has agreed to its size. A link alone fetches nothing."""

from time import monotonic

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from transformer_viz.app.markdown import literal
from transformer_viz.backends.huggingface import hub
from transformer_viz.backends.huggingface.catalogue import CATALOGUE
from transformer_viz.backends.huggingface.hub_errors import XET_ADVICE
from transformer_viz.core.errors import InputError
from transformer_viz.core.language import tr
from transformer_viz.generate.loading import HUGGING_FACE_PREFIX

QUIET_SECONDS = 45
_ICON = ":material/download:"


def offer_download(source: str) -> None:
    """Returns once it is downloaded. The bar takes the button's place, since a second click would restart."""
    if hub.is_downloaded(source):
        return
    place = st.empty()
    if not (st.session_state.get("download") or st.session_state.get("download-again")):
        megabytes = _megabytes(source, place)
        with place.container():
            st.info(
                tr(
                    "{model} ({megabytes:,} MB) is not on this machine yet. "
                    "It is fetched once, from Hugging Face.",
                    model=literal(source),
                    megabytes=megabytes,
                )
            )
            st.button(tr("Download it"), key="download", type="primary", icon=_ICON)
        st.stop()

    first_seen: dict[int, float] = {}

    def show(done: int, total: int) -> None:
        label = tr(
            "Downloading {model}: {done:,.0f} of {total:,.0f} MB",
            model=literal(source),
            done=done / 1e6,
            total=total / 1e6,
        )
        # Xet can hang without an error. A slow line looks the same for a while, so the download goes on.
        if monotonic() - first_seen.setdefault(done, monotonic()) >= QUIET_SECONDS:
            label = " ".join([label, "·", tr("It is slow or stuck."), literal(tr(XET_ADVICE))])
        place.progress(min(1.0, done / max(total, 1)), label)

    place.progress(0.0, tr("Connecting to Hugging Face…"))
    try:
        hub.download(source, show)
    except InputError:
        place.button(tr("Try again"), key="download-again", icon=_ICON)
        raise
    place.empty()


def _megabytes(source: str, place: DeltaGenerator) -> int:
    """Raises for a model that could not be opened, so that nobody waits for its weights."""
    if entry := CATALOGUE.get(HUGGING_FACE_PREFIX + source):
        return entry.megabytes
    known = st.session_state.setdefault("looked-up", {})
    if source not in known:
        with place.container():
            st.info(
                tr(
                    "{model} is not on this machine. Hugging Face can say how large it is, "
                    "and whether it would open here.",
                    model=literal(source),
                )
            )
            if not st.button(tr("Look it up"), key="look-up", type="primary", icon=":material/search:"):
                st.stop()
        with st.spinner(tr("Connecting to Hugging Face…")):
            known[source] = max(1, round(hub.download_size(source) / 1e6))
    return known[source]

"""Each visitor's own run. It belongs to a browser: a reload keeps it, and a link does not pass it on."""

import re
import secrets
from collections.abc import Mapping

import streamlit as st

from transformer_viz.app import serving
from transformer_viz.core.errors import InputError
from transformer_viz.core.language import tr
from transformer_viz.views.training.processes import LiveRun, LiveRuns

_COOKIE = "transformer-viz-visitor"
_LIVE_RUNS = LiveRuns()


def start_own_run(command: list[str], switches: Mapping[str, object]) -> None:
    """Start a run for this visitor, in place of their last."""
    if not serving.training_allowed():
        raise InputError(tr("This server does not let visitors train."))
    _LIVE_RUNS.start(command, _visitor(), switches)


def own_run() -> LiveRun | None:
    return _LIVE_RUNS.of(_visitor())


def remember_visitor() -> None:
    cookie = f"{_COOKIE}={_visitor()}; path=/; SameSite=Strict"
    st.html(f'<script>document.cookie = "{cookie}";</script>', unsafe_allow_javascript=True)


def _visitor() -> str:
    """A secret, which Streamlit gets back with the cookies when the browser next connects."""
    sent = str(st.context.cookies.get(_COOKIE))
    name = sent if re.fullmatch(r"[0-9a-f]{32}", sent) else secrets.token_hex(16)
    return st.session_state.setdefault(_COOKIE, name)

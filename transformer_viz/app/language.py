"""The visitor's language: that of `?lang=`, or else their browser's."""

import streamlit as st
from streamlit.runtime.scriptrunner import get_script_run_ctx

from transformer_viz.app import url
from transformer_viz.core.language import LANGUAGES, ask_reader_with


def visitor_language() -> str:
    if get_script_run_ctx(suppress_warning=True) is None:
        return "en"
    return url.choice("lang", LANGUAGES, (st.context.locale or "").partition("-")[0])


ask_reader_with(visitor_language)

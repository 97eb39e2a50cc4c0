"""The visitor's language, which is that of `?lang=` or else their browser's, and the model it starts on."""

import json
from contextlib import AbstractContextManager
from pathlib import Path

import streamlit as st
from streamlit.runtime.scriptrunner import get_script_run_ctx

from transformer_viz.app import url, widgets
from transformer_viz.core.language import LANGUAGES, ask_reader_with, marked, speaking, tr
from transformer_viz.generate.loading import DEFAULT_MODEL, model_for

CHINESE_VISITORS_MODEL = "zh-en"
_HTML_TAGS = {"en": "en", "zh": "zh-CN"}  # screen readers go by it, and so do the shapes of the characters
_BUILT_IN = (  # Streamlit's own words
    marked("Upload"),
    marked("Drag and drop a file here"),
    marked("{value} per file"),
    marked("{value} files are not allowed."),
    marked("File must be {value} or smaller."),
    marked("System"),
    marked("Light"),
    marked("Dark"),
    marked("Print"),
    marked("Record screen"),
    marked("Cancel recording"),
    marked("Stop recording"),
    marked("Made with Streamlit v"),
)
_REWORDING = Path(__file__).with_name("builtin_wording.mjs").read_text("utf-8")


def speaking_to_visitor() -> AbstractContextManager[None]:
    """For a whole run. Callbacks and fragments lie outside it, and look the language up for each message."""
    ask_reader_with(visitor_language)
    language = visitor_language()
    url.imply(**_start_in_chinese() if language == "zh" else {})
    return speaking(language)


def visitor_language() -> str:
    if get_script_run_ctx(suppress_warning=True) is None:
        return "en"
    return url.choice("lang", LANGUAGES, (st.context.locale or "").partition("-")[0])


def draw_switch(on_first_page: bool) -> None:
    """It keeps the model and the sentence, except for a visitor who has only just arrived."""
    language = visitor_language()
    just_arrived = on_first_page and set(st.query_params) <= {"lang"}
    model = None if just_arrived else url.text("model", DEFAULT_MODEL)
    widgets.restored(
        st.segmented_control,
        tr("Language"),
        "url-lang",
        language,
        lambda: url.write(lang=st.session_state["url-lang"], model=model),
        options=list(LANGUAGES),
        # As entities: for a letter beyond ASCII, Streamlit would first compile its long list of emoji.
        format_func=lambda name: LANGUAGES[name].encode("ascii", "xmlcharrefreplace").decode(),
        required=True,
        label_visibility="collapsed",
        width="stretch",
    )
    st.html(_tell_the_browser(language), unsafe_allow_javascript=True)


def _tell_the_browser(language: str) -> str:
    wording = json.dumps({message: tr(message) for message in _BUILT_IN if tr(message) != message})
    return (
        f'<script>document.documentElement.lang = "{_HTML_TAGS[language]}";'
        f"document.documentElement.dataset.wording = JSON.stringify({wording})</script>"
    ) + (f'<script type="module">{_REWORDING}</script>' if language != "en" else "")


def _start_in_chinese() -> dict[str, str]:
    """A model whose output they can judge, unless their link is about a sentence or an edit."""
    free = set(st.query_params) <= {"lang", "tab"}
    return {"model": CHINESE_VISITORS_MODEL if free else model_for(url.text("text"))}

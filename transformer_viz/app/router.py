"""The pages as a course, and running the one that the URL asks for."""

from collections.abc import Mapping
from contextvars import ContextVar
from pathlib import Path
from typing import Any, NamedTuple

import streamlit as st

from transformer_viz.app import language, url
from transformer_viz.app.markdown import literal
from transformer_viz.app.tasks import WORDING, Wording
from transformer_viz.core.errors import InputError
from transformer_viz.core.files import APP_ROOT
from transformer_viz.core.language import marked, tr


class Lesson(NamedTuple):
    title: str
    icon: str  # a Material symbol
    question: str = ""  # a reader's, which the sidebar shows under the title


COURSE = {  # by each page's URL
    marked("Use it"): {
        "translate": Lesson(marked("Translate"), "translate"),
        "walkthrough": Lesson(marked("Walkthrough"), "route", marked("How does it work?")),
    },
    marked("Look inside"): {
        "attention": Lesson(marked("Attention"), "grid_on"),
        "heads": Lesson(marked("Heads"), "scatter_plot"),
        "circuits": Lesson(marked("Circuits"), "conversion_path", marked("Why this word?")),
        "architecture": Lesson(marked("Architecture"), "account_tree"),
    },
    marked("Ask why"): {
        "questions": Lesson(marked("Questions"), "help", marked("Why LayerNorm? Why not an RNN?")),
        "scaling": Lesson(marked("Scaling"), "tune", marked("Why divide by √d_k?")),
        "positions": Lesson(marked("Positions"), "waves", marked("Why multiply by √d_model?")),
        "schedule": Lesson(marked("Schedule"), "timeline", marked("Why warm up?")),
        "experiments": Lesson(marked("Experiments"), "science", marked("What if a part goes?")),
    },
    marked("Train it"): {
        "training": Lesson(marked("Training"), "model_training"),
        "build": Lesson(marked("Build"), "construction", marked("Is my own code right?")),
    },
}

_HERE = Path(__file__).parent
# As Back and Forward do it, since `st.switch_page` would leave an entry at / that sends Back forward again.
_REPLACE_WITH_FIRST_PAGE = """<script>
history.replaceState({}, "", "translate" + location.search);
dispatchEvent(new PopStateEvent("popstate"));
</script>"""
_routed = ContextVar("routed", default=False)


def route() -> None:
    st.set_page_config(page_icon=_HERE / "logo.svg", layout="wide", initial_sidebar_state=210)
    st.session_state["runs"] = st.session_state.get("runs", 0) + 1  # see `widgets.restored`
    with language.speaking_to_visitor():
        _run_course()


def ensure_routed() -> None:
    """When a deep link is the server's first request, Streamlit runs that page without `app.py`."""
    if not _routed.get():
        route()
        st.stop()


def task_wording() -> Wording:
    """For the visitor's model, once the header has opened it."""
    return WORDING[st.session_state.get("task", "translating")]


def lesson_of(name: str) -> Lesson:
    """The first page is named for what it does with the visitor's model."""
    if name == "translate":
        return Lesson(task_wording().title, task_wording().icon)
    return next(part[name] for part in COURSE.values() if name in part)


def page_file(name: str) -> Path:
    return APP_ROOT / "pages" / f"{name}.py"


def _run_course() -> None:
    pages = {
        name: st.Page(page_file(name), title=tr(lesson_of(name).title), url_path=name)
        for part in COURSE.values()
        for name in part
    }
    # Streamlit serves the default page at / alone, so /translate needs another to be the default.
    home = st.Page(_go_to_first_page, title="transformer-viz", default=True)
    page = st.navigation([home, *pages.values()], position="hidden")
    st.set_page_config(page_title=f"{page.title} · transformer-viz")
    st.html(_HERE / "style.css")
    _draw_sidebar(pages, page.url_path)
    token = _routed.set(True)
    try:
        page.run()
    except InputError as error:
        st.error(literal(error), icon=":material/error:")
    finally:
        _routed.reset(token)


def _go_to_first_page() -> None:
    if st.context.url:
        st.html(_REPLACE_WITH_FIRST_PAGE, unsafe_allow_javascript=True)
    else:  # no browser
        st.switch_page(page_file("translate"), query_params=st.query_params.to_dict())


def _draw_sidebar(pages: Mapping[str, Any], current: str) -> None:
    st.logo(_HERE / "logo.svg")
    shared = url.shared()
    with st.sidebar, st.container(key="course", gap=None):
        language.draw_switch(on_first_page=current == "translate")
        for number, (part, lessons) in enumerate(COURSE.items(), start=1):
            st.caption(f"{number} · {tr(part)}")
            for name in lessons:
                title, icon, question = lesson_of(name)
                label = f"{tr(title)} :gray[{tr(question)}]" if question else tr(title)
                st.page_link(pages[name], label=label, icon=f":material/{icon}:", query_params=shared)
        scripts = "".join((_HERE / name).read_text("utf-8") for name in ("frame.js", "downloads.js"))
        modules = "".join(
            f'<script type="module">{(_HERE / name).read_text("utf-8")}</script>'
            for name in ("links.mjs", "plots.mjs")
        )
        st.html(f"<script>{scripts}</script>{modules}", unsafe_allow_javascript=True)

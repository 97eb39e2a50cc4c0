"""The pages as a course, and running the one that the URL asks for."""

from contextvars import ContextVar
from pathlib import Path

import streamlit as st

from transformer_viz.app import language, url  # noqa: F401
from transformer_viz.app.markdown import literal
from transformer_viz.core.errors import InputError
from transformer_viz.core.files import APP_ROOT

COURSE = {  # each page's URL and icon
    "Use it": {"translate": "translate"},
    "Look inside": {"attention": "grid_on", "heads": "scatter_plot", "architecture": "account_tree"},
    "Ask why": {"scaling": "tune", "positions": "waves", "schedule": "timeline", "experiments": "science"},
    "Train it": {"training": "model_training"},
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
    pages = [
        st.Page(page_file(name), title=name.title(), url_path=name)
        for part in COURSE.values()
        for name in part
    ]
    # Streamlit serves the default page at / alone, so /translate needs another to be the default.
    home = st.Page(_go_to_first_page, title="transformer-viz", default=True)
    page = st.navigation([home, *pages], position="hidden")
    st.set_page_config(page_title=f"{page.title} · transformer-viz")
    st.html(_HERE / "style.css")
    _draw_sidebar()
    token = _routed.set(True)
    try:
        page.run()
    except InputError as error:
        st.error(literal(error), icon=":material/error:")
    finally:
        _routed.reset(token)


def ensure_routed() -> None:
    """When a deep link is the server's first request, Streamlit runs that page without `app.py`."""
    if not _routed.get():
        route()
        st.stop()


def page_file(name: str) -> Path:
    return APP_ROOT / "pages" / f"{name}.py"


def _go_to_first_page() -> None:
    if st.context.url:
        st.html(_REPLACE_WITH_FIRST_PAGE, unsafe_allow_javascript=True)
    else:  # no browser
        st.switch_page(page_file("translate"), query_params=st.query_params.to_dict())


def _draw_sidebar() -> None:
    st.logo(_HERE / "logo.svg")
    with st.sidebar, st.container(key="course", gap=None):
        for number, (part, icons) in enumerate(COURSE.items(), start=1):
            st.caption(f"{number} · {part}")
            for name, icon in icons.items():
                st.page_link(page_file(name), icon=f":material/{icon}:", query_params=url.shared())
        scripts = "".join((_HERE / name).read_text("utf-8") for name in ("frame.js", "downloads.js"))
        st.html(f"<script>{scripts}</script>", unsafe_allow_javascript=True)

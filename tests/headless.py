"""Running a page without a browser. No JavaScript runs, so only a browser shows that something was drawn."""

from streamlit.testing.v1 import AppTest

from transformer_viz.core.files import APP_ROOT


def run_page(page: str, **parameters: object) -> AppTest:
    """Run a page, as in `run_page("attention", text="A dog runs.")`. A traceback on it fails the test."""
    app = AppTest.from_file(APP_ROOT / "app.py", default_timeout=90).switch_page(f"pages/{page}.py")
    app.query_params.update({name: str(value) for name, value in parameters.items()})
    app.run()
    assert not app.exception, (app.exception[0].message, app.exception[0].stack_trace)
    return app

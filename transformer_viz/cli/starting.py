"""The server listens at once, and imports torch and the first page while the browser fetches its scripts."""

import gc
import threading
from contextlib import suppress
from importlib import import_module

from starlette.concurrency import run_in_threadpool
from starlette.types import ASGIApp, Receive, Scope, Send


class ImportsMeanwhile:
    """ASGI middleware. Visitors' sessions wait for the imports: two threads in one import can deadlock."""

    def __init__(self, app: ASGIApp) -> None:
        self._app, self._importing = app, threading.Thread(target=_import_the_first_page, daemon=True)
        self._importing.start()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "websocket" and self._importing.is_alive():
            await run_in_threadpool(self._importing.join)
        await self._app(scope, receive, send)


def skip_component_search() -> None:
    """Streamlit would read every installed package's metadata. All of the app's components are its own."""
    with suppress(ImportError, AttributeError):  # it has no option for this, and the class is not public
        manager = import_module("streamlit.components.v2.component_manager")
        manager.BidiComponentManager.discover_and_register_components = lambda *_, **__: None


def _import_the_first_page() -> None:
    gc.disable()  # modules last for ever, so looking for garbage among them only takes time
    try:
        import_module("transformer_viz.views.translate.page")
    finally:
        gc.freeze()
        gc.enable()

"""Streamlit's scripts and styles, compressed. Its own server sends them as they are: 9 MB a new visitor."""

import gzip
import mimetypes
from pathlib import Path

import streamlit
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import Headers
from starlette.responses import Response
from starlette.types import ASGIApp, Receive, Scope, Send

from transformer_viz.core.pauses import Lock

ROOT = Path(streamlit.__file__).with_name("static")
_HEADERS = {
    "Content-Encoding": "gzip",  # over plain HTTP, browsers take nothing better
    "Vary": "Accept-Encoding",
    "Cache-Control": "public, immutable, max-age=31536000",  # each file's name holds its hash
}


class CompressedStaticFiles:
    """ASGI middleware. Each file is compressed once, when it is first asked for."""

    def __init__(self, app: ASGIApp) -> None:
        self._app, self._lock = app, Lock()
        files = (file for file in ROOT.glob("static/**/*") if file.suffix in (".js", ".css", ".wasm"))
        self._files = {f"/{file.relative_to(ROOT).as_posix()}": file for file in files}
        self._compressed: dict[Path, bytes] = {}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        file, answer = self._files.get(scope["path"]) if scope.get("method") == "GET" else None, self._app
        if file and "gzip" in Headers(scope=scope).get("Accept-Encoding", ""):
            body = self._compressed.get(file) or await run_in_threadpool(self._compress, file)
            answer = Response(body, headers=_HEADERS, media_type=mimetypes.guess_type(file)[0])
        await answer(scope, receive, send)

    def _compress(self, file: Path) -> bytes:
        with self._lock:  # a class arrives at once
            if file not in self._compressed:
                self._compressed[file] = gzip.compress(file.read_bytes(), 6)  # 9 is slower, for little
            return self._compressed[file]

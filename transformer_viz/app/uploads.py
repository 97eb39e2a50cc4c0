"""Uploaded files, kept under a name in the URL: Streamlit's own uploader forgets on Back and on reload."""

import hashlib
from collections.abc import Sequence
from typing import NamedTuple

import cachetools
import streamlit as st

from transformer_viz.app import url
from transformer_viz.core.limits import MAX_UPLOAD_BYTES
from transformer_viz.core.pauses import Lock


class Upload(NamedTuple):
    name: str
    content: bytes


_BUDGET = 32 * MAX_UPLOAD_BYTES
_lock = Lock()
_kept: cachetools.LRUCache[str, Upload] = cachetools.LRUCache(
    _BUDGET, getsizeof=lambda upload: min(_BUDGET, 1024 + len(upload.content))
)


def uploader(label: str, types: Sequence[str], width: int) -> None:
    """Choosing a file sets `?upload=` to its digest, which nobody can know without the file or the link."""

    def keep() -> None:
        digest = None
        if file := st.session_state["uploader"]:
            upload = Upload(file.name, file.getvalue())
            digest = hashlib.sha256(f"{upload.name}/".encode() + upload.content).hexdigest()[:24]
            with _lock:
                _kept[digest] = upload
        url.write(upload=digest)

    st.file_uploader(label, types, key="uploader", on_change=keep, width=width)


def find_upload(digest: str) -> Upload | None:
    """None once the server has restarted, or newer uploads have taken its room."""
    with _lock:
        return _kept.get(digest)

"""Between two passes or layers of a model, whoever runs it may let others go first, or give up by raising."""

import inspect
import threading
from collections.abc import Callable
from contextvars import ContextVar

between_passes: ContextVar[Callable[[], None]] = ContextVar("between_passes", default=lambda: None)
_locks_held = ContextVar("locks_held", default=0)
# These call our code under a lock of their own. On Python 3.11, a cached_property has one for all instances.
_LOCKING_MODULES = {"functools", "importlib._bootstrap"}


def pause() -> None:
    between_passes.get()()


class Lock:
    """A lock that `holds_a_lock` knows of. The linter allows no other kind."""

    def __init__(self) -> None:
        self._lock = threading.Lock()  # noqa: TID251

    def __enter__(self) -> None:
        self._lock.acquire()
        _locks_held.set(_locks_held.get() + 1)

    def __exit__(self, *_: object) -> None:
        _locks_held.set(_locks_held.get() - 1)
        self._lock.release()


def holds_a_lock() -> bool:
    """Then this thread must let nobody go first: they might wait for the lock, while it waits for them."""
    frame = inspect.currentframe()
    while frame and frame.f_globals.get("__name__") not in _LOCKING_MODULES:
        frame = frame.f_back
    return frame is not None or _locks_held.get() > 0

"""Between two passes or layers of a model, whoever runs it may let others go first, or give up by raising."""

from collections.abc import Callable
from contextvars import ContextVar

between_passes: ContextVar[Callable[[], None]] = ContextVar("between_passes", default=lambda: None)


def pause() -> None:
    between_passes.get()()

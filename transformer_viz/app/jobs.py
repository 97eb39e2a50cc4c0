"""All of the app's model work goes through here, so that visitors take turns and nobody waits in vain."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext

import streamlit as st
from streamlit.runtime.scriptrunner import get_script_run_ctx

from transformer_viz.app.turns import MAX_HEAVY, Job, LongJobs, NoRoom, Turns
from transformer_viz.core.errors import InputError
from transformer_viz.core.language import tr
from transformer_viz.core.pauses import between_passes, holds_a_lock, pause

turns, long_jobs = Turns(), LongJobs()


class _Run(threading.local):
    """Streamlit gives each run of a page a thread."""

    job: Job | None = None
    in_turn = False


_run = _Run()


@contextmanager
def turn(long: bool = False) -> Iterator[None]:
    """For model work of up to a few seconds. At each pause it lets lighter work go first, and it ends if
    its visitor has moved on. Heavy work on a server that is full of it raises an `InputError`.
    """
    if _run.in_turn:
        yield
        return
    start = time.thread_time()
    job = _run.job = _run.job or Job(stop_if_stale, lambda: time.thread_time() - start)
    job.long = long
    token, _run.in_turn = between_passes.set(lambda: turns.pause(job)), True
    try:
        with turns.taken(job):
            yield
    except NoRoom:
        full = tr(
            "The server is busy: {count} heavy jobs are running already. "
            "Try again in a minute, or with a shorter text.",
            count=MAX_HEAVY,
        )
        raise InputError(full) from None
    finally:
        between_passes.reset(token)
        _run.in_turn = False


def must_not_wait() -> bool:
    """Whether others may be waiting for this thread, which therefore must not wait for them."""
    return _run.in_turn or holds_a_lock()


@contextmanager
def long_job(label: str) -> Iterator[Callable[[int, int], None]]:
    """For longer work. Gives `progress(done, total)`, which moves a bar that is gone afterwards.

    The bar first shows the job's place in the queue. A full queue raises an `InputError`.
    """
    bar, shown = st.empty(), None

    def show(percent: int, text: str) -> None:
        nonlocal shown
        if shown != (shown := (percent, text)):
            bar.progress(percent, text)

    def show_place(place: int) -> None:
        stop_if_stale()
        show(0, tr("Other long jobs are running. You are number {place} in the queue.", place=place))

    def progress(done: int, total: int) -> None:
        show(min(100, int(100 * done / max(total, 1))), label)
        pause()

    try:
        with nullcontext() if must_not_wait() else long_jobs.admitted(show_place):
            show(0, label)
            with turn(long=True):
                yield progress
    finally:
        bar.empty()


def stop_if_stale() -> None:
    """Raises if the visitor has left or asked for something else. Reading the session state checks that."""
    if context := get_script_run_ctx(suppress_warning=True):
        _ = "anything" in context.session_state

"""Who runs a model next. One job runs at a time: threads that share Python's lock only slow each other."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from transformer_viz.core.errors import InputError
from transformer_viz.core.language import tr

SLICE = 0.2  # seconds; a short sentence needs one
MOST_DEFERENCE = 2.0  # seconds
MAX_SET_ASIDE = 24  # half-done jobs, each of which keeps its tensors; about one server's share of a class
MAX_LONG_RUNNING = 2
MAX_LONG_WAITING = 16
POLL = 0.25  # seconds between a waiting thread's checks that it is still wanted


@dataclass(eq=False)
class Job:
    check: Callable[[], None]  # raises once nobody wants the result
    served: float = 0.0  # seconds at the model, with those of its page's earlier jobs
    long: bool = False
    due: float = 0.0
    slice_ends: float = 0.0  # a value of `served`
    set_aside: bool = False
    called: threading.Event = field(default_factory=threading.Event)


class Turns:
    """The job due soonest runs. Each slice is due as far in the future as its job has been served so far.

    So a newcomer interrupts heavy work at its next pause, short jobs run whole and in order, and since
    that deference is capped, nothing waits for ever.
    """

    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self.waiting: list[Job] = []
        self._clock, self._lock = clock, threading.Lock()
        self._running: Job | None = None
        self._charged_until = 0.0

    @contextmanager
    def taken(self, job: Job) -> Iterator[None]:
        try:
            with self._lock:
                self._next_slice(job)
                self.waiting.append(job)
                if self._running is None:
                    self._call_next()
            self._wait(job)
            yield
        finally:
            with self._lock:
                if job is self._running:
                    self._charge(job)
                    self._call_next()
                else:
                    self.waiting.remove(job)

    def pause(self, job: Job) -> None:
        """The running job lets those that are due sooner go first."""
        with self._lock:
            self._charge(job)
            if job.served >= job.slice_ends:
                self._next_slice(job)
            room = job.long or sum(other.set_aside for other in self.waiting) < MAX_SET_ASIDE
            if room and any(other.due < job.due for other in self.waiting):
                job.set_aside = not job.long  # the long ones have a bound of their own
                job.called.clear()
                self.waiting.append(job)
                self._call_next()
        self._wait(job)

    def _next_slice(self, job: Job) -> None:
        job.due = self._clock() + (MOST_DEFERENCE if job.long else min(job.served, MOST_DEFERENCE))
        job.slice_ends = job.served + SLICE

    def _charge(self, job: Job) -> None:
        now = self._clock()
        job.served += now - self._charged_until
        self._charged_until = now

    def _call_next(self) -> None:
        self._running = min(self.waiting, key=lambda job: job.due, default=None)
        if self._running:
            self.waiting.remove(self._running)
            self._charged_until = self._clock()
            self._running.called.set()

    def _wait(self, job: Job) -> None:
        while not job.called.wait(POLL):
            job.check()
        job.check()


class LongJobs:
    """First come, first served. A job allocates nothing until it is let in."""

    def __init__(self) -> None:
        self.tickets: list[object] = []  # the running ones first
        self._lock = threading.Lock()

    @contextmanager
    def admitted(self, on_wait: Callable[[int], None]) -> Iterator[None]:
        """Until then, `on_wait` is called again and again with the job's place, from 1. It may raise."""
        ticket = object()
        with self._lock:
            if len(self.tickets) >= MAX_LONG_RUNNING + MAX_LONG_WAITING:
                full = tr(
                    "The server is busy: {count} long jobs are waiting already. Try again in a few minutes.",
                    count=MAX_LONG_WAITING,
                )
                raise InputError(full)
            self.tickets.append(ticket)
        try:
            while (place := self.tickets.index(ticket) + 1 - MAX_LONG_RUNNING) > 0:
                on_wait(place)
                time.sleep(POLL)
            yield
        finally:
            self.tickets.remove(ticket)

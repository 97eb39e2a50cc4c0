"""Who runs a model next. One job runs at a time: threads that share Python's lock only slow each other."""

import itertools
import math
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from transformer_viz.core.errors import InputError
from transformer_viz.core.language import tr
from transformer_viz.core.pauses import Lock, holds_a_lock

LIGHT = 0.2  # seconds at the model; a short sentence needs fewer
GRACE = 1.0  # seconds that a job gets with no room for a heavy one: a slow machine stretches a short one
LONG = 2.0  # seconds that a long job counts as having had from its start
OLDEST_SHARE = 0.1  # of each second
MAX_HEAVY = 24  # half-done jobs, each of which keeps its tensors; about one server's share of a class
MAX_LONG_RUNNING = 2
MAX_LONG_WAITING = 16
STUCK = 3.0  # seconds without a pause, after which a job no longer keeps the others waiting
POLL = 0.25  # seconds between a waiting thread's checks that it is still wanted

_arrivals = itertools.count()


class NoRoom(BaseException):
    """A job turned out heavy, and too many are. Like a cancellation, it passes a computation's handlers."""


@dataclass(eq=False)
class Job:
    """The model work of one run of a page. It may take several turns."""

    check: Callable[[], None]  # raises once nobody wants the result
    computed: Callable[[], float] = lambda: math.inf  # its thread's CPU seconds, which others cannot stretch
    served: float = 0.0  # seconds at the model
    long: bool = False
    heavy: bool = False
    arrival: int = field(default_factory=_arrivals.__next__)
    called: threading.Event = field(default_factory=threading.Event)

    @property
    def rank(self) -> tuple[int, int]:
        """Lowest first. It moves down a class each time that its seconds double."""
        served = max(self.served, LONG if self.long else 0)
        if self.heavy or self.long:
            return 2 + int(math.log2(served / LIGHT)), self.arrival
        return int(served >= LIGHT), self.arrival  # with no room among the heavy, it ends or is refused soon


class Turns:
    """The job that has had least runs, and among those of a class the first to come.

    So a newcomer interrupts heavy work at its next pause, however much of it there is. For a part of each
    second the oldest job runs instead, so that nothing waits for ever.
    """

    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self.waiting: list[Job] = []
        self._clock, self._lock = clock, Lock()
        self._running: Job | None = None
        self._charged_until = 0.0

    @contextmanager
    def taken(self, job: Job) -> Iterator[None]:
        try:
            self.pause(job)
            yield
        finally:
            with self._lock:
                if job is self._running:
                    self._charge(job)
                    self._call_next()
                elif job in self.waiting:
                    self.waiting.remove(job)

    def pause(self, job: Job) -> None:
        """Returns when it is this job's turn: at once, if it holds a lock."""
        locked = holds_a_lock()
        with self._lock:
            if running := job is self._running:
                self._charge(job)
            if job.served >= LIGHT and not (job.heavy or job.long):
                job.heavy = sum(other.heavy for other in [*self.waiting, self._running or job]) < MAX_HEAVY
                if not job.heavy and job.served >= GRACE and job.computed() >= 2 * LIGHT:
                    raise NoRoom
            if locked or (running and self._first([job, *self.waiting]) is job):
                job.called.set()
            else:
                job.called.clear()
                self.waiting.append(job)
                if running or self._running is None:
                    self._call_next()
        while not job.called.wait(POLL):
            job.check()
            self._pass_by_if_stuck()
        job.check()

    def _pass_by_if_stuck(self) -> None:
        """It may await a library's lock, which a waiting job holds. It queues again at its next pause."""
        with self._lock:
            if self._running and self._clock() - self._charged_until > STUCK:
                self._charge(self._running)
                self._call_next()

    def _first(self, jobs: list[Job]) -> Job | None:
        by_age = self._clock() % 1 >= 1 - OLDEST_SHARE
        return min(jobs, key=lambda job: job.arrival if by_age else job.rank, default=None)

    def _charge(self, job: Job) -> None:
        now = self._clock()
        job.served += now - self._charged_until
        self._charged_until = now

    def _call_next(self) -> None:
        self._running = self._first(self.waiting)
        if self._running:
            self.waiting.remove(self._running)
            self._charged_until = self._clock()
            self._running.called.set()


class LongJobs:
    """First come, first served. A job allocates nothing until it is let in."""

    def __init__(self) -> None:
        self.tickets: list[object] = []  # the running ones first
        self._lock = Lock()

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

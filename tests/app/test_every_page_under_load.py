"""Every page gives way to other visitors. `benchmarks.every_page` sends a real crowd."""

import threading

import pytest

from tests.headless import run_page
from tests.waiting import eventually
from transformer_viz.app import jobs
from transformer_viz.app.router import COURSE
from transformer_viz.app.turns import LIGHT, Turns
from transformer_viz.core import probe
from transformer_viz.core.pauses import holds_a_lock, pause


@pytest.mark.parametrize("page", [name for part in COURSE.values() for name in part])
def test_a_newcomer_is_served_in_the_middle_of_each_computation(page, tiny, monkeypatch):
    """The clock stands still, so nobody is ever passed by as stuck."""
    monkeypatch.setattr(jobs, "turns", turns := Turns(clock=lambda: 0.0))
    faults, interrupted = [], set()
    take = turns.taken

    def taken(job):
        interrupted.discard(job)
        return take(job)

    def newcomer(results):
        with jobs.turn():
            results.append(tiny.score(["a dog"], ["ein Hund"]))

    def between_layers():
        job = jobs._run.job
        if threading.current_thread().name == "newcomer":
            return
        if not jobs._run.in_turn or holds_a_lock():
            faults.append("It runs a model " + ("under a lock" if holds_a_lock() else "out of turn"))
        elif job not in interrupted:
            interrupted.add(job)
            job.served, results = LIGHT, []
            threading.Thread(target=newcomer, args=[results], name="newcomer", daemon=True).start()
            assert eventually(lambda: turns.waiting)
            pause()
            faults.extend([] if results else ["The newcomer had to wait"])

    monkeypatch.setattr(turns, "taken", taken)
    monkeypatch.setattr(probe, "pause", between_layers)
    text = "a red dog saw the cat"  # no other test's, so that nothing is cached
    app = run_page(page, model=tiny.name, text=text, beam=1, text_b=text.replace("cat", "dog"))
    assert not app.error and set(faults) == set()
    assert interrupted or page not in ("translate", "circuits")

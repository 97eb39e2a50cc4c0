import sys
import threading
from contextlib import ExitStack, suppress
from functools import cached_property
from importlib import import_module

import pytest
from streamlit.testing.v1 import AppTest

import transformer_viz as tv
from tests.headless import run_page
from tests.waiting import eventually
from transformer_viz.app import cache, jobs
from transformer_viz.app import turns as limits
from transformer_viz.app.turns import Job, LongJobs, NoRoom, Turns
from transformer_viz.core.pauses import Lock, between_passes, pause


class MovedOn(Exception):
    pass


def move_on(*_):
    raise MovedOn


class Hall:
    """Visitors whose every step takes 1/16 s of a made-up clock, and is written down."""

    def __init__(self):
        self.now, self.log, self.threads, self.refused = 0.0, [], [], []
        self.turns = Turns(lambda: self.now)

    def work(self, name, steps, at_step=lambda step: None, check=lambda: None, **job):
        try:
            with suppress(MovedOn), self.turns.taken(job := Job(check, **job)):
                for step in range(steps):
                    self.turns.pause(job)
                    self.log.append(name)
                    self.now += 1 / 16
                    at_step(step)
        except NoRoom:
            self.refused.append(name)

    def arrives(self, *arguments, **keywords):
        """Called by the running job. Returns once the newcomer is waiting."""
        before = len(self.turns.waiting)
        self.threads.append(threading.Thread(target=self.work, args=arguments, kwargs=keywords, daemon=True))
        self.threads[-1].start()
        assert eventually(lambda: len(self.turns.waiting) > before)

    def story(self):
        for thread in self.threads:
            thread.join()
        return "".join(self.log)


@pytest.fixture
def hall(monkeypatch):
    monkeypatch.setattr(limits, "POLL", 0.01)
    return Hall()


def test_a_short_job_interrupts_a_heavy_one_at_its_next_pause(hall):
    hall.work("H", 12, lambda step: step == 8 and hall.arrives("s", 3))
    assert hall.story() == "H" * 9 + "sss" + "H" * 3


def test_short_jobs_run_whole_and_in_order(hall):
    hall.work("a", 3, lambda step: hall.arrives("bcd"[step], 3))
    assert hall.story() == "aaabbbcccddd"


def test_a_page_that_has_had_much_defers_from_its_next_jobs_first_step(hall):
    hall.work("H", 3, lambda step: step == 0 and hall.arrives("s", 2), served=5.0)
    assert hall.story() == "HssHH"


def test_an_endless_stream_of_short_jobs_starves_nobody(hall):
    def bring_another(step):
        if step == 0 and len(hall.threads) < 40:
            hall.arrives("s", 2, bring_another)

    hall.work("H", 6, bring_another, long=True)
    assert hall.story().count("s") == 80 and hall.story().endswith("s")


def crowd(hall, count, then):
    """Each heavy job brings the next once it has proved heavy. The last one calls `then`."""

    def steps_of(number):
        return lambda step: (
            step == 4 and (hall.arrives("H", 64, steps_of(number + 1)) if number < count else then())
        )

    hall.work("H", 64, steps_of(1))


def test_a_short_job_waits_for_none_of_a_crowd_of_heavy_ones(hall, monkeypatch):
    monkeypatch.setattr(limits, "OLDEST_SHARE", 0)
    crowd(hall, 20, lambda: hall.log.append("!") or hall.arrives("s", 3))
    assert "!sss" in hall.story()


def test_a_heavy_job_past_the_limit_is_refused_as_it_proves_heavy_and_a_short_one_is_served(hall):
    crowd(hall, limits.MAX_HEAVY, lambda: hall.arrives("x", 64) or hall.arrives("s", 8))
    story = hall.story()
    assert [story.count(name) for name in "Hxs"] == [limits.MAX_HEAVY * 64, 16, 8]
    assert hall.refused == ["x"]


def test_a_newcomer_does_not_wait_for_those_who_will_be_refused(hall):
    crowd(hall, limits.MAX_HEAVY, lambda: [hall.arrives(name, 64) for name in "xy"] and hall.arrives("s", 2))
    before = hall.story().partition("s")[0]
    assert before.count("x") + before.count("y") <= 8 and sorted(hall.refused) == ["x", "y"]


def test_a_short_job_that_others_slow_down_is_not_refused(hall):
    crowd(hall, limits.MAX_HEAVY, lambda: hall.arrives("s", 64, computed=lambda: 0.1))
    assert hall.story().count("s") == 64 and not hall.refused


def under_our_lock(work, _):
    with Lock():
        work()


def in_a_cached_property(work, _):
    return type("Pair", (), {"traces": cached_property(lambda self: work())})().traces


def in_an_import(work, folder):
    (folder / "at_import.py").write_text("import builtins; builtins.work()")
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(folder)
        patch.setattr("builtins.work", work, raising=False)
        import_module("at_import")
    del sys.modules["at_import"]


@pytest.mark.parametrize("holding", [under_our_lock, in_a_cached_property, in_an_import])
def test_a_job_is_not_set_aside_until_it_lets_go_of_its_lock(hall, holding, tmp_path):
    with hall.turns.taken(job := Job(lambda: None, served=5.0)):
        hall.arrives("s", 2)
        holding(lambda: hall.turns.pause(job) or hall.log.append("L"), tmp_path)
        hall.turns.pause(job)
        hall.log.append("H")
    assert hall.story() == "LssH"


def test_a_job_that_awaits_a_lock_unknown_to_us_loses_its_turn(hall):
    foreign = threading.Lock()  # noqa: TID251

    def await_it(step):
        hall.now += limits.STUCK
        with foreign:
            hall.log.append("!")

    with foreign:
        hall.work("H", 2, lambda step: step == 0 and hall.arrives("s", 1, await_it), served=5.0)
    assert hall.story() == "HsH!"


def test_a_job_does_not_await_a_result_from_one_that_is_set_aside(hall, monkeypatch):
    monkeypatch.setattr(jobs, "turns", hall.turns)

    def ask():
        with jobs.turn():
            hall.log.append(result())

    @cache.cached(megabytes=1)
    def result():
        with jobs.turn():
            if not hall.threads:
                hall.threads.append(threading.Thread(target=ask, daemon=True))
                hall.threads[0].start()
                assert eventually(lambda: hall.turns.waiting)
                hall.now += 1
                pause()
            return "r"

    assert result() + hall.story() == "rr"


def test_one_who_leaves_while_waiting_or_running_gives_up_their_place(hall):
    left = threading.Event()

    def check():
        if left.is_set():
            raise MovedOn

    def at_step(step):
        hall.arrives("w", 3, check=check)
        hall.arrives("s", 3)
        left.set()
        assert eventually(lambda: len(hall.turns.waiting) == 1)

    hall.work("r", 9, at_step, check)
    assert hall.story() == "rsss"


def test_long_jobs_learn_their_place_and_a_full_queue_refuses(hall):
    queue, places, ran = LongJobs(), {}, []

    def wait(number):
        with queue.admitted(lambda place: places.update({number: place})):
            ran.append(number)

    with ExitStack() as running:
        for _ in range(limits.MAX_LONG_RUNNING):
            running.enter_context(queue.admitted(move_on))
        with pytest.raises(MovedOn), queue.admitted(move_on):
            pass
        for number in range(1, limits.MAX_LONG_WAITING + 1):
            threading.Thread(target=wait, args=[number], daemon=True).start()
            assert eventually(lambda number=number: places.get(number)) == number
        with pytest.raises(tv.InputError, match="The server is busy"), queue.admitted(move_on):
            pass
        assert ran == []
    assert eventually(lambda: not queue.tickets)
    assert sorted(ran) == list(places)


def test_a_page_shows_the_refusal_and_otherwise_leaves_no_bar(monkeypatch):
    def page():
        import streamlit as st

        from transformer_viz.app import jobs
        from transformer_viz.app.frame import contained_errors

        with contained_errors(), jobs.long_job("Working") as progress, jobs.turn():
            progress(1, 2)
            st.text("worked")

    app = AppTest.from_function(page, default_timeout=90).run()
    assert [text.value for text in app.text] == ["worked"] and not app.get("progress")
    monkeypatch.setattr(jobs.long_jobs, "tickets", list(range(100)))
    assert "busy" in app.run().error[0].value and not app.text


def test_a_page_says_when_there_is_no_room_for_heavy_work(monkeypatch):
    monkeypatch.setattr(limits, "LIGHT", 0)
    monkeypatch.setattr(limits, "GRACE", 0)
    monkeypatch.setattr(limits, "MAX_HEAVY", 0)
    assert "The server is busy" in run_page("translate", text="Nobody asked for this.").error[0].value


@pytest.mark.parametrize("family", ["ours", "gpt2"])
def test_a_pass_can_be_given_up_between_its_layers(tiny, tiny_of, family):
    model, reached = tiny if family == "ours" else tiny_of(family), []
    hook = tv.Hook("*.feed_forward.output", lambda value, site: reached.append(site) or value)
    token = between_passes.set(lambda: reached and move_on())
    try:
        for run in (model.predict, lambda text, edits: model.trace(text, "die Katze", edits=edits)):
            reached.clear()
            with pytest.raises(MovedOn):
                run("the cat saw a dog", edits=[hook])
            assert len(reached) == 1
    finally:
        between_passes.reset(token)


def test_one_who_awaits_anothers_result_may_move_on(monkeypatch):
    started, finish = threading.Event(), threading.Event()
    slow = cache.cached(megabytes=1)(lambda: started.set() or finish.wait())
    threading.Thread(target=slow, daemon=True).start()
    started.wait()
    with monkeypatch.context() as patch, pytest.raises(MovedOn):
        patch.setattr(cache, "stop_if_stale", move_on)
        slow()
    finish.set()
    assert slow() is True

import threading
from contextlib import ExitStack, suppress

import pytest
from streamlit.testing.v1 import AppTest

import transformer_viz as tv
from tests.waiting import eventually
from transformer_viz.app import cache, jobs
from transformer_viz.app import turns as limits
from transformer_viz.app.turns import Job, LongJobs, Turns
from transformer_viz.core.pauses import between_passes


class MovedOn(Exception):
    pass


def move_on(*_):
    raise MovedOn


class Hall:
    """Visitors whose every step takes 1/16 s of a made-up clock, and is written down."""

    def __init__(self):
        self.now, self.log, self.threads = 0.0, [], []
        self.turns = Turns(lambda: self.now)

    def work(self, name, steps, at_step=lambda step: None, check=lambda: None, **job):
        with suppress(MovedOn), self.turns.taken(job := Job(check, **job)):
            for step in range(steps):
                self.turns.pause(job)
                self.log.append(name)
                self.now += 1 / 16
                at_step(step)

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


def test_only_so_many_jobs_lie_half_done(hall):
    begun, most = set(), []

    def steps_of(number):
        def at_step(step):
            begun.add(number)
            most.append(len(begun))
            if step == 0 and number < limits.MAX_SET_ASIDE + 4:
                hall.arrives("H", 64, steps_of(number + 1))
            if step == 63:
                begun.remove(number)

        return at_step

    hall.work("H", 64, steps_of(0))
    assert len(hall.story()) == (limits.MAX_SET_ASIDE + 5) * 64
    assert max(most) == limits.MAX_SET_ASIDE + 1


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

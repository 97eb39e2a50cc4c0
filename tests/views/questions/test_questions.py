import numpy as np
import pytest
import sacrebleu
import torch

import transformer_viz as tv
from tests.headless import run_page
from transformer_viz.core.language import speaking
from transformer_viz.views.questions.answers import ANSWERS
from transformer_viz.views.questions.evidence import blanking_effect, unlike_heads
from transformer_viz.views.scaling.scores import typical_row

TEXT = "the cat saw the dog"
OF_THE_MODEL = ("norm", "embedding", "heads", "mask", "smoothing")


def test_the_mask_keeps_a_blanked_token_from_those_before_it_and_from_no_others(tiny):
    trace = tiny.trace(TEXT, "die Katze sah den Hund")
    masked, unmasked = (blanking_effect(tiny, trace, stack) for stack in ("decoder", "encoder"))
    assert (masked["change"] > 0).tolist() == masked["blanked"].cummax().tolist()
    assert not masked["blanked"].iloc[0]
    assert (unmasked["change"] > 0).all()


def test_unlike_heads_come_from_the_layer_that_has_some_and_are_not_copies():
    eye = torch.eye(4)
    varied = torch.stack([eye, eye, eye.roll(1, 0), eye, eye.roll(2, 0)])
    layer, heads = unlike_heads(torch.stack([eye.expand(5, 4, 4), varied]))
    assert layer == 1 and {2, 4} < set(heads)
    assert unlike_heads(torch.ones(1, 2, 1, 1)) == (0, [0, 1])


def test_the_three_softmaxes_are_of_the_same_scores():
    logs = np.log(typical_row().pivot(index="key", columns="divisor", values="weight"))
    centred = logs - logs.mean()
    assert centred["nothing"].tolist() == pytest.approx((8 * centred["√d_k"]).tolist(), abs=1e-3)
    assert centred["nothing"].tolist() == pytest.approx((64 * centred["d_k"]).tolist(), abs=1e-3)


@pytest.mark.parametrize("question", ANSWERS)
def test_a_picture_is_worded_in_the_readers_language(question):
    with speaking("zh"):
        chinese = tv.figures.idea(question)
    assert chinese.layout != tv.figures.idea(question).layout


def test_the_picture_of_bleu_counts_as_sacrebleu_does():
    score = sacrebleu.sentence_bleu("the cat sat on a mat", ["the cat sat on the mat"])
    drawn = [note.text for note in tv.figures.idea("results").layout.annotations if note.text[3:4].isdigit()]
    assert drawn == [
        f"<b>{shared}/{runs}</b>" for shared, runs in zip(score.counts, score.totals, strict=True)
    ]


@pytest.mark.parametrize("question", ANSWERS)
def test_each_question_has_its_answer_a_picture_evidence_and_a_link(tiny_folder, question):
    app = run_page("questions", question=question, model=tiny_folder, text="cat", edits="cross.1.1,x2.0")
    assert app.subheader[0].value == ANSWERS[question].in_short
    assert len(app.get("plotly_chart")) > 1 and app.main.get("page_link")
    assert bool(app.selectbox) == (question in OF_THE_MODEL)  # the list of models
    assert not app.error and not app.info


@pytest.mark.parametrize(("family", "head"), [("llama", True), ("bert", False)])
@pytest.mark.parametrize("question", OF_THE_MODEL)
def test_the_evidence_runs_on_a_single_stack(tiny_of, family, head, question):
    app = run_page("questions", question=question, model=tiny_of(family, head).name, text=TEXT)
    assert len(app.get("plotly_chart")) > 1 and not app.error

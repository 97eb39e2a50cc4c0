"""The exercises, their notebook, and Find the bug."""

import ast

import nbformat
import pytest

from tests.headless import run_page
from transformer_viz.analysis.checks import PARTS
from transformer_viz.core.language import speaking
from transformer_viz.views.build.bugs import BUGS, CASES
from transformer_viz.views.build.exercises import EXERCISES, report_on
from transformer_viz.views.build.notebook import notebook
from transformer_viz.views.build.runs import HEALTHY, LOG_EVERY, LOGS, TRIED, WORDS, shipped_runs, untrained


def code_of(text):
    document = nbformat.reads(text, as_version=4)
    nbformat.validate(document)
    return [cell.source for cell in document.cells if cell.cell_type == "code"]


def run_cells(cells, names):
    """As a kernel does: gives the value of each cell that ends in an expression."""
    for cell in cells:
        tree = ast.parse(cell)
        last = tree.body.pop() if isinstance(tree.body[-1], ast.Expr) else None
        exec(compile(tree, "cell", "exec"), names)
        if last and (value := eval(ast.unparse(last), names)) is not None:
            yield value


def test_the_solved_notebook_passes_its_checks_and_learns_to_reverse():
    names = {}
    *reports, maps = run_cells(code_of(notebook(solved=True)), names)
    assert [(report.part, report.passed) for report in reports] == [(part, True) for part in PARTS]
    assert names["right"] >= 160
    assert maps.view("cross").keys.labels[0] == "▁p" and "type=radio" in maps._repr_html_()


def test_the_blank_notebook_runs_up_to_training_and_gives_nothing_away():
    with speaking("zh"):
        text = notebook(app="http://127.0.0.1:1")
    reports = list(run_cells(code_of(text)[:-3], {}))
    assert [[each.name for each in report.mistakes] for report in reports] == [["unwritten"]] * len(PARTS)
    assert "还没有写" in repr(reports[0]) and "http://127.0.0.1:1/walkthrough?step=mask&lang=zh" in text
    assert not any(
        answer in "".join(code_of(text)) for answer in ("softmax", "tril", "sqrt", "-1.5", "sin()")
    )


SLIPS = ["scale-d-model", "sees-next", "exponent-doubled", "padding", "warmup-power", "padding-counted"]


@pytest.mark.parametrize(("part", "mistake"), list(zip(EXERCISES, SLIPS, strict=True)))
def test_each_exercise_shows_its_result_and_a_slip_that_is_caught(part, mistake):
    assert [each.name for each in report_on(part, "en", EXERCISES[part].slip).mistakes] == [mistake]
    app = run_page("build", exercise=part)
    assert len(app.get("plotly_chart")) == 1 and app.latex and "NotImplementedError" in app.code[0].value
    assert not (app.text_input or app.text_area or app.get("file_uploader"))  # no way to send code


def test_a_wrong_guess_is_ruled_out_and_the_right_one_explained():
    app = run_page("build", tab="bugs", case=3)
    assert len(app.get("plotly_chart")) == 3 and not (app.success or app.warning or app.code)
    app.radio[0].set_value("no-mask").run()
    assert app.warning and not (app.success or app.code)
    app.radio[0].set_value("padding").run()
    assert app.success and app.code[0].value.startswith("- source_mask = None\n+ source_mask = (source")
    app.button[0].click().run()
    assert app.radio[0].value is None and not app.success and app.button_group(key="url-case").value == 4


@pytest.mark.parametrize("name", [HEALTHY, *BUGS])
def test_a_shipped_log_comes_from_todays_code(name):
    names, model = untrained(BUGS[name].slip if name in BUGS else None)
    losses, smoothing = [], names["smoothing"]

    def first_steps(*arguments):
        if len(losses) == LOG_EVERY:
            raise InterruptedError
        losses.append(smoothing(*arguments))
        return losses[-1]

    names["smoothing"] = first_steps
    with pytest.raises(InterruptedError):
        names["train"](model)
    assert sum(losses).item() / LOG_EVERY == pytest.approx(shipped_runs()[name].losses[0], abs=0.002)


def test_each_run_shows_the_signs_that_the_page_gives_it():
    runs = shipped_runs()
    healthy, right = runs[HEALTHY], [word[::-1] for word in WORDS]
    assert sorted(CASES) == sorted(BUGS) and LOGS.stat().st_size < 400_000
    assert healthy.alone == healthy.batched == right and healthy.right_alone > 0.95 * TRIED

    assert runs["unshifted"].losses[15] < healthy.losses[-1] + 0.05
    assert set(runs["unshifted"].alone) == {"<s>" * 12}

    assert runs["no-residuals"].losses[-1] > 3 * healthy.losses[-1]
    assert runs["no-residuals"].stack("cross").weights[-1].std(-2).max() < 0.05

    assert runs["no-mask"].losses[-1] < healthy.losses[-1] + 0.1 and runs["no-mask"].right_alone < TRIED / 4
    assert runs["no-mask"].stack("decoder").weights.triu(1).sum(-1).mean() > 0.25
    assert not healthy.stack("decoder").weights.triu(1).any()

    assert len(set(runs["no-source"].alone)) == 1

    assert runs["padding"].right_alone < runs["padding"].right_batched / 2
    assert runs["padding"].stack("encoder").weights[..., -3:].sum(-1).mean() > 0.1

    shuffled = runs["no-positions"]
    assert all(set(answer) <= set(word) for word, answer in zip(WORDS, shuffled.alone, strict=True))
    assert shuffled.right_alone < TRIED / 10

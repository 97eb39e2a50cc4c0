"""The exercises as one Jupyter notebook, which ends with the student's own parts in training."""

import json
from collections.abc import Iterator
from typing import Any

from transformer_viz.core.language import current_language, tr
from transformer_viz.views.build.exercises import EXERCISES, call_of, heading, shapes_table
from transformer_viz.views.build.source import definitions, preamble

_TRAINING = """\
torch.manual_seed(0)
random.seed(0)
model = Transformer()
losses = train(model)

words = [random_word() for _ in range(200)]
right = sum(answer == word[::-1] for word, answer in zip(words, reverse(model, words)))
print(f"loss {losses[0]:.2f} → {losses[-1]:.2f}, {right} / {len(words)} ✓")
print("problems →", *reverse(model, ["problems"]))"""
_WATCHING = """\
maps = tv.watch(model, encode(["problems"]), encode(["smelborp"], start=True)[:, :-1])
maps.with_tokens([*"problems", "</s>"], ["<s>", *"smelborp"])"""


def notebook(solved: bool = False, app: str = "") -> str:
    """In the reader's language. `app` is the address of the app, for links to its views."""
    kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
    cells = [_cell(number, *cell) for number, cell in enumerate(_cells(solved, app))]
    document = {"cells": cells, "metadata": {"kernelspec": kernel}, "nbformat": 4, "nbformat_minor": 5}
    return json.dumps(document, ensure_ascii=False, indent=1)


def _cells(solved: bool, app: str) -> Iterator[tuple[str, str]]:
    language = current_language()
    introduction = tr(
        "Write each part in place of `raise NotImplementedError`, and run the check below it. At the end "
        "your parts learn to reverse words. Run it in a Python that has transformer-viz installed."
    )
    yield "markdown", "# " + tr("Build the Transformer yourself") + f"\n\n{introduction}"
    yield "code", preamble().replace("\n\nLETTERS", "\n\nimport transformer_viz as tv\n\nLETTERS")
    for part, exercise in EXERCISES.items():
        equations = [f"$${equation}$$" for equation in exercise.equations]
        said = [f"## {heading(part)}", tr(exercise.task), *equations, shapes_table(exercise)]
        if app:
            query = "&".join(
                f"{name}={value}" for name, value in {**exercise.parameters, "lang": language}.items()
            )
            said.append("[" + tr(exercise.link) + f"]({app}/{exercise.page}?{query})")
        yield "markdown", "\n\n".join(said)
        yield "code", definitions(exercise.names, blank=not solved)
        yield "code", call_of(part, language)

    training = tr(
        "The task is `reverse`: read 3 to 10 letters, and write them backwards. The decoder reads the target "
        "shifted right, and predicts each next token. Training takes under a minute on one core."
    )
    yield "markdown", "## " + tr("Train your model") + f"\n\n{training}"
    yield "code", definitions(("random_word", "encode", "train", "reverse"))
    yield "code", _TRAINING
    yield "markdown", tr("Now look inside it. Which cross-attention head reads the word from its end?")
    yield "code", _WATCHING


def _cell(number: int, kind: str, source: str) -> dict[str, Any]:
    cell = {"id": f"cell-{number}", "cell_type": kind, "metadata": {}, "source": source}
    return cell | ({"execution_count": None, "outputs": []} if kind == "code" else {})

"""The exercises, in the paper's order. Each is named after the part that `tv.check` judges."""

from functools import cache
from typing import NamedTuple

from transformer_viz.core.language import marked, tr
from transformer_viz.views.build.report import Report, check
from transformer_viz.views.build.source import Slip, run_solution


class Exercise(NamedTuple):
    title: str
    section: str
    task: str
    equations: tuple[str, ...]
    shapes: dict[str, str]
    names: tuple[str, ...]  # in the solution
    slip: Slip  # a common one
    link: str
    page: str
    parameters: dict[str, str]


RESULT = marked("result")
EXERCISES = {
    "attention": Exercise(
        marked("Scaled dot-product attention"),
        "3.2.1",
        marked(
            "Score every query against every key, turn each query's scores into weights, and mix the values. "
            "A key that the mask hides must get no weight."
        ),
        (r"\mathrm{Attention}(Q, K, V) = \mathrm{softmax}\left(\frac{QK^\top}{\sqrt{d_k}}\right) V",),
        {
            "q": "[batch, head, query, d_k]",
            "k": "[batch, head, key, d_k]",
            "v": "[batch, head, key, d_v]",
            "mask": "[batch, 1, query, key]",
            RESULT: "[batch, head, query, d_v]",
        },
        ("attention",),
        Slip("math.sqrt(q.size(-1))", "math.sqrt(q.size(1) * q.size(-1))"),
        marked("See each step on a real sentence"),
        "walkthrough",
        {"step": "scores"},
    ),
    "causal_mask": Exercise(
        marked("The causal mask"),
        "3.2.3",
        marked(
            "In the decoder, position i may see itself and the positions before it, and none after. "
            "Spell the mask as your attention reads it."
        ),
        (r"\mathrm{seen}(i, j) \iff j \le i",),
        {RESULT: "[length, length]"},
        ("causal_mask",),
        Slip(".tril()", ".tril(1)"),
        marked("See the mask at work"),
        "walkthrough",
        {"step": "mask"},
    ),
    "positions": Exercise(
        marked("Positional encoding"),
        "3.5",
        marked(
            "Give each position a vector of sines and cosines. Each pair of dimensions shares one "
            "wavelength, and the wavelengths grow from 2π towards 10000 · 2π."
        ),
        (
            r"PE_{(pos,\,2i)} = \sin\left(pos / 10000^{2i/d_\text{model}}\right)",
            r"PE_{(pos,\,2i+1)} = \cos\left(pos / 10000^{2i/d_\text{model}}\right)",
        ),
        {RESULT: "[length, d_model]"},
        ("positions",),
        Slip("(two_i / d_model)", "(2 * two_i / d_model)"),
        marked("See the waves"),
        "positions",
        {},
    ),
    "model": Exercise(
        marked("The whole model"),
        "3",
        marked(
            "The weights are made for you; write what flows through them, with your own attention, mask and "
            "positions. Hide the source's padding. One matrix embeds both sentences and gives the logits."
        ),
        (
            r"\mathrm{head}_i = \mathrm{Attention}(QW_i^Q, KW_i^K, VW_i^V)",
            r"\mathrm{Concat}(\mathrm{head}_1, \dots, \mathrm{head}_h)\,W^O",
            r"\mathrm{LayerNorm}(x + \mathrm{Sublayer}(x))",
            r"\mathrm{embed}(t) = \sqrt{d_\text{model}}\,E_t + PE",
        ),
        {
            "source": "[batch, source]",
            "target": "[batch, target]",
            "x, y, memory": "[batch, position, d_model]",
            RESULT: "[batch, target, V]",
        },
        ("MultiHeadAttention", "AddAndNorm", "EncoderLayer", "DecoderLayer", "Transformer"),
        Slip("self.cross(y, memory, source_mask)", "self.cross(y, memory, None)"),
        marked("See each block with its tensors"),
        "architecture",
        {},
    ),
    "schedule": Exercise(
        marked("The learning rate"),
        "5.3",
        marked(
            "The rate rises in a straight line for the first `warmup` steps, then falls. Steps count from 1."
        ),
        (
            r"d_\text{model}^{-0.5} \cdot "
            r"\min\left(\mathit{step}^{-0.5},\ \mathit{step} \cdot \mathit{warmup}^{-1.5}\right)",
        ),
        {"step, d_model, warmup": "int", RESULT: "float"},
        ("schedule",),
        Slip("warmup**-1.5", "warmup**-0.5"),
        marked("See why it warms up"),
        "schedule",
        {},
    ),
    "smoothing": Exercise(
        marked("Label smoothing"),
        "5.4",
        marked(
            "Take the cross-entropy against a softened target: the right token keeps 1 − ε, and the "
            "vocabulary shares ε. Average it over the positions that are not padding."
        ),
        (r"q_j = (1 - \epsilon)\,[j = \mathit{target}] + \epsilon / V", r"L = -\sum_j q_j \log p_j"),
        {"logits": "[batch, position, V]", "targets": "[batch, position]", RESULT: "[]"},
        ("smoothing",),
        Slip("losses[targets != pad_id]", "losses"),
        marked("See what smoothing does"),
        "questions",
        {"question": "smoothing"},
    ),
}


def heading(part: str) -> str:
    return f"§{EXERCISES[part].section} " + tr(EXERCISES[part].title)


def shapes_table(exercise: Exercise) -> str:
    """In Markdown."""
    rows = [("", tr("Shape")), ("---", "---")]
    rows += [
        (tr(name) if name == RESULT else f"`{name}`", f"`{shape}`") for name, shape in exercise.shapes.items()
    ]
    return "\n".join(f"| {name} | {shape} |" for name, shape in rows)


def call_of(part: str, language: str) -> str:
    """How the notebook checks a part."""
    subject = "Transformer(), vocab_size=len(LETTERS), pad_id=PAD" if part == "model" else part
    return f'tv.check("{part}", {subject}' + (")" if language == "en" else f', language="{language}")')


@cache
def report_on(part: str, language: str, slip: Slip | None = None) -> Report:
    """The check of our own solution, with `slip` made in it."""
    names = run_solution(slip)
    if part == "model":
        options = {"vocab_size": len(names["LETTERS"]), "pad_id": names["PAD"]}
        return check(part, names["Transformer"](), language=language, **options)
    return check(part, names[part], language=language)

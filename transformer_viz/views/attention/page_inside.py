"""Inside a head: one query's real numbers, step by step through Equation 1."""

from dataclasses import replace

import streamlit as st
import torch

from transformer_viz.app import widgets
from transformer_viz.app.downloads import show_figure
from transformer_viz.app.frame import look_at
from transformer_viz.app.markdown import literal
from transformer_viz.app.view import View
from transformer_viz.core.language import marked, tr, tr_labels
from transformer_viz.core.spec import ModelSpec
from transformer_viz.core.trace import Rows, Trace
from transformer_viz.core.wording import decimal
from transformer_viz.views.attention.head_steps import HeadSteps, head_steps
from transformer_viz.views.attention.head_steps_chart import Step, steps_figure
from transformer_viz.views.attention.page_focus import Focus, pick_head, pick_kind, read_focus, read_rows
from transformer_viz.views.attention.what_if import what_ifs
from transformer_viz.views.shared.blocks import own_root, scores_formula
from transformer_viz.views.shared.map_charts import axis_labels
from transformer_viz.views.shared.maps import attention_map

_STEPS: dict[Step, str] = {
    "query": marked("Query"),
    "keys": marked("Keys"),
    "rotate": marked("Rotate"),
    "products": marked("q · k"),
    "scale": marked("Scale"),
    "bias": marked("Bias"),
    "mask": marked("Mask"),
    "softmax": marked("Softmax"),
    "values": marked("Values"),
    "output": marked("Output"),
}
_QUERIES = {
    "read": marked("Query {at}: reading “{token}”"),
    "predicted": marked("Query {at}: predicting “{token}”"),
}
_KEYS = {
    "encoder": marked(
        "A key says what a token offers: its vector times $W^K$. Every token of the sentence has one."
    ),
    "decoder": marked(
        "A key says what a token offers: its vector times $W^K$. Every token that the decoder reads has one."
    ),
    "cross": marked("A key says what a source token offers: the encoder's output for it, times $W^K$."),
}


def show_inside(view: View) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        kind = pick_kind(view)
        focus = pick_head(read_focus(view, kind), mean=False)
        query, name = _pick_query(focus)
        real = head_steps(view.model, view.trace(), kind, focus.layer, focus.head or 0, query)
        # The steps hold the app's other edits, and a head that is off shows the output that it loses.
        real = replace(real, edited={}, factor=view.trace().score_factor)
        changes = what_ifs(real)
        labels = {"none": tr("As the model has it")} | {
            name: tr(each.label) for name, each in changes.items()
        }
        chosen = widgets.select(
            tr("What if"), "whatif", labels, resets=("step",), label_visibility="collapsed", width=240
        )
        change = changes.get(chosen)
    with st.container(horizontal=True, vertical_alignment="center"):
        step = _pick_step(real, change.step if change else None)
        products = r"R_m q\,(R_n K)^\top" if real.angles is not None else r"qK^\top"
        st.markdown(rf"$\operatorname{{softmax}}({scores_formula(kind, view.model.info, products, 'b')})\,V$")

    if change:
        shown = change.apply(real)
        look_at(change.outcome(real, shown), tr("Orange marks show the weights before the change."))
        figure = steps_figure(shown, change.step, before=real)
    else:
        shown = real
        look_at(_explain(step, real, view.trace()), _details(step, real, view.model.info))
        figure = steps_figure(real, step)
    show_figure(
        figure,
        "inside-a-head",
        shown.frame,
        title=tr("Inside a head · {query}", query=name),
        options=[tr(change.label)] if change else [],
    )
    if focus.is_off:
        st.caption(tr("This head is switched off: the model replaces this output with zeros."))


def _pick_query(focus: Focus) -> tuple[int, str]:
    """The query's position, and what it is called."""
    trace = focus.view.trace()
    queries = attention_map(trace, focus.kind, rows=read_rows(focus.kind)).queries
    tokens, wording = axis_labels(queries), _QUERIES.get(queries.role, marked("Query {at}: “{token}”"))
    labels = {at: tr(wording, at=at, token=token) for at, token in enumerate(tokens)}
    rows = () if focus.view.task.translates else trace.target_rows  # a single stack opens on its output
    asked = sorted(rows, key=lambda row: queries.special[row])
    query = widgets.select(
        tr("Query"),
        "query",
        labels,
        next(iter(asked), len(tokens) // 2),
        label_visibility="collapsed",
        width=250,
    )
    return query, labels[query]


def _pick_step(steps: HeadSteps, default: Step | None) -> Step:
    absent = {"rotate": steps.angles is None, "bias": steps.bias is None}
    present = [(step, label) for step, label in tr_labels(_STEPS).items() if not absent.get(step)]
    labels = {step: f"{number} {label}" for number, (step, label) in enumerate(present, start=1)}
    return widgets.segmented(
        tr("Step"), "step", labels, default, resets=("whatif",), label_visibility="collapsed"
    )


def _explain(step: Step, steps: HeadSteps, trace: Trace) -> str:
    keys = [literal(label) for label in axis_labels(steps.key_axis)]
    closest, top = int(steps.products.argmax()), int(steps.weights.argmax())
    shared = {"first": steps.sharing[0], "last": steps.sharing[-1]}
    match step:
        case "query":
            return _explain_query(steps, trace)
        case "keys" if len(steps.sharing) > 1:
            return tr(
                "A key says what a token offers: its vector times $W^K$. "
                "Heads {first} to {last} share these keys, and differ only in their queries.",
                **shared,
            )
        case "keys":
            return tr(_KEYS[steps.kind])
        case "rotate":
            return tr(
                "Positions enter here: the query and each key are turned, further the later they stand. "
                "So q · k depends on how far apart they are."
            )
        case "products":
            return tr(
                "The query is multiplied with each key. “{key}” matches best, with {product}.",
                key=keys[closest],
                product=decimal(float(steps.products[closest])),
            )
        case "scale":
            return _explain_scale(steps)
        case "bias":
            assert steps.bias is not None
            return tr(
                "Positions enter here: the head adds a learned number for each key's distance from the "
                "query. It favours the place of “{key}”.",
                key=keys[int(steps.bias.masked_fill(~steps.visible, -torch.inf).argmax())],
            )
        case "mask" if (cut := trace.visible(steps.kind)[steps.query] & ~steps.visible).any():
            return tr(
                "Your edit cuts the edge to “{key}”: it gets −∞, as a masked token does.",
                key=keys[int(cut.int().argmax())],
            )
        case "mask" if steps.kind == "decoder":
            return tr(
                "Later tokens get −∞, so the decoder cannot see its future: {masked} of {keys} here.",
                masked=int((~steps.visible).sum()),
                keys=len(keys),
            )
        case "mask":
            return tr("Nothing is masked: only a decoder's self-attention hides later tokens.")
        case "softmax":
            return tr(
                "The softmax turns the scores into weights that sum to 1, and “{key}” gets {weight:.3f}. "
                "This is the query's row of the head's map.",
                key=keys[top],
                weight=float(steps.weights[top]),
            )
        case "values" if len(steps.sharing) > 1:
            return tr(
                "A value is what a token hands over: its vector times $W^V$. "
                "Heads {first} to {last} share these too.",
                **shared,
            )
        case "values":
            return tr("A value is what a token hands over: its vector times $W^V$.")
        case "output":
            return tr(
                "The output is the values' weighted sum, {share:.0%} of it from “{key}”. "
                "$W^O$ then mixes it with the other heads' outputs.",
                share=float(steps.weights[top]),
                key=keys[top],
            )


def _explain_query(steps: HeadSteps, trace: Trace) -> str:
    """A row that is labelled by the token predicted has not read that token yet."""
    rows: tuple[Rows, ...] = ("read", "predicted")
    axes = [attention_map(trace, steps.kind, rows=each).queries for each in rows]
    token, following = (literal(axis_labels(axis)[steps.query]) for axis in axes)
    if axes[1].role != "predicted":
        return tr(
            "The query says what “{token}” is looking for: its vector times $W^Q$, {size} numbers.",
            token=token,
            size=len(steps.q),
        )
    return tr(
        "The query says what the decoder looks for once it has read “{token}”: that position's vector times "
        "$W^Q$, {size} numbers. “{following}” is yet to be predicted, and has no part in it.",
        token=token,
        following=following,
        size=len(steps.q),
    )


def _explain_scale(steps: HeadSteps) -> str:
    if steps.divisor == 1:
        text = tr("This model does not divide its products.")
    else:
        spread = float(steps.products.std(correction=0))
        size = own_root(steps.divisor, len(steps.q)) or "d_k"
        name = "$d_k$" if steps.divisor == len(steps.q) else rf"$\sqrt{{{size}}}$"
        text = tr(
            "Dividing by {name} = {divisor:.3g} keeps the softmax soft: the products' spread falls "
            "from {before:.2f} to {after:.2f}.",
            name=name,
            divisor=steps.divisor,
            before=spread,
            after=spread / steps.divisor,
        )
    if steps.factor == 1:
        return text
    edit = tr("Your edit then multiplies the scores by {factor:.3g}.", factor=steps.factor)
    return f"{text} {edit}"


def _details(step: Step, steps: HeadSteps, info: ModelSpec) -> str | None:
    if step in ("query", "keys", "values") and "qkv" in info.biases:
        return tr("This model also adds a learned bias vector, which the paper's equations leave out.")
    if step == "scale" and steps.divisor != 1:
        return tr("The spread is the standard deviation over this query's keys.")
    if step == "rotate" and 2 * info.rotary_pairs < info.d_k:
        return tr(
            "Only the first {turned} of a head's {size} dimensions turn.",
            turned=2 * info.rotary_pairs,
            size=info.d_k,
        )
    if step == "rotate":
        return tr(
            "Components i and i + d_k/2 are turned together, like a clock's hand. The first pairs turn fast "
            "and the last hardly at all, so the left of each half changes most. Values are not turned."
        )
    return None

"""Inside a head: one query's real numbers, step by step through Equation 1."""

from dataclasses import replace

import streamlit as st

from transformer_viz.app import widgets
from transformer_viz.app.downloads import show_figure
from transformer_viz.app.frame import look_at
from transformer_viz.app.markdown import literal
from transformer_viz.app.view import View
from transformer_viz.core.wording import decimal
from transformer_viz.views.attention.head_steps import HeadSteps, head_steps
from transformer_viz.views.attention.head_steps_chart import Step, steps_figure
from transformer_viz.views.attention.page_focus import Focus, pick_head, pick_kind, read_focus, read_rows
from transformer_viz.views.shared.blocks import scores_formula
from transformer_viz.views.shared.map_charts import axis_labels
from transformer_viz.views.shared.maps import attention_map

_STEPS: dict[Step, str] = {
    "query": "1 Query",
    "keys": "2 Keys",
    "products": "3 q · k",
    "scale": "4 Scale",
    "mask": "5 Mask",
    "softmax": "6 Softmax",
    "values": "7 Values",
    "output": "8 Output",
}
_CHANGED_STEP: dict[str, Step] = {"values": "values", "late": "softmax"}  # by each "What if"
_COMPARED_WITH = {
    "encoder": "every source token",
    "decoder": "every token that the decoder reads",
    "cross": "every source token, from the encoder's output",
}


def show_inside(view: View) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        kind = pick_kind()
        focus = pick_head(read_focus(view, kind), mean=False)
        query, asker = _pick_query(focus)
        experiments = {"none": "As the model has it", "values": "What if V were random?"}
        if view.model.info.score_divisor != 1:
            experiments["late"] = "What if we divided last?"
        experiment = widgets.select(
            "What if", "whatif", experiments, resets=("step",), label_visibility="collapsed", width=225
        )
    with st.container(horizontal=True, vertical_alignment="center"):
        step = widgets.segmented(
            "Step",
            "step",
            _STEPS,
            _CHANGED_STEP.get(experiment),
            resets=("whatif",),
            label_visibility="collapsed",
        )
        scores = scores_formula(kind, view.model.info, r"qK^\top", "b")
        st.markdown(rf"$\operatorname{{softmax}}({scores})\,V$")

    real = head_steps(view.trace(), view.model.info, kind, focus.layer, focus.head or 0, query)
    real = replace(real, edited={})  # a head that is switched off shows the output that it loses
    if experiment == "none":
        look_at(_explain(step, real, focus, asker))
        figure, shown = steps_figure(real, step), real
    elif experiment == "values":
        shown = real.with_other_values()
        look_at(
            f"With random values the output moves by {(shown.output - real.output).norm():.2f} and the "
            f"weights by {(shown.weights - real.weights).norm():g} (orange marks: before). "
            "They compare the query with the keys, never with V."
        )
        figure = steps_figure(shown, "values", before=real)
    else:
        shown = replace(real, divide_late=True)
        look_at(
            f"Divided after the softmax, the weights sum to {shown.weights.sum():.2f}, and one key takes "
            f"{shown.weights.max() / shown.weights.sum():.0%} of that, against {real.weights.max():.0%} "
            "(orange marks). Only dividing first softens the softmax."
        )
        figure = steps_figure(shown, "softmax", before=real)
    show_figure(figure, "inside-a-head", shown.frame)
    if focus.is_off:
        st.caption("This head is switched off: the model replaces this output with zeros.")


def _pick_query(focus: Focus) -> tuple[int, str]:
    """The query's position, and how a sentence names it."""
    queries = attention_map(focus.view.trace(), focus.kind, rows=read_rows(focus.kind)).queries
    verb = {"source": "", "read": "reading ", "predicted": "predicting "}[queries.role]
    names = [f"{verb}“{label}”" for label in axis_labels(queries)]
    labels = {at: f"Query {at}: {name}" for at, name in enumerate(names)}
    query = widgets.select("Query", "query", labels, len(names) // 2, label_visibility="collapsed", width=270)
    return query, literal(names[query] if verb else f"of {names[query]}")


def _explain(step: Step, steps: HeadSteps, focus: Focus, asker: str) -> str:
    keys = [f"“{literal(label)}”" for label in axis_labels(steps.key_axis)]
    closest, top = int(steps.products.argmax()), int(steps.weights.argmax())
    bias = " plus a bias" if "qkv" in focus.view.model.info.biases else ""
    masked = int((~steps.visible).sum())
    return {
        "query": f"The query says what the position {asker} is looking for: its vector times $W^Q${bias}, "
        f"{len(steps.q)} numbers.",
        "keys": f"A key says what a position offers: one for {_COMPARED_WITH[focus.kind]}, "
        f"times $W^K${bias}.",
        "products": f"The query is multiplied with each key. {keys[closest]} matches best, "
        f"with {decimal(float(steps.products[closest]))}.",
        "scale": _explain_scale(steps),
        "mask": f"Later tokens get −∞, so the decoder cannot see its future: {masked} of {len(keys)} here."
        if focus.kind == "decoder"
        else "Nothing is masked: only decoder self-attention hides later tokens, and there is no padding.",
        "softmax": f"The softmax turns the scores into weights that sum to 1, and {keys[top]} gets "
        f"{steps.weights[top]:.3f}. This is the query's row of the head's map.",
        "values": f"A value is what a position hands over: its vector times $W^V${bias}.",
        "output": f"The output is the values' weighted sum, {steps.weights[top]:.0%} of it from {keys[top]}. "
        "$W^O$ then mixes it with the other heads' outputs.",
    }[step]


def _explain_scale(steps: HeadSteps) -> str:
    if steps.divisor == 1:
        text = "This model does not divide its products."
    else:
        name = "$d_k$" if steps.divisor == len(steps.q) else r"$\sqrt{d_k}$"
        spread = float(steps.products.std(correction=0))
        text = (
            f"Dividing by {name} = {steps.divisor:.3g}, before the softmax, takes the products' "
            f"standard deviation from {spread:.2f} to {spread / steps.divisor:.2f}."
        )
    if steps.bias is not None:
        text += " It adds a learned bias for each key's offset from the query."
    return (
        text if steps.factor == 1 else f"{text} Your edit then multiplies the scores by {steps.factor:.3g}."
    )

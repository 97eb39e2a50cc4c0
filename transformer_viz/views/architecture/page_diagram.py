"""The Architecture page's diagram, and the panel that opens one of its blocks."""

from typing import Literal

import pandas as pd
import streamlit as st

from transformer_viz.app import jobs, url, widgets
from transformer_viz.app.cache import drawn
from transformer_viz.app.downloads import show_figure, show_table
from transformer_viz.app.frame import look_at
from transformer_viz.app.view import View
from transformer_viz.core.language import marked, tr
from transformer_viz.core.spec import ModelSpec
from transformer_viz.core.wording import percent
from transformer_viz.generate.model import Model
from transformer_viz.views.architecture import figures
from transformer_viz.views.architecture.block_code import sources, weights
from transformer_viz.views.architecture.block_values import Values, block_values
from transformer_viz.views.architecture.charts import AXES
from transformer_viz.views.architecture.diagram import tour
from transformer_viz.views.shared.blocks import Block, blocks, equations, particulars, title_in

_TENSORS = {  # the others are the equations' symbols
    "gate": marked("gate"),
    "hidden": marked("hidden"),
    "heads": marked("heads"),
    "output": marked("output"),
}
_FOR_LABELS = {
    "linear": marked("Scores every label, from the first token's vector alone. These scores are the logits."),
    "softmax": marked("Turns the logits, one score for each label, into probabilities."),
}


def chosen_block(model: Model) -> Block:
    every = blocks(model.info)
    return every[url.choice("block", every)]


def show_diagram(model: Model, chosen: Block) -> None:
    def choose() -> None:
        for point in st.session_state["chart-architecture"].selection.points:
            _open(point["customdata"])

    def table() -> pd.DataFrame:
        learned = {name: weights(model, block) for name, block in blocks(model.info).items()}
        return pd.DataFrame(
            {"block": name, "parameters": own["parameters"].sum(), "shared": own["shared"].any()}
            for name, own in learned.items()
        )

    figure = drawn(figures.architecture, model, chosen.name)
    show_figure(figure, "architecture", table, views=[], on_select=choose, selection_mode="points")


def show_block(view: View, block: Block) -> None:
    """What it does and its equation, then this sentence's values, its weights or its source code."""
    model, info = view.model, view.model.info
    steps = tour(info, block)
    _show_steps(info, block, steps)
    if block == steps[0]:
        look_at(tr("Your text flows upwards. Follow it with **Next**, or click any block."))
    section = [f":gray[§{block.section}]"] if block.section else []
    st.markdown(" ".join([_purpose(block, info), *particulars(block, info), *section]))
    if block == [step for step in steps if step.stack == block.stack and step.layer is not None][-1]:
        st.caption(
            tr("That is one layer. The others repeat it with weights of their own: click their numbers.")
        )
    st.latex(r"\begin{gathered}" + r" \\ ".join(equations(block, info)) + r"\end{gathered}")

    views = {"values": tr("This sentence"), "weights": tr("Weights"), "code": tr("Source code")}
    match widgets.tabs(views, "show"):
        case "values":
            _show_values(view, block)
        case "weights":
            _show_weights(model, block)
        case "code":
            with st.container(height=430, border=False):
                for source in sources(model, block):
                    st.caption(f"`{source.place}`")
                    st.code(source.code, "python", wrap_lines=True)


def _purpose(block: Block, info: ModelSpec) -> str:
    if info.labels and block.role in _FOR_LABELS:
        return tr(_FOR_LABELS[block.role])
    if block.role == "linear" and info.classes == info.vocab_size - 1:
        filler = tr("Of its {count:,} tokens, only the filler `<pad>` gets none.", count=info.vocab_size)
        return f"{block.purpose} {filler}"
    return block.purpose


def _show_steps(info: ModelSpec, block: Block, steps: list[Block]) -> None:
    at = steps.index(block)

    def button(label: str, key: str, to: int, look: Literal["primary", "secondary"]) -> None:
        beyond = to not in range(len(steps))
        name = block.name if beyond else steps[to].name
        st.button(label, key=key, type=look, disabled=beyond, on_click=_open, args=(name,))

    with st.container(horizontal=True, vertical_alignment="center", wrap=False):
        button(tr("Back"), "block-back", at - 1, "secondary")
        button(tr("Next"), "block-next", at + 1, "primary")
        names = {name: _name(one, info) for name, one in blocks(info).items()}
        widgets.select(tr("Block"), "block", names, resets=("tensor",), label_visibility="collapsed")
        st.caption(f"{at + 1} / {len(steps)}", width=48)


def _show_values(view: View, block: Block) -> None:
    model, trace = view.model, view.trace()
    with jobs.turn():
        tensors = block_values(model, trace, block)
    labels = {name: tr(_TENSORS.get(name, name)) for name in tensors}
    telling = ("softmax", "hidden", "PE", "P", model.info.normaliser, list(tensors)[-1])
    default, head = next(name for name in telling if name in tensors), 0
    with st.container(horizontal=True, vertical_alignment="center"):
        name = widgets.segmented(tr("Tensor"), "tensor", labels, default, label_visibility="collapsed")
        values = tensors[name]
        if values.tensor.dim() == 3:
            heads = {head: tr("Head {head}", head=head) for head in range(len(values.tensor))}
            head = widgets.select(tr("Head"), "head", heads, label_visibility="collapsed", width=112)
    with jobs.turn():
        figure = drawn(figures.activations, model, trace, block.name, name, head)
    shown = values.of_head(head) if values.tensor.dim() == 3 else values
    show_figure(figure, "values", shown.frame, title=f"{_name(block, model.info)} · {labels[name]}")
    st.caption(
        _shape(values), help=tr("The largest few values may lie beyond the colour bar; hover for them.")
    )


def _show_weights(model: Model, block: Block) -> None:
    if (learned := weights(model, block)).empty:
        st.caption(tr("This block learns nothing."))
        return
    count = learned["parameters"].sum()
    share = percent(count / model.info.parameters, 2)
    st.markdown(tr("**{count:,} parameters**, {share} of the model.", count=count, share=share))
    columns = {
        "name": tr("Name"),
        "shape": tr("Shape"),
        "parameters": st.column_config.NumberColumn(tr("Parameters"), format="localized"),
        "shared": tr("Shared with other blocks"),
    }
    show_table(learned, "weights", views=[], column_config=columns)


def _open(name: str) -> None:
    url.write(block=name, tensor=None)


def _shape(values: Values) -> str:
    sizes = zip(values.axes, values.shape, strict=True)
    return " × ".join(f"{tr(AXES.get(axis, axis))} ({size:,})" for axis, size in sizes)


def _name(block: Block, info: ModelSpec) -> str:
    name = tr("{place}: {title}", place=block.place, title=title_in(block, info))
    if block.role not in ("add_norm", "pre_norm"):
        return name
    return f"{name} {info.sublayers(block.stack).index(block.part.removesuffix('_norm')) + 1}"

"""The Architecture page's diagram, and the panel that opens one of its blocks."""

import pandas as pd
import streamlit as st

from transformer_viz.app import url, widgets
from transformer_viz.app.downloads import show_figure, show_table
from transformer_viz.app.view import View
from transformer_viz.core.wording import percent
from transformer_viz.generate.translator import Translator
from transformer_viz.views.architecture.block_code import sources, weights
from transformer_viz.views.architecture.block_values import block_values
from transformer_viz.views.architecture.charts import values_heatmap
from transformer_viz.views.architecture.diagram import diagram
from transformer_viz.views.shared.blocks import Block, blocks, equations

_FIRST_BLOCK = "decoder.0.cross"


def chosen_block(model: Translator) -> Block:
    every = blocks(model.info)
    return every[url.choice("block", every, _FIRST_BLOCK)]


def show_diagram(model: Translator, chosen: Block) -> None:
    def choose() -> None:
        for point in st.session_state["chart-architecture"].selection.points:
            url.write(block=point["customdata"])

    def table() -> pd.DataFrame:
        learned = {name: weights(model, block) for name, block in blocks(model.info).items()}
        return pd.DataFrame(
            {"block": name, "parameters": own["parameters"].sum(), "shared": own["shared"].any()}
            for name, own in learned.items()
        )

    show_figure(diagram(model.info, chosen), "architecture", table, on_select=choose, selection_mode="points")


def show_block(view: View, block: Block) -> None:
    """The equation, then this sentence's values, the block's weights or its source code."""
    model, learned = view.model, weights(view.model, block)
    names = {name: f"{one.place}: {one.title}" + _beside(one) for name, one in blocks(model.info).items()}
    widgets.select("Block", "block", names, _FIRST_BLOCK, label_visibility="collapsed")
    section = f" (§{block.section})" if block.section else ""
    st.markdown(f"{block.purpose}{section}  \n{_count(learned, model)}")
    st.latex(r"\begin{gathered}" + r" \\ ".join(equations(block, model.info)) + r"\end{gathered}")

    match widgets.tabs({"values": "This sentence", "weights": "Weights", "code": "Source code"}, "show"):
        case "values":
            _show_values(view, block)
        case "weights" if learned.empty:
            st.caption("This block learns nothing.")
        case "weights":
            formats = {"parameters": st.column_config.NumberColumn(format="localized")}
            show_table(learned, "weights", column_config=formats)
        case "code":
            with st.container(height=430, border=False):
                for source in sources(model, block):
                    st.caption(f"`{source.place}`")
                    st.code(source.code, "python", wrap_lines=True)


def _show_values(view: View, block: Block) -> None:
    tensors = block_values(view.model, view.trace(), block)
    shapes = {name: f"**{name}** {'×'.join(map(str, one.shape))}" for name, one in tensors.items()}
    default = "softmax" if block.kind else list(tensors)[-1]
    values = tensors[
        widgets.segmented("Tensor", "tensor", shapes, default, label_visibility="collapsed", wrap=True)
    ]
    with st.container(horizontal=True, vertical_alignment="center"):
        st.caption(
            " × ".join(f"{axis} ({size:,})" for size, axis in zip(values.shape, values.axes, strict=True))
        )
        if values.tensor.dim() == 3:
            heads = {head: f"head {head}" for head in range(len(values.tensor))}
            values = values.of_head(
                widgets.select("Head", "head", heads, label_visibility="collapsed", width=120)
            )
    show_figure(values_heatmap(values), "values", values.frame)


def _count(learned: pd.DataFrame, model: Translator) -> str:
    if learned.empty:
        return "**No parameters.**"
    count = learned["parameters"].sum()
    shared = ", shared with other blocks" if learned["shared"].any() else ""
    return f"**{count:,} parameters**, {percent(count / model.info.parameters, 2)} of the model{shared}."


def _beside(block: Block) -> str:
    """Tells a layer's norms apart."""
    sublayer = block.part.removesuffix("_norm").replace("_", "-")
    return f" ({sublayer})" if block.role in ("add_norm", "pre_norm") else ""

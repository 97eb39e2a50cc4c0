"""Look inside: the loaded model block by block, and what any setting costs."""

import streamlit as st

from transformer_viz.app import widgets
from transformer_viz.app.frame import look_at, open_page
from transformer_viz.core.language import tr
from transformer_viz.views.architecture import page_calculator as calculator
from transformer_viz.views.architecture import page_diagram as architecture


def show() -> None:
    view = open_page(tr("Architecture"), tr("From the paper's Figure 1 to this model's numbers and code."))

    match widgets.tabs({"diagram": tr("Diagram"), "calculator": tr("Calculator")}):
        case "diagram":
            block = architecture.chosen_block(view.model)
            drawing, panel = st.columns(2, gap="medium")
            with drawing:
                architecture.show_diagram(view.model, block)
            with panel:
                architecture.show_block(view, block)

        case "calculator":
            st.markdown(
                tr(
                    "A model's size is its *parameters*, the numbers that it learns. Its cost is *FLOPs*, "
                    "the multiplications and additions that it does. Change a setting to see where both go."
                )
            )
            controls, results = st.columns([1, 2], gap="large")
            with controls:
                config, length, steps = calculator.choose_setting(view.model.info)
            with results:
                look_at(
                    tr(
                        "Raise **Tokens a sentence**: the parameters stay, and only the scores grow with its "
                        "square."
                    )
                )
                calculator.show_costs(config, length, steps)
                with st.expander(tr("Beside the figures that the paper prints")):
                    calculator.show_paper(length)

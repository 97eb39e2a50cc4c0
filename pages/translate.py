"""Use it: the translation, and how the model chose it."""

import pandas as pd
import plotly.graph_objects as go
import streamlit as st

from transformer_viz.charts.theme import styled, token_axis, token_label
from transformer_viz.ui import widgets
from transformer_viz.ui.downloads import show_figure, show_table
from transformer_viz.ui.frame import look_at, open_page
from transformer_viz.ui.markdown import literal

view = open_page("Translate", "Type a sentence and see how the model chooses each word.")
translation = view.translation()
st.subheader(literal(translation.text), anchor=False)

match widgets.tabs({"confidence": "Confidence", "alternatives": "Alternatives"}):
    case "confidence":
        look_at("Short bars are the tokens that the model was unsure of.")
        trace = view.trace()
        table = pd.DataFrame({"token": trace.target_tokens, "probability": trace.log_probs.exp()})
        axis = token_axis([token_label(token) for token in trace.target_tokens])
        show_figure(styled(go.Figure(go.Bar(y=table.probability)), xaxis=axis), "confidence", table)
    case "alternatives":
        widgets.slider("Beam", "beam", 1, 8, 4)
        show_table(pd.DataFrame({"text": [other.text for other in translation.alternatives]}), "alternatives")

"""The app's entry point. `transformer-viz` serves it, and so does `streamlit run app.py`."""

from transformer_viz.app.router import route

route()

"""From numbers to plotly figures and HTML. No Streamlit, so notebooks use them too."""

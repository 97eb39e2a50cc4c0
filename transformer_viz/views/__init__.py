"""One folder a page: its numbers, its charts, its `figures`, and its Streamlit, in files named `page*`."""

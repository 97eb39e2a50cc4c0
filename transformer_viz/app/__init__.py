"""Streamlit pieces. Every page stands on these:

frame      `open_page` draws the header and gives the `View`; `page_link` links to another page
view       the model, sentence and edits that all pages share, and their output and trace; see `plain_view`
tasks      each task's wording; `examples` has its sentences, and `warnings` words every warning
url        typed values in the URL, which holds all of a page's state
widgets    controls and tabs that keep their value in the URL
downloads  `show_figure` and `show_table`, with SVG, PNG and CSV
outputs    predictions and traces, remembered by `cache` and computed by `jobs`
models     opening a model by name; `model_list` has those on offer
language   the visitor's language, which `core.language.tr` then speaks
serving    what the operator allows
markdown   `literal`, for users' text wherever Streamlit reads Markdown
"""

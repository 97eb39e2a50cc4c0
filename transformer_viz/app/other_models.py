"""What a second model gets to read, when a page opens it beside the visitor's."""

import streamlit as st

from transformer_viz.app.examples import examples_for, input_language
from transformer_viz.app.markdown import literal
from transformer_viz.app.view import View
from transformer_viz.core.limits import MAX_APP_TOKENS
from transformer_viz.data.languages import language_name
from transformer_viz.generate.model import Model


def readable_text(view: View, model: Model, subject: str) -> str:
    """The visitor's sentence or, with a notice, an example. `subject` is such as "Each twin"."""
    theirs, own = input_language(view.model), input_language(model)
    if theirs and own and theirs != own:
        problem = f"reads {language_name(own)} only"
    elif unseen := [letter for letter in model.vocabulary.unseen_characters(view.text) if letter.isalpha()]:
        problem = f"was trained without {literal(' '.join(unseen[:6]))}"
    elif (tokens := len(model.vocabulary.encode(view.text))) > MAX_APP_TOKENS:
        problem = f"cuts this sentence into {tokens} tokens, and the app's limit is {MAX_APP_TOKENS}"
    else:
        return view.text
    example = next(iter(examples_for(own)))
    st.info(f"{subject} {problem}, so here it gets “{literal(example)}”", icon=":material/info:")
    return example

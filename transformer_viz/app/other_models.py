"""What a second model gets to read, when a page opens it beside the visitor's."""

import streamlit as st

from transformer_viz.app.examples import examples_of, input_language
from transformer_viz.app.markdown import literal
from transformer_viz.app.view import View
from transformer_viz.core.language import marked, tr
from transformer_viz.core.limits import MAX_APP_TOKENS
from transformer_viz.data.languages import language_name
from transformer_viz.generate.model import Model


def readable_text(view: View, model: Model, subject: str) -> str:
    """The visitor's sentence or, with a notice, an example. `subject` is such as `tr("Each twin")`."""
    theirs, own = input_language(view.model), input_language(model)
    translates = model.task.translates
    masked = view.model.vocabulary.mask_id in view.model.vocabulary.encode(view.text)
    unseen = [letter for letter in model.vocabulary.unseen_characters(view.text) if letter.isalpha()]
    tokens = len(model.vocabulary.encode(view.text))
    if own == "letters" and theirs != own:
        notice = marked("{subject} reads letters only, so here it gets “{example}”")
    elif translates and view.task.name != model.task.name:
        notice = marked("{subject} translates whole sentences, so here it gets “{example}”")
    elif translates and theirs and own and theirs != own:
        notice = marked("{subject} reads {language} only, so here it gets “{example}”")
    elif masked and not model.task.mask:
        notice = marked("{subject} knows no hidden words, so here it gets “{example}”")
    elif unseen:
        notice = marked("{subject} was trained without {unseen}, so here it gets “{example}”")
    elif tokens > MAX_APP_TOKENS:
        notice = marked(
            "{subject} cuts this sentence into {tokens} tokens, and the app's limit is {limit}, "
            "so here it gets “{example}”"
        )
    else:
        return view.text
    example = next(iter(examples_of(model)))
    said = tr(
        notice,
        subject=subject,
        example=literal(example),
        language=literal(language_name(own)),
        unseen=literal(" ".join(unseen[:6])),
        tokens=tokens,
        limit=MAX_APP_TOKENS,
    )
    st.info(said, icon=":material/info:")
    return example

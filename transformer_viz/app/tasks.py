"""What the app calls things, for each task. Show a field through `tr`."""

from dataclasses import dataclass

from transformer_viz.core.language import marked
from transformer_viz.generate.model import Model
from transformer_viz.generate.task import TaskName


@dataclass(frozen=True, kw_only=True)
class Wording:
    title: str  # of the first page
    icon: str  # a Material symbol
    lead: str
    placeholder: str  # of the text box; it may have the fields {language} and {mask}
    output: str
    yours: str  # the visitor's own output, as a title
    ask_for_yours: str
    with_yours: str  # in the list of changes, with the field {text}
    forced: str = marked("forced start “{text}”")


WORDING: dict[TaskName, Wording] = {
    "translating": Wording(
        title=marked("Translate"),
        icon="translate",
        lead=marked("Type a sentence, and see how the model chooses each word."),
        placeholder=marked("Type in {language}"),
        output=marked("Translation"),
        yours=marked("Your translation"),
        ask_for_yours=marked("Type your own translation, and the model scores it"),
        with_yours=marked("your translation “{text}”"),
    ),
    "answering": Wording(
        title=marked("Ask"),
        icon="question_answer",
        lead=marked("Ask a question or set a task, and see how the model chooses each word."),
        placeholder=marked("Type a question or an instruction"),
        output=marked("Answer"),
        yours=marked("Your answer"),
        ask_for_yours=marked("Type your own answer, and the model scores it"),
        with_yours=marked("your answer “{text}”"),
    ),
    "continuing": Wording(
        title=marked("Continue"),
        icon="edit_note",
        lead=marked("Start a text, and see how the model chooses each next word."),
        placeholder=marked("Type the start of a text"),
        output=marked("Continuation"),
        yours=marked("Your continuation"),
        ask_for_yours=marked("Type how the text goes on, and the model scores it"),
        with_yours=marked("your continuation “{text}”"),
    ),
    "chatting": Wording(
        title=marked("Chat"),
        icon="chat",
        lead=marked("Send a message, and see how the model chooses each word of its answer."),
        placeholder=marked("Type a question or an instruction"),
        output=marked("Answer"),
        yours=marked("Your answer"),
        ask_for_yours=marked("Type your own answer, and the model scores it"),
        with_yours=marked("your answer “{text}”"),
    ),
    "classifying": Wording(
        title=marked("Classify"),
        icon="label",
        lead=marked("Type a text, and see how the model chooses its label."),
        placeholder=marked("Type a text to classify"),
        output=marked("Label"),
        yours=marked("Your label"),
        ask_for_yours=marked("Type one of the labels, and the model scores it"),
        with_yours=marked("your label “{text}”"),
        forced=marked("chosen label “{text}”"),
    ),
    "filling": Wording(
        title=marked("Fill in"),
        icon="password",
        lead=marked("Hide a word, and see how the model guesses it."),
        placeholder=marked("Type a sentence, with {mask} for a hidden word"),
        output=marked("Hidden word"),
        yours=marked("Your word"),
        ask_for_yours=marked("Type a word for each mask, and the model scores it"),
        with_yours=marked("your word “{text}”"),
        forced=marked("forced word “{text}”"),
    ),
}


def wording(model: Model) -> Wording:
    return WORDING[model.task.name]

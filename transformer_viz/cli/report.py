"""`transformer-viz report`: the walkthrough and every head of a sentence, in a file that needs no server."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from transformer_viz.core.errors import InputError
from transformer_viz.core.files import save_as
from transformer_viz.core.language import LANGUAGES, speaking, tr
from transformer_viz.core.limits import MAX_APP_TOKENS
from transformer_viz.generate.generator import Generator
from transformer_viz.generate.loading import DEFAULT_MODEL, load
from transformer_viz.generate.model import Model
from transformer_viz.generate.text_translation import read_text
from transformer_viz.generate.translator import Translator
from transformer_viz.views.walkthrough.report import report
from transformer_viz.views.walkthrough.tour import NEW_TOKENS, Tour, plan_tour


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("text", metavar="TEXT", help="one sentence")
    parser.add_argument("--out", type=Path, required=True, metavar="FILE.html", help="the file to write")
    parser.add_argument(
        "--model",
        default=DEFAULT_MODEL,
        metavar="M",
        help="a shipped name, a checkpoint folder or hf:ID_OR_FOLDER (default: %(default)s)",
    )
    parser.add_argument(
        "--lang", choices=LANGUAGES, default="en", help="the language of the lesson (default: %(default)s)"
    )


def run(arguments: Namespace) -> None:
    out = arguments.out.expanduser()
    with speaking(arguments.lang):
        if out.is_dir() or not out.parent.is_dir():
            raise InputError(
                tr("Cannot write {path}. Give a file's name, in a folder that exists.", path=out)
            )
        model = load(arguments.model)
        content = report(tour_of(model, _sentence(model, arguments.text))).encode()
        save_as(out, content, lambda start: " · transformer-viz</title>".encode() in start)
        print(tr("Wrote {path} ({size:,} kB). Open it in a browser.", path=out, size=len(content) // 1000))


def _sentence(model: Model, text: str) -> str:
    """As the app reads it."""
    model.source_ids(text)  # refuses what is too long or not UTF-8
    parts = (
        [part.read for part in read_text(model, text)] if isinstance(model, Translator) else [text.rstrip()]
    )
    sentences = [part for part in parts if model.source_ids(part)]
    if not sentences:
        raise InputError(tr("The text has no words. Give a sentence."))
    if len(sentences) > 1:
        raise InputError(
            tr("The text has {count} sentences, and a report follows one.", count=len(sentences))
        )
    if (tokens := len(model.source_ids(sentences[0]))) > MAX_APP_TOKENS:
        message = tr("The sentence has {tokens} tokens; a report's limit is {limit}. Shorten it.")
        raise InputError(message.format(tokens=tokens, limit=MAX_APP_TOKENS))
    return sentences[0]


def tour_of(model: Model, text: str) -> Tour:
    if isinstance(model, Generator):
        return plan_tour(model, model.trace(text, model.generate(text, NEW_TOKENS)))
    return plan_tour(model, model.trace(text))

"""`transformer-viz report`: the walkthrough and every head of a sentence, in a file that needs no server."""

import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

from transformer_viz.app.plain_view import PlainView
from transformer_viz.core.errors import InputError
from transformer_viz.core.files import save_as
from transformer_viz.core.language import LANGUAGES, speaking, tr
from transformer_viz.generate.loading import as_made, load, model_for
from transformer_viz.views.walkthrough.report import Report


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("text", metavar="TEXT", help="one sentence")
    parser.add_argument("--out", type=Path, required=True, metavar="FILE.html", help="the file to write")
    parser.add_argument(
        "--model",
        metavar="M",
        help="a shipped name, a checkpoint folder or hf:ID_OR_FOLDER (default: en-de, or zh-en for Chinese)",
    )
    parser.add_argument("--no-chat", action="store_true", help="leave out a chat model's template")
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
        model = load(arguments.model or model_for(arguments.text))
        view = PlainView.of(model if arguments.no_chat else as_made(model), arguments.text)
        if (count := len(view.sentences)) > 1:
            raise InputError(tr("The text has {count} sentences, and a report follows one.", count=count))
        report = Report.of(view)
        for warning in report.warnings:
            print(warning, file=sys.stderr)
        content = report.html().encode()
        save_as(out, content, lambda start: " · transformer-viz</title>".encode() in start)
        print(tr("Wrote {path} ({size:,} kB). Open it in a browser.", path=out, size=len(content) // 1000))

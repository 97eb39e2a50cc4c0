"""transformer-viz export"""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from transformer_viz.backends.export import export_marian
from transformer_viz.core.errors import InputError
from transformer_viz.generate.loading import DEFAULT_MODEL, HUGGING_FACE_PREFIX, find_checkpoint
from transformer_viz.store.checkpoint import TOKENIZER_FILE


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--model", default=DEFAULT_MODEL, help="a shipped name or a checkpoint folder (default: %(default)s)"
    )
    parser.add_argument("--out", type=Path, required=True, metavar="DIR", help="the folder to write")
    parser.add_argument("--overwrite", action="store_true", help="write into DIR even if it holds files")


def run(arguments: Namespace) -> None:
    out = arguments.out.expanduser()
    if arguments.model.startswith(HUGGING_FACE_PREFIX):
        raise InputError(f"{arguments.model} is a Hugging Face model already.")
    folder = find_checkpoint(arguments.model)
    if (out / TOKENIZER_FILE).exists():
        raise InputError(f"{out} holds a checkpoint, which an export would destroy. Choose another folder.")
    if out.is_file():
        raise InputError(f"{out} is a file. Give a folder.")
    if out.is_dir() and any(out.iterdir()) and not arguments.overwrite:
        raise InputError(f"{out} is not empty. Choose another folder, or pass --overwrite.")
    export_marian(folder, out)
    print(f"Wrote {arguments.model} to {out} as a Marian model.")

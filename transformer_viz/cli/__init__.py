"""The command line. Each command is a module with `add_arguments(parser)` and `run(arguments)`."""

import argparse
import io
import os
import sys
from collections.abc import Sequence
from importlib import import_module
from typing import NoReturn

from transformer_viz.core.errors import InputError, is_out_of_memory
from transformer_viz.core.version import __version__

COMMANDS = {
    "translate": "translate text, a file or standard input, line by line",
    "evaluate": "score a model's translations with sacreBLEU and chrF",
    "align": "link the words of sentence pairs, and score the links against gold ones",
    "train": "train a model",
    "twins": "train a baseline and variants that differ from it in one setting",
    "experiment": "rerun one of the experiments on the Questions page",
    "export": "write a model as a Hugging Face Marian folder",
    "report": "save the walkthrough and every head of a sentence as one HTML file",
}


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"error: {message}. See {self.prog} --help.\n")


def main(argv: Sequence[str] | None = None) -> int:
    arguments = list(sys.argv[1:] if argv is None else argv)
    if arguments and arguments[0] in COMMANDS:
        name = arguments.pop(0)
        parser = _Parser(prog=f"transformer-viz {name}", description=COMMANDS[name])
    else:
        name = "app"
        parser = _Parser(
            prog="transformer-viz",
            description="Without a command, serve the app.",
            epilog="commands:\n" + "\n".join(f"  {command:<12}{job}" for command, job in COMMANDS.items()),
            formatter_class=argparse.RawDescriptionHelpFormatter,
        )
        parser.add_argument("--version", action="version", version=__version__)
    command = import_module(f"{__name__}.{name}")  # only its own dependencies get imported
    command.add_arguments(parser)

    if isinstance(sys.stdout, io.TextIOWrapper):  # messages quote data, which a Windows pipe may not encode
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        command.run(parser.parse_args(arguments))
    except BrokenPipeError:  # the reader, such as `head`, has seen enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except InputError as error:
        return _fail(str(error))
    except OSError as error:
        return _fail(f"{error.filename}: {error.strerror}." if error.filename else str(error))
    except (MemoryError, RuntimeError) as error:
        if not is_out_of_memory(error):
            raise
        return _fail("There is not enough memory for this model and this data.")
    except KeyboardInterrupt:
        return 130
    return 0


def _fail(message: str) -> int:
    print(f"error: {message}", file=sys.stderr)
    return 1

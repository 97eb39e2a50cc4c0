"""`transformer-viz train`."""

import argparse
import shlex
import sys
from pathlib import Path
from typing import Any

from transformer_viz.core.errors import InputError
from transformer_viz.store.runs import is_run
from transformer_viz.training.folder import read_settings
from transformer_viz.training.presets import PRESETS
from transformer_viz.training.recipe import adapt
from transformer_viz.training.settings import TrainSettings, parse_assignments
from transformer_viz.training.start import train


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_recipe_arguments(parser, default_preset="smoke")
    parser.add_argument("--resume", action="store_true", help="continue the run in --out from its last save")


def add_recipe_arguments(parser: argparse.ArgumentParser, default_preset: str) -> None:
    data = "a table of pairs, SOURCE_FILE,TARGET_FILE, or a corpus name"
    parser.add_argument("--out", type=Path, required=True, metavar="DIR", help="the folder to write")
    parser.add_argument(
        "--preset", choices=PRESETS, help=f"the recipe to start from (default: {default_preset})"
    )
    parser.add_argument(
        "--train", action="append", metavar="DATA", help=f"{data}; repeat to mix, with weights as DATA@2"
    )
    parser.add_argument(
        "--valid", action="append", metavar="DATA", help="default: split off the training data"
    )
    parser.add_argument("--steps", type=int, metavar="N")
    parser.add_argument("--seed", type=int, metavar="N")
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE", help="change one setting")
    parser.add_argument(
        "--device", default="auto", metavar="D", help="cpu, cuda, mps, or the best present (default)"
    )
    parser.epilog = "Settings: " + ", ".join(
        name for name in TrainSettings().flat() if name not in ("train", "valid")
    )


def run(arguments: argparse.Namespace) -> None:
    start = PRESETS[arguments.preset or "smoke"]
    if arguments.resume and not arguments.preset:
        if is_run(arguments.out):
            start = read_settings(arguments.out)
        elif not _asked(arguments):
            raise InputError(f"{arguments.out} records no run to resume. Repeat the run's whole command.")
        elif not arguments.train:
            print(f"{arguments.out} records no run, so this starts the smoke preset.")
    record = train(
        settings_from(arguments, start), arguments.out, arguments.device, arguments.resume, command_line()
    )
    if record["status"] == "diverged":
        raise InputError(record.get("error", "The run diverged."))


def settings_from(arguments: argparse.Namespace, start: TrainSettings) -> TrainSettings:
    return adapt(start, _asked(arguments))


def _asked(arguments: argparse.Namespace) -> dict[str, Any]:
    flags = {name: getattr(arguments, name) for name in ("train", "valid", "steps", "seed")}
    return parse_assignments(arguments.set) | {name: v for name, v in flags.items() if v is not None}


def command_line() -> str:
    return shlex.join(["transformer-viz", *sys.argv[1:]])

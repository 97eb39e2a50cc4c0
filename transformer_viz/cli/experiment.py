"""`transformer-viz experiment`."""

import argparse
from dataclasses import asdict
from pathlib import Path

import torch

from transformer_viz.experiments.catalogue import EXPERIMENTS
from transformer_viz.experiments.ledger import Ledger, Row
from transformer_viz.generate.loading import find_device


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("name", choices=EXPERIMENTS, metavar="NAME", help=", ".join(EXPERIMENTS))
    parser.add_argument(
        "--out",
        type=Path,
        default=Path("runs/experiments"),
        metavar="FOLDER",
        help="for the results; runs that are there already are skipped (default: runs/experiments)",
    )
    parser.add_argument("--device", default="auto", help="cpu, cuda, cuda:1, mps or auto (default)")


def run(arguments: argparse.Namespace) -> None:
    experiment, device = EXPERIMENTS[arguments.name], find_device(arguments.device)
    arguments.out.mkdir(parents=True, exist_ok=True)
    ledger = Ledger(arguments.out / experiment.file, asdict(experiment.setup), device, _print)
    torch.set_flush_denormal(True)  # an LSTM's fading gradients would slow a CPU down
    try:
        experiment.run(ledger, experiment.setup)
    finally:
        torch.set_flush_denormal(False)
    print(f"The results are in {ledger.path}.")


def _print(row: Row) -> None:
    print(", ".join(f"{name} {value}" for name, value in row.items()), flush=True)

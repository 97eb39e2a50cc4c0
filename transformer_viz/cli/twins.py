"""`transformer-viz twins`."""

import argparse

from tqdm import tqdm

from transformer_viz.cli.train import add_recipe_arguments, command_line, settings_from
from transformer_viz.data.corpora import describe_tables, read_pairs
from transformer_viz.errors import InputError
from transformer_viz.runs import TWINS_FILE
from transformer_viz.training.presets import PRESETS
from transformer_viz.training.twins import Study
from transformer_viz.training.variants import VARIANTS


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_recipe_arguments(parser, default_preset="twin")
    parser.add_argument(
        "--variant",
        action="append",
        choices=VARIANTS,
        metavar="NAME",
        help=f"train only this one and its reference; repeatable. One of {', '.join(VARIANTS)}",
    )
    parser.add_argument("--seeds", type=int, default=3, metavar="N", help="runs of each variant (default: 3)")
    parser.add_argument("--test", metavar="DATA", help="also score each finished run on this, at beam 4")
    parser.add_argument("--jobs", type=int, default=1, metavar="N", help="runs at a time (default: 1)")


def run(arguments: argparse.Namespace) -> None:
    if min(arguments.seeds, arguments.jobs) < 1:
        raise InputError("--seeds and --jobs must be at least 1.")
    baseline = settings_from(arguments, PRESETS[arguments.preset or "twin"])
    asked = arguments.variant or list(VARIANTS)
    wanted = {"baseline", *asked, *(VARIANTS[name].reference for name in asked)}
    test = list(read_pairs(arguments.test, baseline.data)) if arguments.test else []
    specs = [*baseline.data.train, *baseline.data.valid, *filter(None, [arguments.test])]
    for line in describe_tables(specs, baseline.data):
        print(line)

    study = Study(baseline, arguments.out, test, arguments.device, command_line())
    seeds = range(baseline.seed, baseline.seed + arguments.seeds)
    for result in study.run([name for name in VARIANTS if name in wanted], seeds, arguments.jobs):
        outcome = (
            f"validation BLEU {result['valid_bleu']:.1f}" if "valid_bleu" in result else result["status"]
        )
        tqdm.write(f"{result['folder']}: {outcome}")
    print(f"The results are in {arguments.out / TWINS_FILE}.")

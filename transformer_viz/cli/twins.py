"""`transformer-viz twins`."""

import argparse

from tqdm import tqdm

from transformer_viz.cli.train import add_recipe_arguments, command_line, settings_from
from transformer_viz.core.limits import BOUNDS
from transformer_viz.core.settings import check_range
from transformer_viz.data.corpora import describe_tables, find_corpus, read_pairs
from transformer_viz.generate.evaluation import bleu_warning
from transformer_viz.store.runs import TWINS_FILE
from transformer_viz.training.presets import PRESETS
from transformer_viz.training.trained_on import overlap_warning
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
    check_range("--seeds", arguments.seeds, *BOUNDS["--seeds"])
    check_range("--jobs", arguments.jobs, *BOUNDS["--jobs"])
    baseline = settings_from(arguments, PRESETS[arguments.preset or "twin"])
    asked = arguments.variant or list(VARIANTS)
    wanted = {"baseline", *asked, *(VARIANTS[name].reference for name in asked)}
    test = list(read_pairs(arguments.test, baseline.data)) if arguments.test else []
    specs = [*baseline.data.train, *baseline.data.valid, *filter(None, [arguments.test])]
    for line in describe_tables(specs, baseline.data):
        print(line)

    study = Study(baseline, arguments.out, test, arguments.device, command_line(), arguments.test or "")
    seeds = range(baseline.seed, baseline.seed + arguments.seeds)
    for result in study.run([name for name in VARIANTS if name in wanted], seeds, arguments.jobs):
        outcome = (
            f"validation BLEU {result['valid_bleu']:.1f}" if "valid_bleu" in result else result["status"]
        )
        score = f", test BLEU {result['test_bleu']:.1f}" if "test_bleu" in result else ""
        tqdm.write(f"{result['folder']}: {outcome}{score}")
    if test:
        first = study.folder("baseline", baseline.seed)
        files = find_corpus(arguments.test, baseline.data, "test").files.values()
        references = [reference for _, reference in test]
        for warning in (bleu_warning(references), overlap_warning(first, arguments.test, files)):
            if warning:
                print(f"Warning: {warning}")
    print(f"The results are in {arguments.out / TWINS_FILE}.")

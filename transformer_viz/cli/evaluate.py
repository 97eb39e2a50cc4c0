"""`transformer-viz evaluate`: translate a test set, and score it against its references."""

import json
import sys
from argparse import ArgumentParser, Namespace
from dataclasses import asdict
from pathlib import Path

from tqdm import tqdm

from transformer_viz.cli.translating import NumberedTranslator, add_model_arguments
from transformer_viz.core.errors import InputError
from transformer_viz.core.settings import DataConfig
from transformer_viz.core.spec import ModelSpec
from transformer_viz.data.corpora import (
    Pair,
    describe_tables,
    find_corpus,
    languages_of,
    read_aligned,
    read_pairs,
)
from transformer_viz.generate.evaluation import bleu_warning, score_corpus
from transformer_viz.training.trained_on import check_test_set

_PROGRESS_STEP = 500  # sentences


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--source", type=Path, metavar="FILE", help="the sentences to translate, one a line")
    parser.add_argument(
        "--reference", type=Path, metavar="FILE", help="their right translations, line for line"
    )
    parser.add_argument(
        "--data",
        help="instead of those: a table, SOURCE_FILE,TARGET_FILE, or a corpus name for its test split",
    )
    parser.add_argument(
        "--columns", metavar="A,B", help="the table's source and target column, by name or number"
    )
    parser.add_argument("--json", action="store_true", help="print one JSON object")
    add_model_arguments(parser)


def run(arguments: Namespace) -> None:
    given = {name for name in ("source", "reference", "data") if getattr(arguments, name)}
    if given not in ({"source", "reference"}, {"data"}):
        raise InputError("Give either --source and --reference, or --data.")
    place = f"{arguments.data}, pair" if arguments.data else f"{arguments.source}, line"
    translator = NumberedTranslator(arguments, place)
    overlap = _overlap(arguments, translator.model.info)
    sources, references = zip(*_test_pairs(arguments, translator.model.info), strict=True)
    readings = [translator.read(source, number) for number, source in enumerate(sources, 1)]

    translations: list[str] = []
    with tqdm(
        desc="Translating", total=len(sources), leave=False, unit=" sentences", disable=None
    ) as progress:
        for start in range(0, len(sources), _PROGRESS_STEP):
            translations += translator.translate(readings[start : start + _PROGRESS_STEP])
            progress.update(len(translations) - start)

    scores = score_corpus(translations, references, translator.model)
    for warning in filter(None, [bleu_warning(references), overlap]):
        print(f"warning: {warning}", file=sys.stderr)
    if arguments.json:
        print(json.dumps(asdict(scores) | {"sentences": sum(map(bool, references)), "beam": arguments.beam}))
    else:
        print(
            f"BLEU {scores.bleu:6.2f}  {scores.signature}\nchrF {scores.chrf:6.2f}  {scores.chrf_signature}"
        )


def _data_config(arguments: Namespace, info: ModelSpec) -> DataConfig:
    return DataConfig(
        source_language=info.source_language,
        target_language=info.target_language,
        columns=tuple(arguments.columns.split(",")) if arguments.columns else (),
    )


def _overlap(arguments: Namespace, info: ModelSpec) -> str:
    config = _data_config(arguments, info)

    def files() -> list[Path]:
        if arguments.data:
            return list(find_corpus(arguments.data, config, "test").files.values())
        return [arguments.source, arguments.reference]

    spec = arguments.data or str(arguments.source)
    return check_test_set(info.folder, config.languages, spec, files) if info.folder else ""


def _test_pairs(arguments: Namespace, info: ModelSpec) -> list[Pair]:
    if arguments.data:
        config = _data_config(arguments, info)
        pairs = list(read_pairs(arguments.data, config, "test"))
        for line in describe_tables([arguments.data], config):
            print(line, file=sys.stderr)
        languages = languages_of([arguments.data], config)
        if all(languages + config.languages) and languages != config.languages:
            print(
                f"warning: {arguments.data} is {'-'.join(languages)}, "
                f"but the model translates {'-'.join(config.languages)}.",
                file=sys.stderr,
            )
    else:
        pairs = list(read_aligned(arguments.source, arguments.reference))
    if not any(map(all, pairs)):
        raise InputError(f"{arguments.data or arguments.source} has no sentence with a reference to score.")
    return pairs

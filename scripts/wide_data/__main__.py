"""Writes the training files of en-de or en-fr: the corpora without held-out sentences, and generated pairs.

python scripts/wide_data de data data/wide
"""

import argparse
from pathlib import Path

from copying import Copying
from lexicon import words_and_phrases

from transformer_viz.core.settings import DataConfig
from transformer_viz.data.corpora import Pair, read_pairs
from transformer_viz.data.splits import fingerprint

CORPORA = {
    "tatoeba": "{data}/tatoeba/train.en-{to}.tsv.gz",
    "multi30k": "{data}/multi30k/train.en.gz,{data}/multi30k/train.{to}.gz",
    "wordnet": "{data}/taught/wordnet.en-{to}.tsv.gz",
    "news": "{data}/news/train.en-{to}.tsv.gz",
}
EUROPARL = {
    "de": {f"europarl-{n}": f"{{data}}/taught/train-{n}.en-de.tsv.gz" for n in (1, 2)},
    "fr": {f"europarl-{n}": f"{{data}}/europarl/train-{n}.en-fr.tsv.gz" for n in (1, 2, 3, 4)},
}
COPYING_PAIRS, ADDRESS_PAIRS = 60_000, 30_000


def held_out(data: Path, language: str) -> set[int]:
    """The sentences that the app, the manual and the tests show, and Tatoeba's test set."""
    root = Path(__file__).parents[2]
    tables = [data / f"tatoeba/test.en-{language}.tsv", *root.glob("transformer_viz/**/sentences.tsv")]
    lines = [line for path in (*tables, Path(__file__).with_name("shown.txt")) for line in path.open()]
    return {fingerprint(line.split("\t")[0]) for line in lines}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("language", choices=EUROPARL)
    parser.add_argument("data", type=Path)
    parser.add_argument("out", type=Path)
    arguments = parser.parse_args()
    language, hidden = arguments.language, held_out(arguments.data, arguments.language)

    def write(name: str, pairs: list[Pair]) -> list[Pair]:
        kept = [pair for pair in pairs if all(pair) and fingerprint(pair[0]) not in hidden]
        rows = [("en", language), *([" ".join(side.split()) for side in pair] for pair in kept)]
        (arguments.out / f"{name}.en-{language}.tsv").write_text("".join(f"{a}\t{b}\n" for a, b in rows))
        print(f"{name}: {len(kept):,} pairs")
        return kept

    arguments.out.mkdir(parents=True, exist_ok=True)
    corpora = {
        name: write(name, list(read_pairs(spec.format(data=arguments.data, to=language), DataConfig())))
        for name, spec in (CORPORA | EUROPARL[language]).items()
    }
    everyday = corpora["tatoeba"] + corpora["multi30k"] + corpora["wordnet"]
    copying = Copying(everyday + corpora["news"] + corpora["europarl-1"], language)
    write("copying", list(copying.pairs(COPYING_PAIRS)))
    write("addresses", list(copying.addresses(ADDRESS_PAIRS)))
    words = list(words_and_phrases(everyday + corpora["europarl-1"][:50_000]))
    write("words", words + [(a[0].upper() + a[1:], b[0].upper() + b[1:]) for a, b in words if a[0].islower()])


main()

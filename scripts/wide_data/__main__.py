"""Writes the training files of a shipped translator: its corpora, and generated pairs.

python scripts/wide_data de data data/wide
"""

import argparse
from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from basics import negated, quoted, stock_phrases
from chinese import ChineseCopying, attested, commonest, names, opening_nouns, with_characters
from copying import Copying
from german import joined_clauses, openings
from lexicon import words_and_phrases
from numerals import numerals
from opencc import OpenCC
from teaching import CAREFUL_TEACHER, QUICK_TEACHER, taught

from transformer_viz.core.settings import DataConfig
from transformer_viz.data.corpora import Pair, read_pairs
from transformer_viz.data.splits import fingerprint

CORPORA = {
    "tatoeba": "{data}/tatoeba/train.en-{to}.tsv.gz",
    "multi30k": "{data}/multi30k/train.en.gz,{data}/multi30k/train.{to}.gz",
    "wordnet": "{data}/taught/wordnet.en-{to}.tsv.gz",
    "news": "{data}/news/train.en-{to}.tsv.gz",
}
MORE_CORPORA = {
    "de": {f"europarl-{n}": f"{{data}}/taught/train-{n}.en-de.tsv.gz" for n in (1, 2)},
    "fr": {f"europarl-{n}": f"{{data}}/europarl/train-{n}.en-fr.tsv.gz" for n in (1, 2, 3, 4)},
}
DIALOGUE = "{data}/dialogue/train.en-de.tsv.gz"
CHINESE = "{{data}}/chinese/train-{name}.en-zh.tsv.gz"
CHINESE_CORPORA = ("everyday", "news", "learning", "abstracts", "computing")
COPYING_PAIRS, ADDRESS_PAIRS, AMOUNT_PAIRS, NUMERAL_PAIRS = 150_000, 60_000, 40_000, 8_000
STOCK_PHRASE_WORDS = 4  # a corpus keeps a shown sentence that is no longer than this
IDIOM_WORDS = 5  # talk this short is mostly idiom, which a teacher translates word for word
RARE_CHARACTER = 4  # one seen less often gets no piece of the vocabulary
ROOT = Path(__file__).parents[2]


@dataclass
class Files:
    language: str
    data: Path
    out: Path

    @cached_property
    def shown(self) -> set[int]:
        """The sentences that the app, the manual and the tests show."""
        tables = [*ROOT.glob("transformer_viz/**/sentences.tsv"), Path(__file__).with_name("shown.txt")]
        shown = [cell for path in tables for line in path.open() for cell in line.split("\t")]
        checks = [line.split("\t")[1] for path in ROOT.glob("tests/basics/*.tsv") for line in path.open()]
        return set(map(fingerprint, shown + checks))

    def read(self, spec: str) -> list[Pair]:
        pairs = read_pairs(spec.format(data=self.data, to=self.language), DataConfig())
        return [
            pair
            for pair in pairs
            if all(pair) and not (len(pair[0].split()) > STOCK_PHRASE_WORDS and self._is_shown(pair))
        ]

    def unshown(self, generated: list[Pair]) -> list[Pair]:
        return [pair for pair in generated if not self._is_shown(pair)]

    def write(self, name: str, pairs: list[Pair], reverse: bool = False) -> None:
        rows = [[" ".join(side.split()) for side in pair] for pair in [("en", self.language), *pairs]]
        rows = [row[::-1] for row in rows] if reverse else rows
        (self.out / f"{name}.{'-'.join(rows[0])}.tsv").write_text("".join(f"{a}\t{b}\n" for a, b in rows))
        print(f"{name}: {len(pairs):,} pairs")

    def taught(self, name: str, spec: str, words: range, teacher: str = QUICK_TEACHER) -> list[Pair]:
        """The teacher takes minutes, so what it has written is kept."""
        path = self.out / f"{name}.en-{self.language}.tsv"
        if not path.exists():
            english = [pair[0] for pair in self.read(spec) if len(pair[0].split()) in words]
            self.write(name, taught(list(dict.fromkeys(english)), self.language, teacher))
        return self.read(str(path))

    def _is_shown(self, pair: Pair) -> bool:
        return any(fingerprint(side) in self.shown for side in pair)


def european(files: Files) -> None:
    corpora = {name: files.read(spec) for name, spec in (CORPORA | MORE_CORPORA[files.language]).items()}
    corpora["learning"] = files.taught(
        "learning", CHINESE.format(name="learning"), range(23), CAREFUL_TEACHER
    )
    corpora["dialogue"] = (
        files.read(DIALOGUE)
        if files.language == "de"
        else files.taught("dialogue", DIALOGUE, range(IDIOM_WORDS + 1, 10))
    )
    spoken = corpora["tatoeba"] + corpora["dialogue"]
    everyday = corpora["tatoeba"] + corpora["multi30k"] + corpora["wordnet"]
    copying = Copying(everyday + corpora["news"] + corpora["europarl-1"], files.language)
    words = list(words_and_phrases(everyday + corpora["learning"] + corpora["europarl-1"][:50_000]))
    words += [(a[0].upper() + a[1:], b[0].upper() + b[1:]) for a, b in words if a[0].islower()]
    generated = {
        "copying": list(copying.pairs(COPYING_PAIRS)),
        "addresses": list(copying.addresses(ADDRESS_PAIRS)),
        "words": words,
        "quoted": quoted(spoken, files.language),
    }
    if files.language == "de":
        generated["clauses"] = list(joined_clauses(spoken + corpora["wordnet"]))
        generated["openings"] = list(openings(everyday + corpora["europarl-1"] + corpora["learning"], words))
    corpora["phrases"] = stock_phrases(spoken)
    corpora["negated"] = negated(spoken + corpora["wordnet"] + corpora["news"], files.language)
    for name, pairs in (corpora | {name: files.unshown(pairs) for name, pairs in generated.items()}).items():
        files.write(name, pairs)


def chinese(files: Files) -> None:
    """Both directions, since the two models share a vocabulary."""
    simplify = OpenCC("t2s").convert

    def tatoeba(split: str) -> list[Pair]:
        return [
            (en, simplify(zh))
            for en, zh in files.read(f"{{data}}/tatoeba/{split}.en-zh.tsv{'.gz' * (split == 'train')}")
        ]

    corpora = {name: files.read(CHINESE.format(name=name)) for name in CHINESE_CORPORA}
    running = [pair for pairs in corpora.values() for pair in pairs]
    characters = Counter("".join(map("".join, running)))
    common = {character for character, count in characters.items() if count >= RARE_CHARACTER}

    plain = corpora["everyday"] + corpora["news"]
    dictionary = files.read(CHINESE.format(name="words"))
    counts = attested(dictionary, plain * 2 + running)
    places = files.unshown(list(names(plain)))
    copying = ChineseCopying(running)
    corpora |= {
        "tatoeba": tatoeba("train"),
        "dictionary": dictionary,
        "quoted": files.unshown(
            [(f'"{en}"', f"“{zh}”") for en, zh in corpora["everyday"][::12] if len(en) < 50]
        ),
        # Short on both sides: a long source with a short target teaches a model to drop words.
        "phrases": [(en, zh) for en, zh in corpora["everyday"] if len(en.split()) <= 3 and len(zh) <= 6],
        "negated": negated(plain, "zh", least_words=6),
        "copying": files.unshown(list(copying.pairs(COPYING_PAIRS))),
        "amounts": files.unshown(list(copying.amounts(AMOUNT_PAIRS))),
        "numerals": files.unshown(list(numerals(plain, NUMERAL_PAIRS))),
    }
    for reverse in (True, False):
        words = commonest(counts, side=int(reverse)) + places
        if not reverse:
            words = with_characters(words, plain)
            words += files.unshown([(en.capitalize(), zh) for en, zh in words if en.islower()])
            corpora["openings"] = files.unshown(list(opening_nouns(running, words)))
        for name, pairs in (corpora | {"words": words}).items():
            files.write(name, [pair for pair in pairs if common.issuperset("".join(pair))], reverse)
        files.write("valid-tatoeba", tatoeba("valid"), reverse)
        for name in ("learning", "news"):
            files.write(f"valid-{name}", files.read(f"{{data}}/chinese/valid-{name}.en-zh.tsv"), reverse)
    # Chinese as a target, so that the vocabulary learns its punctuation for en-zh to write.
    files.write("backwards", [(zh, en) for en, zh in running[::100] if common.issuperset(en + zh)], True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("language", choices=[*MORE_CORPORA, "zh"])
    parser.add_argument("data", type=Path)
    parser.add_argument("out", type=Path)
    files = Files(**vars(parser.parse_args()))
    files.out.mkdir(parents=True, exist_ok=True)
    (chinese if files.language == "zh" else european)(files)


main()

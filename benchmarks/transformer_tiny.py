"""Transformer-Tiny (Wu et al. 2021) under its own scoring: lowercased, Moses-tokenised Multi30k en-de.

python -m benchmarks.transformer_tiny prepare FOLDER
transformer-viz train --preset tiny --out RUN --train FOLDER/train.tsv --valid FOLDER/valid.tsv
python -m benchmarks.transformer_tiny score FOLDER RUN
"""

import argparse
from pathlib import Path

from sacrebleu.metrics import BLEU
from sacremoses import MosesPunctNormalizer, MosesTokenizer

import transformer_viz as tv
from transformer_viz.core.settings import DataConfig
from transformer_viz.data.corpora import read_pairs

PUBLISHED = 41.02


def prepare(folder: Path) -> None:
    tools = [(MosesPunctNormalizer(language), MosesTokenizer(language)) for language in ("en", "de")]
    folder.mkdir(parents=True, exist_ok=True)
    for split in ("train", "valid", "test"):
        with (folder / f"{split}.tsv").open("w", encoding="utf-8") as file:
            for pair in read_pairs(f"multi30k:{split}", DataConfig()):
                sides = [
                    tokenizer.tokenize(normaliser.normalize(text.lower()), return_str=True)
                    for text, (normaliser, tokenizer) in zip(pair, tools, strict=True)
                ]
                print(*sides, sep="\t", file=file)


def score(folder: Path, run: Path) -> None:
    sources, references = zip(*read_pairs(str(folder / "test.tsv"), DataConfig()), strict=True)
    translations = [each.text for each in tv.load(run).predict_many(sources, beam=5, length_penalty=1)]
    print(BLEU(tokenize="none", force=True).corpus_score(translations, [references]))
    print(f"Published: {PUBLISHED}, with a reference length of 12,103.")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("action", choices=["prepare", "score"])
    parser.add_argument("folder", type=Path)
    parser.add_argument("run", type=Path, nargs="?")
    options = parser.parse_args()
    prepare(options.folder) if options.action == "prepare" else score(options.folder, options.run)

"""How often a model's good and bad translations get a warning of kind `doubt`.

python -m scripts.doubt en-de valid.tsv valid.en,valid.de
"""

from argparse import ArgumentParser

from sacrebleu.metrics import CHRF

from transformer_viz.core.settings import DataConfig
from transformer_viz.data.corpora import read_pairs
from transformer_viz.generate import doubt
from transformer_viz.generate.beam_search import BEAM, LENGTH_PENALTY
from transformer_viz.generate.loading import load_translator
from transformer_viz.generate.text_translation import TextTranslation, assemble, translate_texts

GOOD_CHRF, BAD_CHRF = 60, 35


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("model")
    parser.add_argument("data", nargs="+", help="validation data: a table, or SOURCE_FILE,TARGET_FILE")
    parser.add_argument("--sentences", type=int, default=1000, help="from each, evenly spaced")
    options = parser.parse_args()
    model = load_translator(options.model)
    chrf = CHRF(char_order=2 if model.info.target_language == "zh" else 6)  # about a word, in either script

    good: list[TextTranslation] = []
    bad: list[TextTranslation] = []
    for data in options.data:
        pairs = [pair for pair in read_pairs(data, DataConfig(), "test") if all(pair)]
        sources, references = zip(*pairs[:: max(1, len(pairs) // options.sentences)], strict=True)
        results = translate_texts(model, sources, BEAM, (), LENGTH_PENALTY)
        for result, reference in zip(results, references, strict=True):
            score = chrf.sentence_score(result.text, [reference]).score
            if not BAD_CHRF <= score < GOOD_CHRF:
                (good if score >= GOOD_CHRF else bad).append(result)

    def doubted(results: list[TextTranslation]) -> float:
        again = (assemble(model, result.sentences, result.translations) for result in results)
        return sum(any(one.kind == "doubt" for one in result.warnings) for result in again) / len(results)

    print(f"Of {len(good)} good (chrF ≥ {GOOD_CHRF}) and {len(bad)} bad (chrF < {BAD_CHRF}) translations:")
    print(f"as it is: {doubted(good):4.0%} of good, {doubted(bad):4.0%} of bad")
    for percent in range(36, 68, 2):
        doubt.DOUBT_BELOW[model.info.source_language, model.info.target_language] = percent / 100
        print(f"below {percent / 100:.2f}: {doubted(good):4.0%} of good, {doubted(bad):4.0%} of bad")


if __name__ == "__main__":
    main()

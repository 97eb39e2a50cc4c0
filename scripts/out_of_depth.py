"""How often the app says that a sentence is beyond a model, on good and on bad translations.

python -m scripts.out_of_depth en-de valid.tsv valid.en,valid.de
"""

from argparse import ArgumentParser

from sacrebleu import sentence_chrf

import transformer_viz as tv
from transformer_viz.core.settings import DataConfig
from transformer_viz.data.corpora import read_pairs
from transformer_viz.generate.beam_search import BEAM, LENGTH_PENALTY
from transformer_viz.generate.text_translation import translate_texts
from transformer_viz.views.translate.predictions import UNSURE_BELOW, confidence

GOOD_CHRF, BAD_CHRF = 60, 35


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("model")
    parser.add_argument("data", nargs="+", help="validation data: a table, or SOURCE_FILE,TARGET_FILE")
    parser.add_argument("--columns", default="", metavar="A,B", help="the table's source and target column")
    parser.add_argument("--sentences", type=int, default=200, help="from each, evenly spaced")
    options = parser.parse_args()
    model = tv.load(options.model)
    config = DataConfig(columns=tuple(filter(None, options.columns.split(","))))

    good, bad = [], []
    for data in options.data:
        pairs = [pair for pair in read_pairs(data, config, "test") if all(pair)]
        sources, references = zip(*pairs[:: max(1, len(pairs) // options.sentences)], strict=True)
        results = translate_texts(model, sources, BEAM, (), LENGTH_PENALTY)
        for result, reference in zip(results, references, strict=True):
            least = min(map(confidence, result.translations), default=1.0)
            chrf = sentence_chrf(result.text, [reference]).score
            if chrf >= GOOD_CHRF:
                good.append(least)
            elif chrf < BAD_CHRF:
                bad.append(least)

    print(
        f"Fires on {len(good)} good (chrF ≥ {GOOD_CHRF}) and {len(bad)} bad (chrF < {BAD_CHRF}) translations:"
    )
    for threshold in sorted({0.3, 0.35, 0.4, 0.45, 0.5, 0.55, 0.6, UNSURE_BELOW}):
        on_good, on_bad = (
            sum(one < threshold for one in group) / max(1, len(group)) for group in (good, bad)
        )
        mark = "  (the app's)" if threshold == UNSURE_BELOW else ""
        print(f"confidence below {threshold:.2f}: {on_good:4.0%} of good, {on_bad:4.0%} of bad{mark}")


if __name__ == "__main__":
    main()

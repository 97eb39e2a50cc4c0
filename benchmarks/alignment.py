"""`tv.align` against gold links: `python -m benchmarks.alignment [MODEL…]`.

The pairs are model-written and the links model-labelled. The aligner's constants were chosen on
word_links/tune.txt and chinese.txt, so the figures to quote are those on test.txt.
"""

import sys
from pathlib import Path

import transformer_viz as tv
from transformer_viz.analysis.alignment import vote_on_words
from transformer_viz.analysis.link_scores import Gold, Tally
from transformer_viz.analysis.pair_words import as_written

PAIRS = Path(__file__).parent / "word_links"


def scores(model: tv.Translator, part: str) -> list[float]:
    """As the command computes them. The Chinese pairs serve both directions."""
    lines = (PAIRS / f"{part}.txt").read_text("utf-8").splitlines()
    gold, tally = (PAIRS / f"{part}.gold").read_text("utf-8").splitlines(), Tally()
    for line, links in zip(lines, gold, strict=True):
        source, target = line.split(" ||| ")
        right = Gold(links, len(source.split()), len(target.split()))
        if model.info.target_language == "zh":
            source, target, right.sure, right.possible = target, source, right.sure.T, right.possible.T
        trace = model.trace(as_written(source), as_written(target))
        vote = vote_on_words(trace, source.split(), target.split())
        tally.add(right, vote.links(), vote.maps)
    table = tally.table()
    return [*table.loc[0, ["precision", "recall", "aer"]], table.aer[1]]


def main() -> None:
    print("| Model | Pairs | Precision | Recall | AER | AER of the best single head |")
    print("|---|---|---|---|---|---|")
    for name in sys.argv[1:] or ["en-fr", "hf:google-t5/t5-small", "zh-en", "en-zh"]:
        model = tv.load(name, target_language="fr") if name.startswith("hf:") else tv.load(name)
        chinese = "zh" in (model.info.source_language, model.info.target_language)
        for part in ["chinese"] if chinese else ["test", "tune"]:
            print(f"| {name} | {part} | {' | '.join(f'{share:.1%}' for share in scores(model, part))} |")


if __name__ == "__main__":
    main()

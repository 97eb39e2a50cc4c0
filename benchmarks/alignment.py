"""`tv.align` on English-French pairs: `python -m benchmarks.alignment [MODEL…]`.

The pairs are model-written and the links model-labelled.
The aligner's constants were chosen on word_links/tune.txt. The figures to quote are those on test.txt.
"""

import sys
from pathlib import Path

import transformer_viz as tv
from transformer_viz.analysis.link_scores import Gold, Tally
from transformer_viz.analysis.word_links import Links, pieces_of_words
from transformer_viz.core.trace import Trace
from transformer_viz.views.shared.alignment import align as ribbons

PAIRS = Path(__file__).parent / "word_links"


def top_links(trace: Trace) -> Links:
    """The baseline: for each target word, the strongest of the Translate page's ribbons."""
    source, target = (
        pieces_of_words(trace.source_text, trace.source),
        pieces_of_words(trace.text, trace.target),
    )
    weights = target.float() @ ribbons(trace).weights @ source.T.float()
    return Links((source, target) for target, source in enumerate(weights.argmax(1).tolist()))


def main() -> None:
    print("| Model | Pairs | Precision | Recall | AER | Best single head | Top ribbon a word |")
    print("|---|---|---|---|---|---|---|")
    for name in sys.argv[1:] or ["en-fr", "hf:google-t5/t5-small"]:
        model = tv.load(name, target_language="fr")
        for part in ("test", "tune"):
            pairs = [line.split(" ||| ") for line in (PAIRS / f"{part}.txt").read_text("utf-8").splitlines()]
            gold = (PAIRS / f"{part}.gold").read_text("utf-8").splitlines()
            traces, baseline = model.trace_many(*zip(*pairs, strict=True)), Tally()
            for trace, line in zip(traces, gold, strict=True):
                baseline.add(Gold(line, trace.source_text, trace.text), top_links(trace), trace)
            table = tv.alignment_error(traces, gold)
            shares = [*table.loc[0, ["precision", "recall", "aer"]], table.aer[1], baseline.table().aer[0]]
            print(f"| {name} | {part} | {' | '.join(f'{share:.1%}' for share in shares)} |")


if __name__ == "__main__":
    main()

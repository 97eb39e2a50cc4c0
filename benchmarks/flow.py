"""What a route costs, and whether it is real: `python -m benchmarks.flow [MODEL…]`.

The cost is that of `tv.flow` for the last token, in traced passes over the same text, in processor time. The
test cuts the route's ten strongest edges, and then ten others, for tokens of the model's own output.
"""

import sys
import time
from collections.abc import Callable
from statistics import mean, median

import transformer_viz as tv
from transformer_viz.analysis.corpus import built_in_sentences
from transformer_viz.analysis.cutting import try_route
from transformer_viz.analysis.flow import route
from transformer_viz.analysis.question import ask
from transformer_viz.generate.model import Model
from transformer_viz.generate.search import Search

TEXT = "When the old man came home from the market, his two dogs were waiting for him at the door of"
MOST_PASSES = 5
_ROUNDS, _SENTENCES = 9, 12


def passes(model: Model) -> float:
    target = model.predict(TEXT, Search(beam=1, new_tokens=1))

    def seconds(work: Callable[[], object]) -> float:
        start = time.process_time()
        work()
        return time.process_time() - start

    return median(
        seconds(lambda: tv.flow(model, TEXT, target, -1)) / seconds(lambda: model.trace(TEXT, target))
        for _ in range(_ROUNDS)
    )


def losses(model: Model) -> tuple[float, float, float]:
    """In nats, for the strongest edges and for others; and how often the strongest cost more."""
    tests = []
    for text in built_in_sentences()[model.info.source_language or "en"][:_SENTENCES]:
        text = text if model.task.translates else " ".join(text.split()[:-1])
        ids = model.predict(text, Search(beam=1, new_tokens=1)).ids
        for at in {len(ids) // 3, 2 * len(ids) // 3}:
            question = ask(model, text, ids[at], ids[:at])
            tests.append(try_route(question, route(model, question.trace(), question.position)))
    return (
        -mean(test.strongest for test in tests),
        -mean(test.others for test in tests),
        mean(test.strongest < test.others for test in tests),
    )


def main() -> None:
    print("| Model | Tokens | Traced passes | Lost to the strongest | Lost to others | Strongest cost more |")
    print("|---|---|---|---|---|---|")
    costs = []
    for name in sys.argv[1:] or ["en-de", "hf:openai-community/gpt2"]:
        model = tv.load(name)
        costs.append(passes(model))
        strongest, others, more = losses(model)
        tokens = len(model.source_ids(TEXT))
        print(
            f"| {name} | {tokens} | {costs[-1]:.1f} | {strongest:.2f} | {others:z.3f} | {more:.0%} |",
            flush=True,
        )
    if max(costs) > MOST_PASSES:
        raise SystemExit(f"A route costs more than {MOST_PASSES} traced passes.")


if __name__ == "__main__":
    main()

"""Decoding speed beside transformers and CTranslate2: `python -m benchmarks.decoding [SENTENCES]`.

All run the same weights on the same threads, from text to text, and take turns.
"""

import argparse
import random
import statistics
import tempfile
import time
from collections.abc import Callable
from contextlib import nullcontext
from pathlib import Path

import torch
import transformers

import transformer_viz as tv
from transformer_viz.backends.export import export_marian
from transformer_viz.data.text import read_lines
from transformer_viz.generate.beam_search import BEAM, EXTRA_LENGTH
from transformer_viz.generate.engine import EngineTranslator
from transformer_viz.model.fast.products import quick_products
from transformer_viz.views.heads.sentences import built_in

Translate = Callable[[list[str]], list[str]]
PEER_BATCH = 64  # sentences, sorted by length


def spliced_sentences(language: str, count: int) -> list[str]:
    """From the built-in, model-written sentences: one's start and another's end, at a shared word."""
    sentences = [sentence.split() for sentence in built_in(language, "").sources]
    spliced = {
        " ".join(first[:at] + second[second.index(word) :])
        for first in sentences
        for second in sentences
        for at, word in enumerate(first)
        if word in second
    }
    pool = sorted(spliced)
    random.Random(0).shuffle(pool)
    return [pool[index % len(pool)] for index in range(count)]


def with_ours(model: tv.Translator) -> Translate:
    def translate(texts: list[str]) -> list[str]:
        if len(texts) == 1:  # as the app does it, alternatives and all
            return [model.translate(texts[0]).text]
        return [translation.text for translation in model.predict_many(texts)]

    return translate


def with_transformers(folder: Path) -> Translate:
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
    model = transformers.AutoModelForSeq2SeqLM.from_pretrained(folder)

    @torch.inference_mode()
    def translate(texts: list[str]) -> list[str]:
        ordered, found = sorted(texts, key=lambda text: len(tokenizer.tokenize(text))), {}
        for start in range(0, len(ordered), PEER_BATCH):
            batch = ordered[start : start + PEER_BATCH]
            inputs = tokenizer(batch, padding=True, return_tensors="pt")
            longest = inputs.input_ids.size(1) + EXTRA_LENGTH + 1
            with quick_products(model.device) if len(texts) > 1 else nullcontext():  # as ours has them
                ids = model.generate(**inputs, num_beams=BEAM, max_length=longest)
            found |= zip(batch, tokenizer.batch_decode(ids, skip_special_tokens=True), strict=True)
        return [found[text] for text in texts]

    return translate


def race(
    contestants: dict[str, Callable], jobs: list, rounds: int
) -> tuple[dict[str, float], dict[str, list]]:
    """Each contestant's mean seconds a job, from each job's median round, and what it returned."""
    seconds = {name: [[] for _ in jobs] for name in contestants}
    outputs = {name: [None] * len(jobs) for name in contestants}
    for _ in range(rounds):
        for index, job in enumerate(jobs):
            for name, contestant in contestants.items():
                start = time.perf_counter()
                outputs[name][index] = contestant(job)
                seconds[name][index].append(time.perf_counter() - start)
    return {name: statistics.mean(map(statistics.median, seconds[name])) for name in contestants}, outputs


def traced_and_plain(model: tv.Translator, texts: list[str]) -> dict[str, float]:
    pairs = [(text, model.translate(text)) for text in texts]

    @torch.no_grad()
    def plain(pair: tuple[str, tv.Translation]) -> None:
        example = model.lay_out(model.source_ids(pair[0]), pair[1].ids)
        model.project(model.forward(model.batch([example]))).log_softmax(-1)

    def traced(pair: tuple[str, tv.Translation]) -> None:
        model.trace(*pair)

    return race({"plain": plain, "traced": traced}, pairs, rounds=5)[0]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sentences", nargs="?", type=Path, help="one a line (default: generated)")
    parser.add_argument("--model", default="en-de")
    parser.add_argument("--count", type=int, default=300, help="sentences to batch")
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--rounds", type=int, default=7, help="of the first 20, one by one")
    options = parser.parse_args()
    torch.set_num_threads(options.threads)
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()

    model = tv.load(options.model)
    if options.sentences:
        with options.sentences.open("rb") as file:
            texts = [line for line in read_lines(file, str(options.sentences)) if line.strip()][
                : options.count
            ]
    else:
        texts = spliced_sentences(model.info.source_language, options.count)
    with tempfile.TemporaryDirectory() as scratch:
        export_marian(model.info.folder, Path(scratch))
        contestants = {
            "transformer-viz": with_ours(model),
            "transformers": with_transformers(Path(scratch)),
            "CTranslate2": with_ours(EngineTranslator(model, "float32")),
            "CTranslate2, int8": with_ours(EngineTranslator(model)),
        }
        alone, _ = race(contestants, [[text] for text in texts[:20]], options.rounds)
        batched, outputs = race(contestants, [texts], rounds=1)
    passes = traced_and_plain(model, texts[:20])

    tokens = statistics.mean(len(model.source_ids(text)) for text in texts)
    print(f"{options.model}, beam {BEAM}, {options.threads} thread(s), {tokens:.1f} tokens a sentence\n")
    print(
        f"| | One sentence, ms | Against transformers | {len(texts):,} batched, s | Against transformers "
        "| Same text as ours |\n|---|---|---|---|---|---|"
    )
    for name in contestants:
        same = statistics.mean(
            a == b for a, b in zip(outputs[name][0], outputs["transformer-viz"][0], strict=True)
        )
        print(
            f"| {name} | {alone[name] * 1000:.0f} | {alone['transformers'] / alone[name]:.2f} "
            f"| {batched[name]:.1f} | {batched['transformers'] / batched[name]:.2f} | {same:.0%} |"
        )
    print(
        f"\nA traced pass takes {passes['traced'] * 1000:.1f} ms, "
        f"{passes['traced'] / passes['plain']:.2f} times a plain one."
    )


if __name__ == "__main__":
    main()

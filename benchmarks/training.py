"""Training speed and peak memory beside nn.Transformer and Marian: `python -m benchmarks.training`.

Each contestant has a process of its own, so that its memory is its own. They take turns on the same batches.
A CPU's speed drifts within seconds, so its turn is one step. A GPU's is a round, to keep its queue full.
"""

import argparse
import itertools
import multiprocessing
import resource
import statistics
import time
from concurrent.futures import ProcessPoolExecutor

import numpy as np
import torch

from benchmarks.training_peers import Marian, PlainLoop, TorchTransformer
from transformer_viz.data.batches import Batch, shuffled_batches
from transformer_viz.data.pairs import Pairs, Sentences
from transformer_viz.model import Transformer
from transformer_viz.model.fast.products import product
from transformer_viz.training.flops import TRAINING_PASSES, forward_flops
from transformer_viz.training.learner import Learner
from transformer_viz.training.presets import PRESETS
from transformer_viz.training.processes import Processes

PEERS = {"nn.Transformer": TorchTransformer, "Marian": Marian}


def random_pairs(vocab_size: int, mean_length: float) -> Pairs:
    """Random ids, in sentences whose lengths vary and agree about as much as real translations' do."""
    random = np.random.default_rng(0)
    source = random.gamma(5, mean_length / 5, 200_000)

    def side(lengths: np.ndarray) -> Sentences:
        offsets = np.concatenate([[0], lengths.round().clip(3, 200).astype(np.int64).cumsum()])
        return Sentences(random.integers(vocab_size - 1, size=offsets[-1], dtype=np.int32), offsets)

    return Pairs(
        side(source), side(source * random.lognormal(0, 0.17, len(source))), np.ones(len(source), np.float32)
    )


class Contestant:
    current: "Contestant"

    def __init__(self, name: str, options: argparse.Namespace) -> None:
        Contestant.current = self
        torch.set_num_threads(options.threads)
        self.device = torch.device(options.device)
        # Whatever the preset says, all use Adam without clipping.
        settings = PRESETS[options.preset].changed(
            compile="compiled" in name, optimizer="adam", clip_norm=0.0
        )
        config = settings.model
        pairs = random_pairs(config.vocab_size, options.length)
        plan = list(itertools.islice(shuffled_batches(pairs, options.tokens, seed=0), options.steps))
        self.batches = [Batch.of(pairs, rows, config.pad_id).to(self.device) for rows in plan]
        rows = np.concatenate(plan)
        lengths = zip(pairs.source.lengths[rows].tolist(), pairs.target.lengths[rows].tolist(), strict=True)
        self.flops = TRAINING_PASSES * sum(sum(forward_flops(config, *pair).values()) for pair in lengths)
        if name == "Marian":
            import transformers.models.marian.modeling_marian  # noqa: F401  (its code is not training memory)
        self.idle_memory = self.peak_memory()
        if name in PEERS:
            self.loop = PlainLoop(PEERS[name](config), config.pad_id, self.device)
        else:
            self.loop = Learner(Transformer(config), settings, Processes(self.device))

    def peak_memory(self) -> float:
        if self.device.type == "cuda":
            return torch.cuda.max_memory_allocated()
        return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024


def wait_for(device: torch.device) -> float:
    if device.type == "cuda":
        torch.cuda.synchronize()
    return time.perf_counter()


def take_turn(steps: list[int]) -> float:
    """Seconds for these batches."""
    contestant = Contestant.current
    start = wait_for(contestant.device)
    for step in steps:
        batch = contestant.batches[step]
        contestant.loop.step(step + 1, [batch], len(batch.scored))
    return wait_for(contestant.device) - start


def totals() -> tuple[int, float, float]:
    """A round's target tokens and useful FLOPs, and the peak bytes so far."""
    contestant = Contestant.current
    tokens = sum(len(batch.scored) for batch in contestant.batches)
    return tokens, contestant.flops, contestant.peak_memory() - contestant.idle_memory


def matmul_rate(device: torch.device) -> float:
    size, dtype = (8192, torch.bfloat16) if device.type == "cuda" else (2048, torch.float32)
    matrix = torch.randn(size, size, dtype=dtype, device=device)
    product(matrix, matrix)
    start = wait_for(device)
    product(matrix, matrix)
    return 2 * size**3 / (wait_for(device) - start)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--preset", default="en-de", choices=PRESETS)
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--tokens", type=int, default=2048, help="per batch")
    parser.add_argument("--length", type=float, default=13, help="mean tokens per sentence")
    parser.add_argument("--steps", type=int, default=3, help="per round")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--compile", action="store_true", help="also measure ours with torch.compile")
    options = parser.parse_args()

    ours = ["transformer-viz", "transformer-viz, compiled"] if options.compile else ["transformer-viz"]
    names = [*ours, *PEERS]
    spawn = multiprocessing.get_context("spawn")
    workers = {name: ProcessPoolExecutor(1, spawn, Contestant, (name, options)) for name in names}
    torch.set_num_threads(options.threads)
    steps = list(range(options.steps))
    turns = [[step] for step in steps] if options.device == "cpu" else [steps]

    def one_round(turns: list[list[int]]) -> dict[str, float]:
        seconds = dict.fromkeys(names, 0.0)
        for turn, name in itertools.product(turns, names):
            seconds[name] += workers[name].submit(take_turn, turn).result()
        return seconds

    one_round(turns[:1])  # to warm up
    rounds, rates = [], []
    for _ in range(options.rounds):
        rounds.append(one_round(turns))
        rates.append(matmul_rate(torch.device(options.device)))

    ceiling = max(rates)
    seconds = {name: statistics.median(each[name] for each in rounds) for name in names}
    faster_peer = min(PEERS, key=seconds.__getitem__)
    print(f"{vars(options)}, torch {torch.__version__}, matmul {ceiling / 1e9:,.0f} GFLOP/s\n")
    print("| | Target tokens/s | Against the faster peer (range) | Share of the matmul rate | Peak MB |")
    print("|---|---|---|---|---|")
    for name, worker in workers.items():
        tokens, flops, memory = worker.submit(totals).result()
        worker.shutdown()
        ratios = [each[faster_peer] / each[name] for each in rounds]
        ratio = f"{statistics.median(ratios):.2f} ({min(ratios):.2f}–{max(ratios):.2f})"
        share = flops / seconds[name] / ceiling
        print(f"| {name} | {tokens / seconds[name]:,.0f} | {ratio} | {share:.0%} | {memory / 1e6:,.0f} |")


if __name__ == "__main__":
    main()

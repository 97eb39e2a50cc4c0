"""Training speed and peak memory beside nn.Transformer and Marian: `python -m benchmarks.training`.

Each contestant has a process of its own, so that its memory is its own. They take turns on the same batches.
"""

import argparse
import multiprocessing
import resource
import statistics
import time
from concurrent.futures import ProcessPoolExecutor
from itertools import islice

import numpy as np
import torch

from benchmarks.training_peers import Marian, PlainLoop, TorchTransformer
from transformer_viz.data.batches import Batch, shuffled_batches
from transformer_viz.data.pairs import Pairs, Sentences
from transformer_viz.model import Transformer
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
        settings = PRESETS[options.preset].changed(compile="compiled" in name, clip_norm=0.0)
        config = settings.model
        pairs = random_pairs(config.vocab_size, options.length)
        plan = list(islice(shuffled_batches(pairs, options.tokens, seed=0), options.steps))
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


def one_round() -> tuple[float, float, float]:
    """Target tokens a second, useful FLOPs a second, and peak bytes."""
    contestant = Contestant.current
    start = wait_for(contestant.device)
    for step, batch in enumerate(contestant.batches, start=1):
        contestant.loop.step(step, [batch], len(batch.scored))
    seconds = wait_for(contestant.device) - start
    tokens = sum(len(batch.scored) for batch in contestant.batches)
    return tokens / seconds, contestant.flops / seconds, contestant.peak_memory() - contestant.idle_memory


def matmul_rate(device: torch.device) -> float:
    size, dtype = (8192, torch.bfloat16) if device.type == "cuda" else (2048, torch.float32)
    matrix, seconds = torch.randn(size, size, dtype=dtype, device=device), []
    for _ in range(8):
        start = wait_for(device)
        matrix @ matrix
        seconds.append(wait_for(device) - start)
    return 2 * size**3 / min(seconds)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--preset", default="en-de", choices=PRESETS)
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--tokens", type=int, default=2048, help="per batch")
    parser.add_argument("--length", type=float, default=13, help="mean tokens per sentence")
    parser.add_argument("--steps", type=int, default=4, help="per round")
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--compile", action="store_true", help="also measure ours with torch.compile")
    options = parser.parse_args()

    names = ["transformer-viz", *["transformer-viz, compiled"] * options.compile, *PEERS]
    spawn = multiprocessing.get_context("spawn")
    workers = {name: ProcessPoolExecutor(1, spawn, Contestant, (name, options)) for name in names}
    for warm_up in [worker.submit(one_round) for worker in workers.values()]:
        warm_up.result()
    rounds = [
        {name: workers[name].submit(one_round).result() for name in names} for _ in range(options.rounds)
    ]
    for worker in workers.values():
        worker.shutdown()

    torch.set_num_threads(options.threads)
    ceiling = matmul_rate(torch.device(options.device))
    medians = {
        name: [statistics.median(each) for each in zip(*(r[name] for r in rounds), strict=True)]
        for name in names
    }
    faster_peer = max(medians[name][0] for name in PEERS)
    print(f"{vars(options)}, torch {torch.__version__}, matmul {ceiling / 1e9:,.0f} GFLOP/s\n")
    print("| | Target tokens/s | Against the faster peer | Share of the matmul rate | Peak MB |")
    print("|---|---|---|---|---|")
    for name, (speed, flops, memory) in medians.items():
        ratios = f"{speed / faster_peer:.2f} | {flops / ceiling:.0%}"
        print(f"| {name} | {speed:,.0f} | {ratios} | {memory / 1e6:,.0f} |")


if __name__ == "__main__":
    main()

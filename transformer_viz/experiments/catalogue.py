"""The experiments by name."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from transformer_viz.experiments import cache, counting, distance, heads, layers, rnn, warmup
from transformer_viz.experiments.ledger import Ledger


@dataclass(frozen=True)
class Experiment:
    file: str
    setup: Any  # a dataclass of what all its runs share
    run: Callable[[Ledger, Any], None]


EXPERIMENTS = {
    "rnn": Experiment("translation.json", rnn.Setup(), rnn.by_length),
    "data": Experiment("translation.json", rnn.Setup(), rnn.by_size),  # shares the runs on all pairs
    "distance": Experiment("distance.json", distance.Setup(), distance.run),
    "counting": Experiment("counting.json", counting.Setup(), counting.run),
    "timing": Experiment("timing.json", layers.Setup(), layers.run),
    "heads": Experiment("heads.json", heads.Setup(), heads.run),
    "warmup": Experiment("warmup.json", warmup.Setup(), warmup.run),
    "cache": Experiment("cache.json", cache.Setup(), cache.run),
}

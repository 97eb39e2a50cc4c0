"""CPU seconds for one training step of some twins, side by side on one thread.

The shipped twins were not all trained on one machine, so their logged seconds cannot be compared.

    python benchmarks/twin_steps.py > checkpoints/twins/step_seconds.json
"""

import json
import time
from itertools import islice

import torch

from transformer_viz.data.batches import Batch, shuffled_batches
from transformer_viz.data.prepare import prepare
from transformer_viz.model.twins.building import build_model
from transformer_viz.training.learner import Learner
from transformer_viz.training.presets import PRESETS
from transformer_viz.training.processes import join_processes
from transformer_viz.training.variants import variant_changes

VARIANTS = ("baseline", "batch-norm", "recurrent")
UNTIMED, TIMED = 3, 30


def main() -> None:
    torch.set_num_threads(1)
    baseline = PRESETS["twin"]
    data = prepare(baseline.data, baseline.model.vocab_size, None)
    plan = islice(shuffled_batches(data.train, baseline.batch_tokens, baseline.seed), UNTIMED + TIMED)
    seconds = dict.fromkeys(VARIANTS, 0.0)
    with join_processes("cpu") as processes:
        recipes = {name: baseline.changed(**variant_changes(name, baseline)) for name in VARIANTS}
        learners = {name: Learner(build_model(each.model), each, processes) for name, each in recipes.items()}
        for step, rows in enumerate(plan, start=1):
            batch = Batch.of(data.train, rows, data.tokenizer.pad_id)
            for name, learner in learners.items():  # in turns, so that all meet the same load
                start = time.process_time()
                learner.step(step, [batch], len(batch.scored))
                if step > UNTIMED:
                    seconds[name] += time.process_time() - start
    print(json.dumps({name: round(total / TIMED, 3) for name, total in seconds.items()}))


if __name__ == "__main__":
    main()

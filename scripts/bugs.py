"""Trains the runs of the Build page's Find the bug again: `python -m scripts.bugs`."""

import torch

from transformer_viz.views.build.bugs import BUGS
from transformer_viz.views.build.runs import HEALTHY, TRIED, make_run, save_runs


def main() -> None:
    torch.set_num_threads(1)
    runs = {}
    for name, slip in {HEALTHY: None, **{name: bug.slip for name, bug in BUGS.items()}}.items():
        run = runs[name] = make_run(slip)
        right = f"{run.right_alone} alone, {run.right_batched} batched"
        print(f"{name}: loss {run.losses[-1]}; right of {TRIED}: {right}; {' '.join(run.alone)}", flush=True)
    save_runs(runs)


if __name__ == "__main__":
    main()

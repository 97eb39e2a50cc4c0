"""The deletion test of the attribution methods: `python -m benchmarks.deletion MODEL…`."""

import sys

import transformer_viz as tv
from transformer_viz.views.circuits.deletion import deletion_test


def main() -> None:
    print("| Model | Occlusion | Gradient × input | Integrated gradients | Attention | Random |")
    print("|---|---|---|---|---|---|")
    for name in sys.argv[1:] or ["en-de"]:
        cells = []
        for _, rows in deletion_test(tv.load(name)).groupby("method", sort=False):
            whole, first = rows.iloc[0], rows.iloc[1]
            lost = 1 - rows.difference.iloc[1:].mean() / whole.difference
            cells.append(f"{lost:.0%} ({first.found * first.sentences:.0f})")
        print(f"| {name} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()

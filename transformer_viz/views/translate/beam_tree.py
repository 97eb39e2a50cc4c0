"""§6.1 A beam search laid out as a tree."""

from collections.abc import Sequence

import pandas as pd

from transformer_viz.backends.protocol import Vocabulary
from transformer_viz.generate.beam_search import Branch


def beam_tree(
    steps: Sequence[Sequence[Branch]], winner: Sequence[int], vocabulary: Vocabulary, pruned: int = 3
) -> pd.DataFrame:
    """One row per node: each step's kept branches and the `pruned` best of those dropped.

    `fate` is "winner", "kept" or "pruned". Nodes follow their parents' order, so no edges cross and the
    winner runs straight along lane 0.
    """
    lanes: dict[tuple[int, ...], int] = {(): 0}
    rows = []
    for step, branches in enumerate(steps):
        ranked = sorted(branches, key=lambda branch: -branch.total)
        shown = [branch for branch in ranked if branch.kept]
        shown += [branch for branch in ranked if not branch.kept][:pruned]
        winning = tuple(winner[: step + 1])
        shown.sort(key=lambda branch: (lanes[branch.ids[:-1]], branch.ids != winning))
        for lane, branch in enumerate(shown, start=0 if step < len(winner) else 1):
            lanes[branch.ids] = lane
            rows.append(
                {
                    "step": step,
                    "lane": lane,
                    "parent_lane": lanes[branch.ids[:-1]],
                    "token": vocabulary.tokens(branch.ids[-1:])[0],
                    "text": vocabulary.decode(branch.ids),
                    "ids": " ".join(map(str, branch.ids)),
                    "log_prob": branch.log_prob,
                    "total": branch.total,
                    "fate": "winner" if branch.ids == winning else "kept" if branch.kept else "pruned",
                }
            )
    return pd.DataFrame(rows)


def first_step_behind(tree: pd.DataFrame) -> int | None:
    """The first step at which another branch led the winner, if one ever did."""
    winner = tree[tree.fate == "winner"].set_index("step").total
    behind = winner < tree.groupby("step").total.max()[winner.index]
    return int(winner.index[behind][0]) if behind.any() else None

"""One sentence's attention over the steps of a run and, on a synthetic task, the alignment it should find."""

import re
from dataclasses import dataclass

import torch
from torch import Tensor

from transformer_viz.core.language import tr
from transformer_viz.core.spec import Kind
from transformer_viz.core.trace import Rows
from transformer_viz.data import synthetic
from transformer_viz.store.runs import Snapshot, read_snapshots
from transformer_viz.views.shared.maps import END_TOKEN, AttentionMap
from transformer_viz.views.shared.run_logs import Run


@dataclass(frozen=True, eq=False)
class Replay:
    snapshots: list[Snapshot]  # of one sentence, in order of step
    source_language: str = ""
    target_language: str = ""
    task: str | None = None  # one of `synthetic.TASKS`

    @property
    def steps(self) -> list[int]:
        return [snapshot.step for snapshot in self.snapshots]

    def at(self, step: int) -> Snapshot:
        """The latest snapshot that is not past `step`."""
        return next((shot for shot in reversed(self.snapshots) if shot.step <= step), self.snapshots[0])

    def maps(self, step: int, kind: Kind, rows: Rows = "predicted") -> AttentionMap:
        """Every head of every layer."""
        shot = self.at(step)
        tokens, languages = (
            (shot.source_tokens, shot.target_tokens),
            (self.source_language, self.target_language),
        )
        return AttentionMap.from_tokens(shot.attention[kind], kind, *tokens, *languages, rows)

    def right_alignment(self) -> AttentionMap | None:
        """None but on a synthetic task whose every letter is one token."""
        if self.task is None:
            return None
        shot = self.snapshots[0]
        right = right_alignment(self.task, shot.source_text)
        fits = (right.keys.labels, right.queries.labels) == (shot.source_tokens, shot.target_tokens)
        return right if fits else None

    def agreement(self, step: int) -> Tensor | None:
        """`[layer, head]`: the mean weight that each cross-attention head puts on the right letter."""
        if (right := self.right_alignment()) is None:
            return None
        return (self.at(step).attention["cross"] * right.weights).sum((-2, -1)) / right.weights.sum()

    def clearest_head(self, kind: Kind) -> tuple[int, int]:
        """The layer and head that end closest to the right alignment or, without one, the most selective.

        A selective head gives each query a key of its own: one that sends every query to the same key is not.
        """
        last = self.snapshots[-1]
        scores = self.agreement(last.step) if kind == "cross" else None
        if scores is None:
            maps = self.maps(last.step, kind)
            words = torch.tensor([token != END_TOKEN for token in maps.keys.labels])
            scores = (maps.weights.amax(-2) * words).sum(-1)
            if kind == "cross":  # early layers follow the token read, which looks one row off
                scores[: (len(scores) - 1) // 2] = 0
        layer, head = divmod(int(scores.argmax()), scores.size(1))
        return layer, head


def right_alignment(task: str, source: str) -> AttentionMap:
    """Weight 1 on the letter that each output letter comes from. The end token's row has no right key."""
    letters, positions = [f"▁{letter}" for letter in source.split()], synthetic.alignment(task, source)
    weights = torch.zeros(len(positions) + 1, len(letters) + 1)
    weights[range(len(positions)), positions] = 1
    answer = [letters[position] for position in positions]
    return AttentionMap.from_tokens(weights, "cross", [*letters, END_TOKEN], [*answer, END_TOKEN])


def readable(translation: str, most: int) -> str:
    """An untrained model writes single bytes that spell nothing, and repeats itself up to the limit."""
    stray = tr("(stray bytes)")
    text = re.sub(r"\s*(?:[\ufffd\x00-\x08\x0e-\x1f\x7f]\s*)+", f" {stray} ", translation).strip()
    return text if len(text) <= most else text[:most] + "…"


def load_replays(run: Run) -> dict[str, Replay]:
    """By source sentence."""
    by_sentence: dict[str, list[Snapshot]] = {}
    for snapshot in sorted(read_snapshots(run.folder), key=lambda shot: shot.step):
        by_sentence.setdefault(snapshot.source_text, []).append(snapshot)
    languages = run.settings.get("source_language", ""), run.settings.get("target_language", "")
    task = next(
        (task for task in synthetic.TASKS if run.settings.get("train") == [f"synthetic:{task}"]), None
    )
    return {text: Replay(snapshots, *languages, task) for text, snapshots in by_sentence.items()}

"""One sentence's attention over the steps of a run and, on a synthetic task, the alignment it should find."""

from dataclasses import dataclass, replace

import torch
from torch import Tensor

from transformer_viz.analysis.maps import END_TOKEN, AttentionMap
from transformer_viz.analysis.runs import Run
from transformer_viz.data import synthetic
from transformer_viz.probe import Kind
from transformer_viz.runs import Snapshot, read_snapshots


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

    def maps(self, step: int, kind: Kind) -> AttentionMap:
        """Every head of every layer."""
        shot = self.at(step)
        tokens, languages = (
            (shot.source_tokens, shot.target_tokens),
            (self.source_language, self.target_language),
        )
        return AttentionMap.from_tokens(shot.attention[kind], kind, *tokens, *languages)

    def right_alignment(self) -> AttentionMap | None:
        """Weight 1 on the letter that each output letter comes from. The end token has no right row."""
        shot = self.snapshots[0]
        if self.task is None or len(shot.source_tokens) != len(shot.source_text.split()) + 1:
            return None
        positions = synthetic.alignment(self.task, shot.source_text)
        if len(shot.target_tokens) != len(positions) + 1:
            return None
        weights = torch.zeros(len(shot.target_tokens), len(shot.source_tokens))
        weights[range(len(positions)), positions] = 1
        return replace(self.maps(0, "cross"), weights=weights)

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
        layer, head = divmod(int(scores.argmax()), scores.size(1))
        return layer, head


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

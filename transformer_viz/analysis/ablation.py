"""What one sentence loses when heads are switched off."""

from collections.abc import Callable
from dataclasses import dataclass
from difflib import SequenceMatcher

import pandas as pd
import torch
from torch import Tensor

from transformer_viz.analysis.rerun import Rerun
from transformer_viz.backends.passes import Example
from transformer_viz.core.edits import AblateHead
from transformer_viz.core.errors import InputError
from transformer_viz.core.language import tr
from transformer_viz.core.spec import Kind
from transformer_viz.generate.model import Model, Target, log_probs_of
from transformer_viz.generate.search import Output


@dataclass(frozen=True, eq=False)
class Effect:
    """An output of the whole model, and what some edits make of its tokens."""

    before: Output
    edited_log_probs: list[float]

    @property
    def log_prob_change(self) -> float:
        """In nats. Below 0, the edits made the output less likely."""
        return sum(self.edited_log_probs) - sum(self.before.log_probs)

    def frame(self) -> pd.DataFrame:
        table = pd.DataFrame(
            {"token": self.before.tokens, "before": self.before.log_probs, "after": self.edited_log_probs}
        )
        return table.assign(change=table.after - table.before).rename_axis("position").reset_index()


def check_predicts(model: Model, text: str) -> None:
    if not model.info.classes:
        raise InputError(
            tr("This model was saved without the part that predicts words, so it has no prediction to lose.")
        )
    if not model.task.has_output(text):
        raise InputError(
            tr("Put [MASK] in place of a word, to see which heads the model needs to fill it in.")
        )


@torch.inference_mode()
def single_head_changes(
    model: Model,
    text: str,
    target: Target,
    kind: Kind,
    on_progress: Callable[[int, int], None] = lambda done, total: None,
) -> Tensor:
    """`[layer, head]`: the change in the target's log-probability with only that head off, in nats."""
    whole, layers = model.trace(text, target), model.info.layers(kind)
    ids = {stack: stream.ids for stack, stream in whole.streams.items()}
    rerun = Rerun(model, [Example(ids, whole.target.ids, whole.target_rows)])
    trials = [[AblateHead(kind, layer, head)] for layer in range(layers) for head in range(model.info.heads)]
    totals = []
    for (states,) in rerun.each(trials):
        totals.append(log_probs_of(model.project(states[whole.target_rows]), whole.target.ids).sum().item())
        on_progress(len(totals), len(trials))
    return torch.tensor(totals).view(layers, -1) - whole.log_probs.sum()


def changed_words(old: str, new: str) -> tuple[list[tuple[str, bool]], list[tuple[str, bool]]]:
    """Each text as runs of words, marked true where the other text lacks them."""
    old_words, new_words = old.split(), new.split()
    runs = SequenceMatcher(None, old_words, new_words, autojunk=False).get_opcodes()
    return (
        [(" ".join(old_words[start:end]), tag != "equal") for tag, start, end, _, _ in runs if start < end],
        [(" ".join(new_words[start:end]), tag != "equal") for tag, _, _, start, end in runs if start < end],
    )

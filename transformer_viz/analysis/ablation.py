"""What one sentence loses when heads are switched off."""

from collections.abc import Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher

import pandas as pd
import torch
from torch import Tensor

from transformer_viz.backends.translator import Translation, Translator
from transformer_viz.probe import AblateHead, Edit, Kind


@dataclass(frozen=True, eq=False)
class Effect:
    """A translation before and after some edits."""

    before: Translation
    after: Translation
    edited_log_probs: list[float]  # of each token of `before`, under the edits

    @property
    def log_prob_change(self) -> float:
        """In nats, of the old translation. Below 0, the edits made it less likely."""
        return sum(self.edited_log_probs) - sum(self.before.log_probs)

    def frame(self) -> pd.DataFrame:
        table = pd.DataFrame(
            {"token": self.before.tokens, "before": self.before.log_probs, "after": self.edited_log_probs}
        )
        return table.assign(change=table.after - table.before).rename_axis("position").reset_index()


def effect_of(
    model: Translator, text: str, before: Translation, after: Translation, edits: Sequence[Edit]
) -> Effect:
    """`before` and `after` are the model's translations of `text` without and with `edits`."""
    return Effect(before, after, model.trace(text, before, edits=edits).log_probs.tolist())


def single_head_changes(model: Translator, text: str, translation: Translation, kind: Kind) -> Tensor:
    """`[layer, head]`: the change in the translation's log-probability with only that head off, in nats."""
    layers, heads = range(model.info.layers(kind)), range(model.info.heads)
    (whole,) = model.score([text], [translation])
    without = [
        [model.score([text], [translation], [AblateHead(kind, layer, head)])[0] for head in heads]
        for layer in layers
    ]
    return torch.tensor(without) - whole


def changed_words(old: str, new: str) -> tuple[list[tuple[str, bool]], list[tuple[str, bool]]]:
    """Each text as runs of words, marked true where the other text lacks them."""
    old_words, new_words = old.split(), new.split()
    runs = SequenceMatcher(None, old_words, new_words, autojunk=False).get_opcodes()
    return (
        [(" ".join(old_words[start:end]), tag != "equal") for tag, start, end, _, _ in runs if start < end],
        [(" ".join(new_words[start:end]), tag != "equal") for tag, _, _, start, end in runs if start < end],
    )

"""What one sentence loses when heads are switched off."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from difflib import SequenceMatcher

import pandas as pd
import torch
from torch import Tensor

from transformer_viz.core.edits import AblateHead
from transformer_viz.core.spec import Kind
from transformer_viz.generate.translator import Translation, Translator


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


def single_head_changes(
    model: Translator,
    text: str,
    translation: Translation,
    kind: Kind,
    around_each: Callable[[], AbstractContextManager[object]] = nullcontext,
) -> Tensor:
    """`[layer, head]`: the change in the translation's log-probability with only that head off, in nats.

    Each pass of the model runs inside `around_each()`, where a server can let others have a turn.
    """

    def log_prob(*edits: AblateHead) -> float:
        with around_each():
            return model.score([text], [translation], edits)[0]

    layers, heads = range(model.info.layers(kind)), range(model.info.heads)
    without = [[log_prob(AblateHead(kind, layer, head)) for head in heads] for layer in layers]
    return torch.tensor(without) - log_prob()


def changed_words(old: str, new: str) -> tuple[list[tuple[str, bool]], list[tuple[str, bool]]]:
    """Each text as runs of words, marked true where the other text lacks them."""
    old_words, new_words = old.split(), new.split()
    runs = SequenceMatcher(None, old_words, new_words, autojunk=False).get_opcodes()
    return (
        [(" ".join(old_words[start:end]), tag != "equal") for tag, start, end, _, _ in runs if start < end],
        [(" ".join(new_words[start:end]), tag != "equal") for tag, _, _, start, end in runs if start < end],
    )

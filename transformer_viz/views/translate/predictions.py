"""What the decoder thought at each step: its confidence, its other candidates, and each layer's guess."""

import math

import pandas as pd
import torch
from torch import Tensor

from transformer_viz.backends.protocol import Vocabulary
from transformer_viz.core.trace import Trace
from transformer_viz.generate.model import Model
from transformer_viz.generate.translator import Translation
from transformer_viz.views.shared.cells import cells

UNSURE_BELOW = 0.5  # chosen on validation data with `python -m scripts.out_of_depth`


def confidence(translation: Translation) -> float:
    """The geometric mean of its tokens' probabilities."""
    return math.exp(sum(translation.log_probs) / max(1, len(translation.log_probs)))


def confident_pieces(translation: Translation, vocabulary: Vocabulary) -> list[tuple[str, float]]:
    """The translation's text, cut by token, with each one's probability. The bytes of a character are one."""
    pieces, shown, log_prob = [], "", 0.0
    for end, token_log_prob in enumerate(translation.log_probs, start=1):
        log_prob += token_log_prob
        text = " ".join(vocabulary.decode(translation.ids[:end]).split())
        if len(text) > len(shown) and translation.text.startswith(text):
            pieces.append((text[len(shown) :], math.exp(log_prob)))
            shown, log_prob = text, 0.0
    return pieces


def candidates(trace: Trace, model: Model, count: int = 6) -> pd.DataFrame:
    """Each step's `count` likeliest tokens. If the token taken is not among them, it replaces the last."""
    probabilities = _read_out(trace, model, _layers(model) - 1)
    ids = probabilities.topk(min(count, probabilities.size(1))).indices
    taken = torch.tensor(trace.target_ids)
    ids[:, -1] = torch.where((ids == taken[:, None]).any(1), ids[:, -1], taken)
    return _table(trace, model, "place", ids, probabilities.gather(1, ids))


def logit_lens(trace: Trace, model: Model) -> pd.DataFrame:
    """Each step's likeliest token, had the decoder stopped after each layer (nostalgebraist 2020)."""
    best = [_read_out(trace, model, layer).max(-1) for layer in range(_layers(model))]
    ids = torch.stack([guess.indices for guess in best], dim=1)
    return _table(trace, model, "layer", ids, torch.stack([guess.values for guess in best], dim=1))


def token_probabilities(trace: Trace) -> pd.DataFrame:
    columns = {
        "token": trace.target_tokens,
        "probability": trace.log_probs.exp(),
        "log_prob": trace.log_probs,
    }
    return pd.DataFrame(columns).rename_axis("step").reset_index()


def alternatives(translation: Translation) -> pd.DataFrame:
    """The translations that the beam finished, best first."""
    rows = [
        (one.text, one.score, math.exp(sum(one.log_probs)))
        for one in (translation, *translation.alternatives)
    ]
    return pd.DataFrame(rows, columns=["translation", "score", "probability"])


@torch.inference_mode()
def _read_out(trace: Trace, model: Model, layer: int) -> Tensor:
    residual = trace.sites[f"{model.info.stacks[-1]}.{layer}.feed_forward.residual"]
    return model.read_out(residual[trace.target_rows]).softmax(-1).cpu()


def _layers(model: Model) -> int:
    return model.info.layers(model.info.stacks[-1])


def _table(trace: Trace, model: Model, column: str, ids: Tensor, probabilities: Tensor) -> pd.DataFrame:
    return cells(ids, "step", column, "id").assign(
        token=model.vocabulary.tokens(ids.flatten().tolist()),
        probability=probabilities.flatten().numpy(),
        taken=(ids == torch.tensor(trace.target_ids)[:, None]).flatten().numpy(),
    )

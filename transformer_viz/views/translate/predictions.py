"""What the model thought at each step: its probabilities, its other candidates, and each layer's guess."""

import math
from typing import NamedTuple

import pandas as pd
import torch
from torch import Tensor

from transformer_viz.core.trace import Trace
from transformer_viz.core.words import follows_break
from transformer_viz.generate.model import Model
from transformer_viz.generate.search import Output, Search
from transformer_viz.views.shared.cells import cells


class Piece(NamedTuple):
    text: str
    probability: float
    at: int  # of its token in the output, or of the least likely where it has several


def pieces(model: Model, text: str, output: Output) -> list[Piece]:
    """The output's text, cut by token. The bytes of a character are one piece."""
    source, found, shown, start = model.source_ids(text), [], "", model.opened(output)
    for end in range(1, len(output.ids) + 1):
        spelt = model.spell(source, output.ids[:end])
        if len(spelt) > len(shown) and output.text.startswith(spelt):
            at = min(range(start, end), key=output.log_probs.__getitem__)
            found.append(Piece(spelt[len(shown) :], math.exp(sum(output.log_probs[start:end])), at))
            shown, start = spelt, end
    return found


def distribution(
    trace: Trace, model: Model, position: int, search: Search | None = None, count: int = 10
) -> pd.DataFrame:
    """The `count` likeliest tokens at a position of the last stack, and then all others as one blank token.

    Where `search` samples, `chance` is that of being drawn, and `drawable` counts the row's tokens with any.
    """
    logits = _logits(trace, model, [position])[0]
    ids = logits.topk(min(count, len(logits))).indices

    def with_the_rest(values: Tensor) -> list[float]:
        return [*values[ids].tolist(), values.index_fill(0, ids, 0).sum().item()]

    table = pd.DataFrame(
        {
            "id": [*ids.tolist(), -1],
            "token": [*model.output_tokens(ids.tolist()), ""],
            "probability": with_the_rest(logits.softmax(-1)),
        }
    )
    if not (search and search.temperature):
        return table if len(ids) < len(logits) else table[:-1]  # a classifier may have no others
    chances = search.chances(logits)
    return table.assign(chance=with_the_rest(chances), drawable=with_the_rest((chances > 0).long()))


def opens_at(trace: Trace, step: int) -> bool:
    """Whether this step's token opens a word even without a space, as a chat's answer does."""
    read = trace.read
    return "decoder" in trace.streams and follows_break(
        read.tokens, read.special, trace.target_rows[step] + 1
    )


def extended(lead: list[int], table: pd.DataFrame, row: int) -> list[int] | None:
    """`lead` and the token in a row of `distribution`, unless that row stands for all others."""
    return [*lead, int(table.id[row])] if table.token[row] else None


def candidates(trace: Trace, model: Model, count: int = 6) -> pd.DataFrame:
    """Each step's `count` likeliest tokens. If the token taken is not among them, it replaces the last."""
    probabilities = _logits(trace, model, trace.target_rows).softmax(-1)
    ids = probabilities.topk(min(count, probabilities.size(1))).indices
    taken = torch.tensor(trace.target_ids)
    ids[:, -1] = torch.where((ids == taken[:, None]).any(1), ids[:, -1], taken)
    return _table(trace, model, "place", ids, probabilities.gather(1, ids))


def logit_lens(trace: Trace, model: Model) -> pd.DataFrame:
    """Each step's likeliest token, had the model stopped after each layer (nostalgebraist 2020)."""
    best = [
        _read_out(trace, model, layer, trace.target_rows).softmax(-1).max(-1)
        for layer in range(_layers(model))
    ]
    ids = torch.stack([guess.indices for guess in best], dim=1)
    return _table(trace, model, "layer", ids, torch.stack([guess.values for guess in best], dim=1))


def token_probabilities(trace: Trace) -> pd.DataFrame:
    columns = {
        "token": trace.target_tokens,
        "probability": trace.log_probs.exp(),
        "log_prob": trace.log_probs,
    }
    return pd.DataFrame(columns).rename_axis("step").reset_index()


def alternatives(translation: Output) -> pd.DataFrame:
    """The translations that the beam finished, best first."""
    rows = [
        (one.text, one.score, math.exp(sum(one.log_probs)))
        for one in (translation, *translation.alternatives)
    ]
    return pd.DataFrame(rows, columns=["translation", "score", "probability"])


def _logits(trace: Trace, model: Model, positions: list[int]) -> Tensor:
    if trace.logits is None:  # a trace saved in format 1
        return _read_out(trace, model, _layers(model) - 1, positions)
    return trace.logits[positions]


@torch.no_grad()
def _read_out(trace: Trace, model: Model, layer: int, positions: list[int]) -> Tensor:
    residual = trace.sites[f"{model.info.stacks[-1]}.{layer}.feed_forward.residual"]
    return model.read_out(residual[positions]).cpu()


def _layers(model: Model) -> int:
    return model.info.layers(model.info.stacks[-1])


def _table(trace: Trace, model: Model, column: str, ids: Tensor, probabilities: Tensor) -> pd.DataFrame:
    return cells(ids, "step", column, "id").assign(
        token=model.output_tokens(ids.flatten().tolist()),
        probability=probabilities.flatten().numpy(),
        taken=(ids == torch.tensor(trace.target_ids)[:, None]).flatten().numpy(),
    )

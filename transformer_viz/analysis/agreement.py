"""How far each cross head agrees with the others about a target token's source.

A decoder row reads one token and predicts the next. Some heads look at the source of the token
predicted and others at the source of the token read, so every head is tried both ways.
"""

import torch
import torch.nn.functional as F
from torch import Tensor

from transformer_viz.core.trace import Rows, Trace

ROWS: tuple[Rows, ...] = ("predicted", "read")

# Labelled the wrong way, a head votes for the neighbouring token. Were both labellings equal,
# that neighbour would tie with the right token.
_READ_VOTE = 0.5
_QUORUM = 1e-3  # below this, no other head has an opinion


def agreement_by_token(trace: Trace) -> dict[Rows, Tensor]:
    """`[layer, head, target token]`: a head's weight on the source token that the other heads vote for.

    A head votes with what it gives a token in this row beyond what it gives it in every row. So a sink
    has no vote, whether it rests on the end of the sentence or on a full stop. Special targets get NaN.
    """
    weights = trace.attention["cross"]
    votes = (weights - weights.mean(-2, keepdim=True)).clamp(min=0) * ~torch.tensor(trace.source_special)
    votes = votes + _READ_VOTE * by_token(votes, "read")
    others = votes.sum((0, 1)) - votes
    # A verb or a noun draws votes from its whole phrase, so each row counts only by its share of them.
    support, choice = (others * F.normalize(others, p=1, dim=-2)).max(-1, keepdim=True)
    special = torch.tensor(trace.target_special)
    chosen = {rows: by_token(weights, rows).gather(-1, choice) * (support > _QUORUM) for rows in ROWS}
    return {rows: weight[..., 0].masked_fill(special, torch.nan) for rows, weight in chosen.items()}


def by_token(weights: Tensor, rows: Rows) -> Tensor:
    """Row `i` belongs to target token `i`. Nothing reads the last token, so its row is zero."""
    return weights if rows == "predicted" else F.pad(weights[..., 1:, :], (0, 0, 0, 1))

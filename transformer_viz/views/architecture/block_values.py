"""The tensors that one sentence sends through a block."""

from dataclasses import dataclass, replace

import pandas as pd
import torch
from torch import Tensor

from transformer_viz.core.spec import ModelSpec, Stack
from transformer_viz.core.trace import Trace
from transformer_viz.generate.model import Model
from transformer_viz.views.shared.blocks import Block
from transformer_viz.views.shared.maps import Axis, attention_map

_CANDIDATES = 2  # of each row, shown out of the whole vocabulary


@dataclass(frozen=True, eq=False)
class Values:
    """`[token, feature]` or `[head, token, feature]`. Features are numbered, unless `columns` names them."""

    tensor: Tensor
    rows: Axis
    features: str
    columns: Axis | None = None
    width: int | None = None  # of the whole tensor, when only some columns are kept
    probabilities: bool = False

    @property
    def shape(self) -> tuple[int, ...]:
        return (*self.tensor.shape[:-1], self.width or self.tensor.size(-1))

    @property
    def axes(self) -> tuple[str, ...]:
        return ("head", "token", self.features)[-self.tensor.dim() :]

    def of_head(self, head: int) -> "Values":
        return replace(self, tensor=self.tensor[head])

    def frame(self) -> pd.DataFrame:
        columns = self.columns.labels if self.columns else range(self.tensor.size(1))
        table = pd.DataFrame(self.tensor.numpy(), columns=[f"{self.features} {name}" for name in columns])
        table.insert(0, "token", self.rows.labels)
        return table


@torch.no_grad()
def block_values(model: Model, trace: Trace, block: Block) -> dict[str, Values]:
    """By the names that the block's equations use, in the order computed."""
    own = attention_map(trace, block.stack, rows="read").queries

    def states(site: str) -> Values:
        return Values(trace.sites[site], own, "d_model")

    if block.role == "embedding":
        return {"e": states(f"{block.stack}.embeddings")}
    if block.role == "positions" and model.info.positions == "relative":
        return {"B": Values(model.position_bias(block.stack, len(own.labels)).cpu(), own, "key", own)}
    if (
        block.role == "positions"
        and (table := model.position_table()) is not None
        and model.info.positions == "rotary"
    ):
        return {"cos ωt": Values(table[: len(own.labels)].cos().cpu(), own, "pair")}
    if block.role == "positions":
        e, p = states(f"{block.stack}.embeddings"), states(f"{block.stack}.positions")
        name = "PE" if model.info.positions == "sinusoidal" else "P"
        return {"e": e, name: p, "x": replace(e, tensor=e.tensor + p.tensor)}
    if block.role == "input_norm":
        return {"output": states(f"{block.stack}.input")}

    stream = _stream(block.stack, model.info)
    if block.role == "final_norm":
        return {"z": states(stream[-1]), "output": states(f"{block.stack}.output")}
    if block.role in ("linear", "softmax"):
        logits, probabilities = _predictions(model, trace, trace.sites[stream[-1]])
        if block.role == "softmax":
            return {"logits": logits, "p": probabilities}
        return {"x": states(f"{block.stack}.output"), "logits": logits}

    scope = block.name.removesuffix("_norm")
    x = states(stream[stream.index(f"{scope}.residual") - 1])
    if block.role in ("add_norm", "pre_norm"):
        return {"x": x, "Sublayer": states(f"{scope}.output"), "y": states(f"{scope}.residual")}
    if model.info.norm == "pre":
        x = replace(x, tensor=model.normalised(f"{block.name}_norm", x.tensor).cpu())
    inner = {"hidden": Values(trace.sites[f"{scope}.hidden"], own, "d_ff")} if not block.kind else {}
    return {"x": x} | (inner or _attention(trace, block)) | {"y": states(f"{scope}.output")}


def _attention(trace: Trace, block: Block) -> dict[str, Values]:
    assert block.kind
    labelled = attention_map(trace, block.kind, rows="read")
    queries, keys = labelled.queries, labelled.keys
    memory = {"m": Values(trace.sites["encoder.output"], keys, "d_model")} if block.kind == "cross" else {}
    return memory | {
        "Q": Values(trace.sites[f"{block.name}.q"], queries, "d_k"),
        "K": Values(trace.sites[f"{block.name}.k"], keys, "d_k"),
        "V": Values(trace.sites[f"{block.name}.v"], keys, "d_v"),
        "softmax": Values(trace.sites[f"{block.name}.weights"], queries, "key", keys, probabilities=True),
        "heads": Values(trace.sites[f"{block.name}.heads"], queries, "d_v"),
    }


def _stream(stack: Stack, info: ModelSpec) -> list[str]:
    """The sites between the sub-layers, from the bottom of the stack to its top."""
    sums = [site for site in info.sites if site.startswith(stack) and site.endswith(".residual")]
    return [f"{stack}.input", *sums]


def _predictions(model: Model, trace: Trace, residual: Tensor) -> tuple[Values, Values]:
    """Logits and probabilities, in the columns of the tokens that some row ranks highest."""
    logits = model.read_out(residual).cpu()
    kept = list(dict.fromkeys(logits.topk(_CANDIDATES).indices.flatten().tolist()))
    columns = Axis(model.vocabulary.tokens(kept), [False] * len(kept), "predicted", trace.target_language)
    rows = attention_map(trace, model.info.stacks[-1], rows="read").queries
    scores = Values(logits[:, kept], rows, "vocabulary", columns, width=logits.size(1))
    return scores, replace(scores, tensor=logits.softmax(-1)[:, kept], probabilities=True)

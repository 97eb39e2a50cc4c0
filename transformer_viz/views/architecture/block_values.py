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
from transformer_viz.views.shared.waves import alternates

_CANDIDATES = 2  # of each row, shown out of the whole vocabulary
_LABELS = 20


@dataclass(frozen=True, eq=False)
class Values:
    """`[token, feature]` or `[head, token, feature]`. Features are numbered, unless `columns` names them."""

    tensor: Tensor
    rows: Axis
    features: str
    columns: Axis | None = None
    width: int | None = None  # of the whole tensor, when only some columns are kept
    probabilities: bool = False
    alternating: bool = False  # it holds sines and cosines in turn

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
    info, stack = model.info, block.stack
    own = attention_map(trace, stack, rows="read").queries

    def states(site: str) -> Values:
        return Values(trace.sites[site], own, "d_model")

    if block.role in ("embedding", "positions", "input_norm"):
        return _inputs(model, trace, block, states(f"{stack}.embeddings"))
    stream = _stream(stack, info)
    if block.role == "final_norm":
        return {"z": states(stream[-1]), "output": states(f"{stack}.output")}
    if block.role in ("linear", "softmax"):
        x = states(f"{stack}.output")
        if info.labels:  # a classifier reads the first token alone
            x = Values(x.tensor[:1], replace(own, labels=own.labels[:1], special=own.special[:1]), "d_model")
        logits, probabilities = _predictions(model, trace, x.rows)
        if block.role == "softmax":
            return {"logits": logits, "p": probabilities}
        return {"x": x, "logits": logits}

    scope = block.name.removesuffix("_norm")
    x = read = states(stream[stream.index(f"{scope}.residual") - 1])
    if info.norm == "pre":
        given = trace.sites[info.input_site(stack, block.layer or 0, block.part.removesuffix("_norm"))]
        read = replace(x, tensor=model.normalised(f"{scope}_norm", given).cpu())
    if block.role in ("add_norm", "pre_norm"):
        before = {"x": x, info.normaliser: read} if info.norm == "pre" else {"x": x}
        return before | {"Sublayer": states(f"{scope}.output"), "y": states(f"{scope}.residual")}
    inner = _attention(trace, block) if block.kind else _feed_forward(model, trace, block, read)
    return {"x": read} | inner | {"y": states(f"{scope}.output")}


def _inputs(model: Model, trace: Trace, block: Block, e: Values) -> dict[str, Values]:
    info, stack, length = model.info, block.stack, len(e.tensor)
    if block.role == "embedding":
        stored = model.parts[f"{stack}.embedding"].weight[trace.streams[stack].ids].cpu()
        if info.segments and f"{stack}.embeddings" not in trace.edited_sites:
            return {"E": replace(e, tensor=stored), "S": replace(e, tensor=e.tensor - stored), "e": e}
        return {"e": e} if info.embedding_scale == 1 else {"E": replace(e, tensor=stored), "e": e}
    if info.positions == "relative":
        return {"B": Values(model.position_bias(stack, length).cpu(), e.rows, "key", e.rows)}
    if info.positions == "rotary" and (table := model.position_table()) is not None:
        angles = table[:length].cpu()
        return {
            "sin ωt": Values(angles.sin(), e.rows, "pair"),
            "cos ωt": Values(angles.cos(), e.rows, "pair"),
        }
    e = replace(e, alternating=alternates(info))
    p = replace(e, tensor=trace.sites[f"{stack}.positions"])
    total = replace(e, tensor=e.tensor + p.tensor)
    if block.role == "input_norm":
        return {"z": total, "output": replace(e, tensor=trace.sites[f"{stack}.input"])}
    return {"e": e, "PE" if info.positions == "sinusoidal" else "P": p, "x": total}


def _feed_forward(model: Model, trace: Trace, block: Block, x: Values) -> dict[str, Values]:
    hidden = Values(trace.sites[f"{block.name}.hidden"], x.rows, "d_ff")
    if not model.info.gated:
        return {"hidden": hidden}
    gate, activation = (model.parts[f"{block.name}.{part}"] for part in ("gate", "activation"))
    opened = activation(gate(x.tensor.to(model.device))).cpu()
    return {"gate": replace(hidden, tensor=opened), "hidden": hidden}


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


def _predictions(model: Model, trace: Trace, rows: Axis) -> tuple[Values, Values]:
    """Logits and probabilities, in the columns of the tokens that some row ranks highest."""
    logits = trace.logits
    if logits is None:  # a trace saved by the first release
        logits = model.project(trace.sites[f"{model.info.stacks[-1]}.output"]).cpu()
    logits = logits[: len(rows.labels)]
    shown = min(_LABELS if model.info.labels else _CANDIDATES, logits.size(1))
    kept = list(dict.fromkeys(logits.topk(shown).indices.flatten().tolist()))
    columns = Axis(model.output_tokens(kept), [False] * len(kept), "predicted", trace.target_language)
    features = "label" if model.info.labels else "vocabulary"
    scores = Values(logits[:, kept], rows, features, columns, width=logits.size(1))
    return scores, replace(scores, tensor=logits.softmax(-1)[:, kept], probabilities=True)

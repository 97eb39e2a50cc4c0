"""What the walkthrough shows of a pass: which token it follows, through which heads, to which prediction."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import torch
from torch import Tensor

from transformer_viz.analysis.agreement import agreement_by_token
from transformer_viz.core.spec import ATTENTION, Kind, ModelSpec, Stack, attention_site
from transformer_viz.core.trace import Stream, Trace
from transformer_viz.core.words import WORD_START, follows_break, token_label
from transformer_viz.generate.model import Model
from transformer_viz.generate.task import Task

_LONG_WORD = 4  # letters; shorter words are mostly articles and the like


@dataclass(frozen=True, eq=False)
class Look:
    """One query of one head, and the key that it weighs most."""

    trace: Trace
    kind: Kind
    layer: int
    head: int
    query: int

    def site(self, name: str) -> Tensor:
        return self.trace.sites[attention_site(self.kind, self.layer, name)][self.head]

    @property
    def key(self) -> int:
        return int(self.site("weights")[self.query].argmax())

    def at_key(self, name: str) -> float:
        """The product, the score or the weight between the two."""
        return self.site(name)[self.query, self.key].item()

    def reader_of(self, key: int) -> int:
        """The query that weighs `key` most."""
        return int(self.site("weights")[:, key].argmax())

    @property
    def query_label(self) -> str:
        return label(self.trace.streams[ATTENTION[self.kind].queries], self.query)

    @property
    def key_label(self) -> str:
        return label(self.trace.streams[ATTENTION[self.kind].keys], self.key)


@dataclass(frozen=True, eq=False)
class Tour:
    model: Model
    trace: Trace
    main: Look  # in the first stack; taken apart step by step
    masked: Look | None
    cross: Look | None

    @property
    def row(self) -> int:
        """Of the last stack, whose prediction is shown."""
        return (self.cross or self.main).query

    @property
    def followed(self) -> dict[Stack, int]:
        return {self.first: self.main.query, self.last: self.row}

    def following(self, stack: Stack, row: int) -> "Tour":
        """The same heads, from another token. Cross-attention gives it a partner in the other stack."""
        query = row
        if self.cross and stack == self.first:
            row = self.cross.reader_of(query)
        elif self.cross:
            query = replace(self.cross, query=row).key
        masked, cross = (look and replace(look, query=row) for look in (self.masked, self.cross))
        return replace(self, main=replace(self.main, query=query), masked=masked, cross=cross)

    def written(self, row: int) -> tuple[str, float]:
        """The token that this one of the trace's `target_rows` puts out, and its probability."""
        at = self.trace.target_rows.index(row)
        fed_back = self.task.writes and row + 1 < len(self.trace.read.ids)
        shown = label(self.trace.read, row + 1) if fed_back else token_label(self.trace.target.tokens[at])
        return shown, self.trace.log_probs[at].exp().item()

    @property
    def info(self) -> ModelSpec:
        return self.model.info

    @property
    def first(self) -> Stack:
        return self.info.stacks[0]

    @property
    def last(self) -> Stack:
        return self.info.stacks[-1]

    @property
    def task(self) -> Task:
        return self.model.task

    @property
    def scored_rows(self) -> Sequence[int]:
        """Those of the last stack whose logits mean something. A classifier reads one."""
        return self.trace.target_rows if self.info.labels else range(len(self.trace.read.ids))

    def site(self, name: str) -> Tensor:
        """A site in the main head's layer, such as "self.output"."""
        return self.trace.sites[f"{self.first}.{self.main.layer}.{name}"]

    def states(self, stack: Stack) -> list[Tensor]:
        """The tokens' vectors before the stack's first layer, and after each."""
        after = [f"{layer}.feed_forward.residual" for layer in range(self.info.layers(stack))]
        return [self.trace.sites[f"{stack}.{name}"] for name in ("input", *after)]

    def chosen(self, row: int) -> int | None:
        """The id of the token that the output has for this row, if it has one."""
        return dict(zip(self.trace.target_rows, self.trace.target.ids, strict=True)).get(row)

    def label_of(self, id_: int) -> str:
        return token_label(self.model.output_tokens([id_])[0])


def plan_tour(model: Model, trace: Trace) -> Tour:
    """One journey: a token with a telling link, on its way to a token of the output."""
    first = model.info.stacks[0]
    worth = _meaningful(trace.source)
    if "cross" in trace.kinds:
        cross = _aligning_look(trace)
        main = clearest_look(trace, first, worth * _consulted(cross))
        cross = replace(cross, query=cross.reader_of(main.query))
        return Tour(
            model, trace, main, clearest_look(trace, "decoder", _only(trace.read, cross.query)), cross
        )
    if rows := trace.target_rows:
        # The first prediction is the one asked for, unless a template's last mark makes it.
        templated = len(rows) > 1 and trace.source.special[rows[0]]
        worth = worth * _only(trace.source, *rows) if templated else _only(trace.source, rows[0])
    main = clearest_look(trace, first, worth)
    return Tour(model, trace, main, main if ATTENTION[first].causal else None, None)


def clearest_look(trace: Trace, kind: Stack, worth: Tensor) -> Look:
    """The head and the query with the most telling link, given what each query is `worth` following."""
    by_query = clarity(trace, kind).amax(-1)  # [layer, head, query]
    query = int(((by_query.amax((0, 1)) + 1e-6) * worth).argmax())
    layer, head = divmod(int(by_query[..., query].argmax()), by_query.size(1))
    return Look(trace, kind, layer, head, query)


def clarity(trace: Trace, kind: Stack) -> Tensor:
    """`[layer, head, query, key]`: how much a link would tell a reader.

    A weight counts only beyond what the key gets from every query, so a head that rests on one token has
    none. Links to a copy of the token or to a neighbour count for less. So do the first layer's, made before
    any context is known, and a weight of nearly 1, which leaves the softmax nothing to show.
    """
    weights, stream = trace.attention[kind], trace.streams[kind]
    usual = weights.sum(-2, keepdim=True) / trace.visible(kind).sum(0)
    ids, places = torch.tensor(stream.ids), torch.arange(len(stream.ids))
    distance = (places[:, None] - places).abs()
    worth = torch.where(distance == 1, 0.5, 1.0) * torch.where(ids[:, None] == ids, 0.3, 1.0)
    found = (weights - usual).clamp(min=0) * worth * (distance > 0) * _meaningful(stream)
    found[0] *= 0.6
    found[weights < weights.amax(-1, keepdim=True)] *= 0.1  # the story is about a query's top key
    return torch.where(weights > 0.99, found / 2, found)


def label(stream: Stream, at: int) -> str:
    return token_label(stream.tokens[at], follows_break(stream.tokens, stream.special, at))


def labels(stream: Stream) -> list[str]:
    return [label(stream, at) for at in range(len(stream.tokens))]


def _aligning_look(trace: Trace) -> Look:
    """The cross head that best finds the source of each word written."""
    agreement = agreement_by_token(trace)["predicted"].nan_to_num()  # [layer, head, row]
    return Look(trace, "cross", *divmod(int(agreement.mean(-1).argmax()), agreement.size(1)), query=0)


def _consulted(cross: Look) -> Tensor:
    """`[source token]`: near 1 where a whole word of the output looks at it, and at nothing else as much."""
    weights = cross.site("weights")
    weight, reader = weights.max(0)
    mutual = weights.argmax(1)[reader] == torch.arange(len(reader))
    return weight * _meaningful(cross.trace.target)[reader] * torch.where(mutual, 1.0, 0.05)


def _only(stream: Stream, *rows: int) -> Tensor:
    return torch.zeros(len(stream.ids)).index_fill(0, torch.tensor(rows), 1)


def _meaningful(stream: Stream) -> Tensor:
    """`[token]`: 1 for a whole long word, down to nearly 0 for a special token."""

    def worth(at: int) -> float:
        token, following = stream.tokens[at], "".join(stream.tokens[at + 1 : at + 2])
        word = token.removeprefix(WORD_START)
        if stream.special[at] or not word.isalnum():
            return 0.02
        is_piece = shown[at].startswith("·") or token_label(following).startswith("·")
        return (1.0 if len(word.encode()) >= _LONG_WORD else 0.7) * (0.4 if is_piece else 1.0)

    shown = labels(stream)
    return torch.tensor([worth(at) for at in range(len(shown))])

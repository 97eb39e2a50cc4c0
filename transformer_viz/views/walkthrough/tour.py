"""What the walkthrough shows of a pass: which token it follows, through which heads, to which prediction."""

from dataclasses import dataclass

import torch
from torch import Tensor

from transformer_viz.analysis.agreement import agreement_by_token
from transformer_viz.core.spec import ATTENTION, Kind, ModelSpec, Stack, attention_site
from transformer_viz.core.trace import Stream, Trace
from transformer_viz.core.words import WORD_START, token_label
from transformer_viz.generate.model import Model
from transformer_viz.generate.search import Output

NEW_TOKENS = 8  # how far a decoder alone continues the text in the last step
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

    @property
    def query_label(self) -> str:
        return labels(self.trace.streams[ATTENTION[self.kind].queries])[self.query]

    @property
    def key_label(self) -> str:
        return labels(self.trace.streams[ATTENTION[self.kind].keys])[self.key]


@dataclass(frozen=True, eq=False)
class Tour:
    model: Model
    trace: Trace
    main: Look  # in the first stack; taken apart step by step
    masked: Look | None
    cross: Look | None
    row: int  # of the last stack, whose prediction is shown
    written: list[tuple[str, float]]  # each token that the model puts out, and its probability

    @property
    def info(self) -> ModelSpec:
        return self.model.info

    @property
    def first(self) -> Stack:
        return self.info.stacks[0]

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
        return token_label(self.model.vocabulary.tokens([id_])[0])


def plan_tour(model: Model, trace: Trace, continuation: Output | None = None) -> Tour:
    """`continuation` is what a decoder alone goes on to write, from the trace's target on."""
    first, written = model.info.stacks[0], _written(trace, continuation)
    if model.info.shape == "encoder-decoder":
        cross = _aligning_look(trace)
        masked = clearest_look(trace, "decoder", cross.query)
        return Tour(model, trace, clearest_look(trace, first), masked, cross, cross.query, written)
    # One stack: follow the token whose vector makes the prediction.
    rows = trace.target_rows[-1:] if first == "decoder" else trace.target_rows[:1]
    main = clearest_look(trace, first, *rows)
    halfway = Look(trace, first, main.layer, main.head, main.query // 2)  # so that there is a future to hide
    return Tour(model, trace, main, halfway if first == "decoder" else None, None, main.query, written)


def clearest_look(trace: Trace, kind: Stack, query: int | None = None) -> Look:
    """The head, and the query unless one is given, with the most telling link between two tokens."""
    by_query = clarity(trace, kind).amax(-1)  # [layer, head, query]
    if query is None:
        by_query = by_query * _meaningful(trace.streams[kind])
        query = int(by_query.amax((0, 1)).argmax())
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


def labels(stream: Stream) -> list[str]:
    first, *others = stream.tokens  # the first continues no word, with or without a space before it
    return [first.removeprefix(WORD_START) or token_label(first), *map(token_label, others)]


def _aligning_look(trace: Trace) -> Look:
    """The cross head that best finds the source of each word written, at a word in mid-sentence."""
    agreement = agreement_by_token(trace)["predicted"].nan_to_num()  # [layer, head, row]
    layer, head = divmod(int(agreement.mean(-1).argmax()), agreement.size(1))
    central = 1.2 - torch.linspace(-1, 1, agreement.size(2)).square()
    readable = _meaningful(trace.target) * _meaningful(trace.read).sqrt()
    row = int(((agreement[layer, head] + 0.01) * readable * central).argmax())
    return Look(trace, "cross", layer, head, row)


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


def _written(trace: Trace, continuation: Output | None) -> list[tuple[str, float]]:
    tokens, log_probs = trace.target.tokens, trace.log_probs
    if trace.kinds == ("decoder",):
        read = len(tokens) - 1  # these are in the stream already
        if continuation and continuation.ids[: read + 1] == trace.target.ids:
            tokens, log_probs = continuation.tokens, torch.tensor(continuation.log_probs)
        tokens, log_probs = tokens[read:], log_probs[read:]
    return list(zip(map(token_label, tokens), log_probs.exp().tolist(), strict=True))

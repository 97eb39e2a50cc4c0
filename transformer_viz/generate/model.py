"""What every loaded model offers, whatever its shape: tracing, scoring, and its own output for a text."""

import copy
import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, ClassVar, Self

import torch
from torch import Tensor

from transformer_viz.backends.passes import Example, Streams, batches, forward, padded
from transformer_viz.backends.protocol import Backend, Side, Vocabulary
from transformer_viz.core.edits import Edit, Hook, ScaleScores, listed_edits, treat_rows_alike
from transformer_viz.core.errors import InputError
from transformer_viz.core.language import tr
from transformer_viz.core.limits import MAX_LINE_BYTES, MAX_TOKENS
from transformer_viz.core.probe import Probe
from transformer_viz.core.spec import Kind, Stack, attention_site, site_stacks
from transformer_viz.core.trace import Stream, Trace
from transformer_viz.generate.beam_search import BEAM, Branch
from transformer_viz.generate.search import Output, Search

if TYPE_CHECKING:
    from transformer_viz.generate.task import Task

Target = str | Output | None
OnStep = Callable[[list[Branch]], None] | None
_PASS_TOKENS = 1024


class Model(ABC):
    """A loaded model. It keeps no state between calls, so any number of threads may share it."""

    TASK: ClassVar[type["Task"]]
    default_search = Search()

    def __init__(self, name: str, backend: Backend, vocabulary: Vocabulary) -> None:
        self.name, self.backend, self.vocabulary, self.info = name, backend, vocabulary, backend.spec
        self.parts, self.network, self.code = backend.parts, backend.network, backend.code
        self.device = backend.device

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.name!r}, {self.info.parameters:,} parameters)"

    @property
    def task(self) -> "Task":
        """What it is for."""
        return self.TASK(self)

    @abstractmethod
    def predict(
        self, text: str, search: Search | None = None, edits: Sequence[Edit] = (), on_step: OnStep = None
    ) -> Output:
        """The model's own output. `on_step` receives each step's candidates."""

    @abstractmethod
    def lay_out(self, source: list[int], target: list[int] | None) -> Example:
        """What each stack reads so that `target` is predicted, and where."""

    @abstractmethod
    def asking(self, source: list[int], lead: list[int]) -> Example:
        """The layout whose last row predicts the output's token that follows `lead`, whichever it is."""

    @abstractmethod
    def _default_targets(self, texts: Sequence[str], beam: int, edits: Sequence[Edit]) -> Sequence[Target]:
        """What is traced when the caller names no target."""

    def trace(self, text: str, target: Target = None, beam: int = BEAM, edits: Sequence[Edit] = ()) -> Trace:
        """Record one pass over `text` and `target`."""
        return self.trace_many([text], None if target is None else [target], beam, edits)[0]

    def trace_many(
        self,
        texts: Sequence[str],
        targets: Sequence[Target] | None = None,
        beam: int = BEAM,
        edits: Sequence[Edit] = (),
    ) -> list[Trace]:
        """What `trace` gives each text, in batches."""
        edits = listed_edits(edits)
        if isinstance(texts, str) or not all(map(self.source_ids, texts)):
            raise InputError(
                tr("There is no sentence to trace. trace_many takes a list of texts, none blank.")
            )
        targets = self._default_targets(texts, beam, edits) if targets is None else targets
        spelt = [target.text if isinstance(target, Output) else target or "" for target in targets]
        return self.trace_examples(texts, spelt, self._examples(texts, targets), edits)

    @torch.no_grad()  # not inference mode: callers may change or differentiate what they get
    def trace_examples(
        self, texts: Sequence[str], targets: Sequence[str], examples: list[Example], edits: Sequence[Edit]
    ) -> list[Trace]:
        """Of what is laid out already. `texts` and `targets` only label the traces."""
        sites: dict[str, Tensor] = {}
        factor = math.prod(float(edit.factor) for edit in edits if isinstance(edit, ScaleScores))
        others = [edit for edit in edits if not isinstance(edit, ScaleScores)]
        edited = [site for site in self.info.sites if any(edit.matches(site) for edit in others)]
        traces: dict[int, Trace] = {}
        for index, row, states in self._passes(examples, edits, sites):
            example = examples[index]
            logits = self.backend.project(states).float().cpu() if self.info.classes else None
            predicted = self._stream(example.target, "target")
            traces[index] = Trace(
                source_text=texts[index],
                text=targets[index],
                streams=self._streams(example, predicted),
                target=predicted,
                target_rows=example.rows,
                log_probs=torch.zeros(0)
                if logits is None
                else log_probs_of(logits[example.rows], example.target),
                sites={site: _own_part(value, site, row, example) for site, value in sites.items()},
                logits=logits,
                score_factor=factor,
                edited_sites=edited,
            )
        return [traces[index] for index in range(len(texts))]

    @torch.inference_mode()
    def score(
        self, texts: Sequence[str], targets: Sequence[Target], edits: Sequence[Edit] = ()
    ) -> list[float]:
        """The log-probability of each target given its text, in nats."""
        examples = self._examples(texts, targets)
        totals = [0.0] * len(examples)
        for index, _, states in self._passes(examples, listed_edits(edits)):
            logits = self.project(states[examples[index].rows])
            totals[index] = log_probs_of(logits, examples[index].target).sum().item()
        return totals

    @torch.inference_mode(False)
    @torch.enable_grad()
    def gradients(
        self,
        text: str,
        sites: str,
        measure: Callable[[Tensor], Tensor] | None = None,
        target: Target = None,
        edits: Sequence[Edit] = (),
    ) -> dict[str, Tensor]:
        """The gradient at each site that matches the pattern `sites`, in the pass that `trace` records.

        `measure` takes the logits and gives one number. By default that is the target's log-probability.
        """
        edits, nudges = listed_edits(edits), dict[str, Tensor]()
        targets = self._default_targets([text], BEAM, edits) if target is None else [target]
        (example,) = self._examples([text], targets)

        def nudge(value: Tensor, site: str) -> Tensor:
            return value + nudges.setdefault(str(site), torch.zeros_like(value, requires_grad=True))

        logits = self.project(self.forward(self.batch([example]), [*edits, Hook(sites, nudge)])[0])
        total = measure(logits) if measure else log_probs_of(logits[example.rows], example.target).sum()
        if not (isinstance(total, Tensor) and total.numel() == 1 and total.requires_grad):
            raise InputError("measure must give one number, as a tensor computed from the logits.")
        # Never .backward(), which would add up in the weights that all threads share.
        found = torch.autograd.grad(total, list(nudges.values()), materialize_grads=True)
        return {site: gradient[0].cpu() for site, gradient in zip(nudges, found, strict=True)}

    def batch(
        self, examples: Sequence[Example] | Mapping[int, Example], chosen: Sequence[int] = ()
    ) -> Streams:
        """The `chosen` examples, by default all, padded into one tensor for each stack."""
        return padded(examples, chosen or range(len(examples)), self.vocabulary.pad_id, self.device)

    def forward(self, streams: Streams, edits: Sequence[Edit] = ()) -> Tensor:
        """The last stack's output, `[row, position, d_model]`."""
        return forward(self.backend, streams, Probe.with_edits(edits, self.info.sites))

    def source_ids(self, text: str) -> list[int]:
        """What the first stack reads; nothing for blank text. Raises past the token limit."""
        ids = self._encode(text, "source")
        return [] if all(self.vocabulary.special(ids)) else ids

    def target_ids(self, target: str | Output) -> list[int]:
        """Of a target that stands alone, as a translation does. `task.join` puts one after a text."""
        if isinstance(target, Output):
            if self.can_read(target):
                return target.ids  # tokenising its text again can give other pieces
            target = target.text
        return self._encode(target, "target")

    def output_tokens(self, ids: Sequence[int]) -> list[str]:
        """The names of the logits' columns."""
        return self.vocabulary.tokens(ids)

    def spell(self, source: list[int], ids: list[int]) -> str:
        """An output's ids as text."""
        return " ".join(self.vocabulary.decode(ids).split())  # byte pieces could spell a line break

    def opened(self, output: Output) -> int:
        """How many of its first tokens, such as NLLB's for the language, were never the model's choice."""
        opening = self.vocabulary.opening_ids
        return len(opening) if tuple(output.ids[: len(opening)]) == opening else 0

    def can_predict(self, id_: int) -> bool:
        return id_ in range(self.info.classes)

    def project(self, states: Tensor) -> Tensor:
        """Logits from the last stack's output."""
        if not self.info.classes:
            raise InputError(tr("{name} was saved without the head that predicts words.", name=self.name))
        return self.backend.project(states.to(self.device)).float()

    def read_out(self, residual: Tensor) -> Tensor:
        """Logits from any layer's output in the last stack, as if that layer were the last."""
        return self.project(self.normalised(f"{self.info.stacks[-1]}.final_norm", residual))

    def normalised(self, norm: str, x: Tensor) -> Tensor:
        """`x` through a norm such as "decoder.2.self_norm", if the model has that one."""
        return self.parts[norm](x.to(self.device)) if norm in self.parts else x

    def output_weight(self, kind: Kind, layer: int) -> Tensor:
        """W^O of one attention block, `[d_model, head × d_v]`."""
        return self.parts[attention_site(kind, layer, "output")].weight.detach()

    def position_table(self, layer: int = 0) -> Tensor | None:
        """The first stack's, as `Backend` describes it."""
        return self.backend.position_table(self.info.stacks[0], layer)

    def position_bias(self, stack: Stack, length: int) -> Tensor:
        """`[head, query, key]`: what relative positions add to the stack's scores."""
        table = self.backend.position_table(stack)
        assert table is not None
        reach, positions = table.size(1) // 2, torch.arange(length)
        return table[:, (positions - positions[:, None]).clamp(-reach, reach) + reach]

    def into(self, language: str) -> Self:
        """The same weights, translating into another of `info.target_languages`."""
        if language not in (self.info.target_language, *self.info.target_languages):
            choices = ", ".join(self.info.target_languages)
            raise InputError(
                f"{self.name} does not translate into {language!r}."
                + (f" Choose from {choices}." if choices else "")
            )
        other = copy.copy(self)
        other.vocabulary, other.info = (
            self.vocabulary.into(language),
            replace(self.info, target_language=language),
        )
        return other

    def out_of(self, language: str) -> Self:
        """The same weights, told that they read another of `info.source_languages`."""
        if language not in (self.info.source_language, *self.info.source_languages):
            choices = ", ".join(self.info.source_languages)
            raise InputError(
                f"{self.name} does not read {language!r}." + (f" Choose from {choices}." if choices else "")
            )
        other = copy.copy(self)
        other.vocabulary, other.info = (
            self.vocabulary.out_of(language),
            replace(self.info, source_language=language),
        )
        return other

    def _examples(self, texts: Sequence[str], targets: Sequence[Target]) -> list[Example]:
        if isinstance(texts, str) or isinstance(targets, str) or len(texts) != len(targets):
            raise InputError("Give a list of texts and a list with one target for each.")
        return list(map(self.task.join, texts, targets))

    def _passes(
        self, examples: list[Example], edits: Sequence[Edit], captured: dict[str, Tensor] | None = None
    ) -> Iterator[tuple[int, int, Tensor]]:
        """Each example's index, its row in the batch that `captured` then holds, and its final states."""
        probe, last = Probe.with_edits(edits, self.info.sites, captured), self.info.stacks[-1]
        for batch in batches(list(map(len, examples)), _PASS_TOKENS, in_order=not treat_rows_alike(edits)):
            states = forward(self.backend, self.batch(examples, batch), probe)
            for row, index in enumerate(batch):
                yield index, row, states[row, : len(examples[index].ids[last])]

    def _streams(self, example: Example, target: Stream) -> dict[Stack, Stream]:
        return {stack: self._stream(ids, "source") for stack, ids in example.ids.items()}

    def _stream(self, ids: list[int], side: Side) -> Stream:
        language = self.info.source_language if side == "source" else self.info.target_language
        return Stream(ids, self.vocabulary.tokens(ids), self.vocabulary.special(ids, side), language)

    def can_read(self, output: Output) -> bool:
        """Whether its ids mean the same here. It may come from another model."""
        ids = output.ids
        fits = 0 < len(ids) <= self.info.max_positions and max(ids) < self.info.vocab_size
        return fits and self.output_tokens(ids) == output.tokens

    def _encode(self, text: str, side: Side) -> list[int]:
        check_bytes(text)
        return self.within_limit(self.vocabulary.encode(text, side))

    def within_limit(self, ids: list[int]) -> list[int]:
        if len(ids) > (limit := min(MAX_TOKENS, self.info.max_positions)):
            raise InputError(
                tr(
                    "The text has {count:,} tokens; the limit is {limit}. Split it into sentences.",
                    count=len(ids),
                    limit=limit,
                )
            )
        return ids


def check_bytes(text: str) -> None:
    if not isinstance(text, str):
        raise InputError(
            f"Give text, not a {type(text).__name__}. For a list, use translate_many or trace_many."
        )
    try:
        size = len(text.encode())
    except UnicodeEncodeError as error:
        raise InputError(tr("The text is not valid UTF-8.")) from error
    if size > MAX_LINE_BYTES:
        raise InputError(
            tr("The text takes {size:,} bytes; the limit is {limit:,}.", size=size, limit=MAX_LINE_BYTES)
        )


def log_probs_of(logits: Tensor, ids: list[int]) -> Tensor:
    return logits.log_softmax(-1)[torch.arange(len(ids)), ids]


def _own_part(value: Tensor, site: str, row: int, example: Example) -> Tensor:
    """One row of a site's batch, without its padding."""
    if len(value) == 1 and not site.endswith(".positions"):  # those are a view of the model's own table
        return value[0].cpu()
    positions, keys = site_stacks(site)
    columns = len(example.ids[keys]) if keys else None
    return value[row, ..., : len(example.ids[positions]), :columns].detach().to("cpu", copy=True)

"""Activation patching: run the corrupted sentence with one value of the clean run, and see what returns."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from difflib import SequenceMatcher
from functools import cached_property
from typing import Any, Literal

import pandas as pd
import torch
from torch import Tensor

from transformer_viz.analysis.question import Question, ask
from transformer_viz.backends.passes import forward
from transformer_viz.core.edits import Hook, Site
from transformer_viz.core.errors import InputError
from transformer_viz.core.language import tr
from transformer_viz.core.patches import Patch
from transformer_viz.core.probe import Probe
from transformer_viz.core.spec import ATTENTION, Kind, Stack, attention_site
from transformer_viz.core.trace import Stream, Trace
from transformer_viz.generate.model import Model
from transformer_viz.model.fast.cache import DecoderCache

Prefix = str | tuple[str, str]  # one for both runs, or the clean and the corrupted run's own
_LEAST_GAP = 1e-3  # in logits; a share of less is noise


def patch(
    model: Model,
    clean: str | Sequence[Any],
    corrupted: str | Sequence[str] | None = None,
    answers: Sequence[Any] = (),
    prefix: Prefix | list[Prefix] = "",
    by: Literal["head", "position"] = "head",
    *,
    on_progress: Callable[[int, int], None] = lambda done, total: None,
) -> pd.DataFrame:
    """The share of the logit difference that each head restores, or the stream at each layer and position.

    `restored` is (patched − corrupted) / (clean − corrupted). Given two lists of sentences, or one list of
    pairs, it is their mean and `spread` their standard deviation. `answers` and `prefix` may be lists too.
    """
    if by not in ("head", "position"):
        raise InputError(f'Patch by "head" or by "position", not {by!r}.')
    pairs = [Pair.of(model, *each) for each in _listed(clean, corrupted, answers, prefix)]
    if by == "position" and len({tuple(map(len, pair.corrupted.example.ids.values())) for pair in pairs}) > 1:
        raise InputError("A map by position needs corrupted sentences of one length. Patch these by head.")
    steps = sum(map(model.info.layers, model.info.attention if by == "head" else model.info.stacks))
    rows: list[pd.DataFrame] = []
    for number, pair in enumerate(pairs, start=1):
        try:
            runs = _Runs(replace(pair))  # a copy, so that each pair's traces are freed in turn
        except InputError as error:
            if len(pairs) == 1:
                raise
            raise InputError(tr("Pair {number}: {error}", number=number, error=error)) from error
        for layer in runs.by_head() if by == "head" else runs.by_position():
            rows.append(layer)
            on_progress(len(rows), steps * len(pairs))
    summary = {"restored": ("restored", "mean"), "spread": ("restored", "std"), "pairs": ("restored", "size")}
    labels = {name: (name, "first") for name in ("token", "clean_token")} if by == "position" else {}
    return pd.concat(rows).groupby(["kind", "layer", by], sort=False).agg(**labels, **summary).reset_index()


@dataclass(frozen=True)
class Pair:
    clean: Question
    corrupted: Question

    @classmethod
    def of(cls, model: Model, clean: str, corrupted: str, answers: Any, prefix: Any = "") -> "Pair":
        before_clean, before_corrupted = (prefix, prefix) if isinstance(prefix, str) else prefix
        return cls(ask(model, clean, answers, before_clean), ask(model, corrupted, answers, before_corrupted))

    @cached_property
    def traces(self) -> tuple[Trace, Trace]:
        texts, examples = [self.clean.text, self.corrupted.text], [self.clean.example, self.corrupted.example]
        clean, corrupted = self.clean.model.trace_examples(texts, ["", ""], examples, ())
        return clean, corrupted

    @cached_property
    def origins(self) -> dict[Stack, dict[int, int]]:
        """`line_up` of each stack. Where lengths differ, the positions that answer always meet."""
        clean, corrupted = (trace.streams for trace in self.traces)
        origins = {stack: line_up(clean[stack], corrupted[stack]) for stack in corrupted}
        if len(clean[last := self.clean.stack].ids) != len(corrupted[last].ids):
            origins[last][self.corrupted.position] = self.clean.position
        return origins

    def head_patch(self, kind: Kind, layer: int, head: int) -> Patch:
        """The edit whose effect on the corrupted sentence `patch` reports."""
        site = attention_site(kind, layer, "heads")
        return Patch(self.traces[0], site, [head], self.origins[ATTENTION[kind].queries])


def line_up(clean: Stream, corrupted: Stream) -> dict[int, int]:
    """For each corrupted position, the clean one that it is patched from.

    Words of unequal length meet at their last pieces. A word that the clean sentence lacks is left alone.
    """
    if len(clean.ids) == len(corrupted.ids):
        return {position: position for position in range(len(clean.ids))}
    runs = SequenceMatcher(None, corrupted.ids, clean.ids, autojunk=False).get_opcodes()
    if sum(tag != "equal" for tag, *_ in runs) > 3:
        raise InputError(
            tr(
                "The two sentences differ in length, and in too many places to be lined up. "
                "They read as {clean} and {corrupted}",
                clean=_listing(clean),
                corrupted=_listing(corrupted),
            )
        )
    return {
        position: max(first, last - (end - position))
        for tag, start, end, first, last in runs
        for position in range(start, end)
        if tag != "delete"
    }


class _Runs:
    """A pair's two traces, and the patched passes between them."""

    def __init__(self, pair: Pair) -> None:
        self.question, self.model = pair.corrupted, pair.corrupted.model
        self.clean, self.corrupted = pair.traces
        self.floor = _difference(pair.corrupted, self.corrupted)
        self.gap = _difference(pair.clean, self.clean) - self.floor
        if abs(self.gap) < _LEAST_GAP:
            raise InputError(
                tr("The model weighs the answers alike in both sentences, so there is nothing to restore.")
            )
        self.origins = pair.origins
        # Where a causal model's two texts open alike, no patch can change anything.
        self.start = 0
        if self.model.info.shape == "decoder":
            ids = zip(self.clean.read.ids, self.corrupted.read.ids[:-1], strict=False)
            for position, (one, other) in enumerate(ids):
                if one != other or self.origins["decoder"].get(position) != position:
                    break
                self.start += 1

    def by_head(self) -> Iterator[pd.DataFrame]:
        info = self.model.info
        for kind in info.attention:
            for layer in range(info.layers(kind)):
                chosen = torch.eye(info.heads, dtype=torch.bool)[:, :, None]  # [row, head, position]
                restored = self._restored(
                    ATTENTION[kind].queries, layer, attention_site(kind, layer, "heads"), chosen
                )
                yield pd.DataFrame(
                    {"kind": kind, "layer": layer, "head": range(info.heads), "restored": restored}
                )

    def by_position(self) -> Iterator[pd.DataFrame]:
        for stack, stream in self.corrupted.streams.items():
            positions, origins = range(len(stream.ids)), self.origins[stack]
            donors = [
                self.clean.streams[stack].tokens[origins[at]] if at in origins else stream.tokens[at]
                for at in positions
            ]
            for layer in range(self.model.info.layers(stack)):
                chosen = torch.eye(len(positions), dtype=torch.bool)[self.start :]  # [row, position]
                restored = self._restored(stack, max(layer - 1, 0), _entering(stack, layer), chosen)
                columns = {"kind": stack, "layer": layer, "position": positions, "token": stream.tokens}
                yield pd.DataFrame(
                    columns | {"clean_token": donors, "restored": [0.0] * self.start + restored}
                )

    @torch.inference_mode()
    def _restored(self, stack: Stack, first_layer: int, site: str, chosen: Tensor) -> list[float]:
        """Each row of `chosen` marks what one pass takes from the clean run at `site`."""
        donor = self.corrupted.sites[site].clone()
        donor[..., list(self.origins[stack]), :] = self.clean.sites[site][
            ..., list(self.origins[stack].values()), :
        ]
        chosen = chosen.expand(-1, *donor.shape[:-1])[..., self.start :, None].to(self.model.backend.device)
        donor = donor[..., self.start :, :].to(chosen.device)

        def patched(rows: Tensor) -> Tensor:
            def take(value: Tensor, _: Site) -> Tensor:
                return torch.where(rows, donor, value)

            return self._answer(stack, first_layer, Hook(site, take), len(rows))

        differences = torch.cat([patched(rows) for rows in chosen.split(self.question.rows_per_pass)])
        return ((differences - self.floor) / self.gap).tolist()

    def _answer(self, stack: Stack, first_layer: int, edit: Hook, rows: int) -> Tensor:
        """What lies before the patch is taken from the corrupted trace, and not run again."""
        model, info, start = self.model, self.model.info, self.start

        def known(site: str, positions: slice) -> Tensor:
            value = self.corrupted.sites[site][..., positions, :].to(model.backend.device)
            return value.expand(rows, *value.shape)

        skipped = {each: info.layers(each) for each in info.stacks[: info.stacks.index(stack)]} | {
            stack: first_layer
        }
        shortcuts = {
            each: (n, known(_entering(each, n), slice(start, None))) for each, n in skipped.items() if n
        }
        streams, cache = model.batch([self.question.example] * rows), None
        if start:
            tokens, cache = streams["decoder"], DecoderCache(info.decoder_layers)
            streams["decoder"] = replace(
                tokens, ids=tokens.ids[:, start:], padding=tokens.padding[:, start:], start=start
            )
            for layer, own in enumerate(cache.own):
                own.extend(*(known(attention_site("decoder", layer, name), slice(start)) for name in "kv"))
        probe = replace(Probe.with_edits([edit], info.sites), shortcuts=shortcuts)
        states = forward(model.backend, streams, probe, cache)[:, self.question.position - start]
        return self.question.read_out(states).cpu()


def _listing(stream: Stream) -> str:
    return f"{' '.join(stream.tokens)} ({len(stream.ids)})"


def _entering(stack: Stack, layer: int) -> str:
    """The site of the stream that `layer` reads."""
    return f"{stack}.{layer - 1}.feed_forward.residual" if layer else f"{stack}.input"


def _difference(question: Question, trace: Trace) -> float:
    assert trace.logits is not None
    return question.difference(trace.logits[question.position]).item()


def _listed(clean: Any, corrupted: Any, answers: Any, prefix: Any) -> list[tuple[Any, ...]]:
    """For each pair: its two sentences, its answers and its prefix."""
    try:
        if isinstance(clean, str) or isinstance(corrupted, str):
            texts = [(clean, corrupted)]
        else:
            texts = list(clean if corrupted is None else zip(clean, corrupted, strict=True))
        own_answers = bool(answers) and isinstance(answers[0], tuple | list)
        each_answers = answers if own_answers else [answers] * len(texts)
        own_prefixes = isinstance(prefix, list) and not isinstance(clean, str)
        prefixes = prefix if own_prefixes else [prefix] * len(texts)
        if not texts or not all(isinstance(each, str) or len(each) == 2 for each in prefixes):
            raise ValueError
        return [(a, b, c, d) for (a, b), c, d in zip(texts, each_answers, prefixes, strict=True)]
    except (TypeError, ValueError) as error:
        raise InputError(
            "patch takes a clean and a corrupted sentence, or lists of them with one entry for each pair."
        ) from error

"""One pass, run again and again with edits: in batches, and from the first layer that the edits touch."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby, islice

import torch
from torch import Tensor

from transformer_viz.backends.passes import Example, Streams, forward
from transformer_viz.core.edits import Edit, Site
from transformer_viz.core.probe import Probe
from transformer_viz.core.spec import Stack, attention_site
from transformer_viz.generate.model import Model
from transformer_viz.model.fast.cache import DecoderCache

PASS_TOKENS = 512
_KEPT = (".input", ".feed_forward.residual", "coder.output")
_CACHED = (".self.k", ".self.v")

Trial = dict[str, list[Edit]]  # the edits at each site


def entering(stack: Stack, layer: int) -> str:
    """The site of the stream that `layer` reads."""
    return f"{stack}.{layer - 1}.feed_forward.residual" if layer else f"{stack}.input"


class Rerun:
    """Runs `examples` once, as one batch, and keeps what a later pass can start from.

    `edits` act in every pass. A decoder alone may be told that no trial changes anything before the
    position `start`. Then trials neither compute those positions nor give them.
    """

    @torch.inference_mode()
    def __init__(
        self, model: Model, examples: Sequence[Example], edits: Sequence[Edit] = (), start: int = 0
    ) -> None:
        self._model, self._examples, self._start = model, list(examples), start
        self._standing = Probe.with_edits(edits, model.info.sites).edits
        self._known = _Keeping(_KEPT + _CACHED if start else _KEPT)
        self.states = model.forward(model.batch(examples), [*edits, self._known])[:, start:]

    def each(self, trials: Iterable[Sequence[Edit]]) -> Iterator[Tensor]:
        """For each list of edits, the last stack's output, `[example, position, d_model]`."""
        tokens = len(self._examples) * (max(map(len, self._examples)) - self._start)
        bound = (Probe.with_edits(edits, self._model.info.sites).edits for edits in trials)
        for (stack, layer), alike in groupby(bound, self._first_touched):
            while batch := list(islice(alike, max(1, PASS_TOKENS // tokens))):
                yield from self._run(batch, stack, layer).chunk(len(batch))

    def _first_touched(self, trial: Trial) -> tuple[Stack, int]:
        info = self._model.info
        first = next((site for site in info.sites if site in trial), info.sites[-1])
        stack: Stack = "encoder" if first.startswith("encoder") else "decoder"
        place = first.split(".")[1]
        return stack, int(place) if place.isdigit() else info.layers(stack) - 1 if place == "output" else 0

    @torch.inference_mode()
    def _run(self, trials: list[Trial], stack: Stack, layer: int) -> Tensor:
        model, start, copies = self._model, self._start, len(trials)

        def known(site: str, positions: slice = slice(None)) -> Tensor:
            return torch.cat([self._known.values[site][..., positions, :]] * copies)

        streams = model.batch(self._examples, list(range(len(self._examples))) * copies)
        edits = self._standing | {
            site: [*self._standing.get(site, ()), _SideBySide(trials)] for trial in trials for site in trial
        }
        shortcuts = {stack: (layer, known(entering(stack, layer), slice(start, None)))} if layer else {}
        probe = Probe(edits, shortcuts=shortcuts, pausing=True)
        if stack == "decoder" and "encoder" in streams:
            memory, visible = known("encoder.output"), streams["encoder"].visible
            return model.backend.decode(streams[stack].ids, memory, visible, probe.reading(streams))
        if not start:
            return forward(model.backend, streams, probe)
        cache = DecoderCache(model.info.decoder_layers)
        for at, own in enumerate(cache.own):
            own.extend(*(known(attention_site("decoder", at, name), slice(start)) for name in "kv"))
        return forward(model.backend, _from(start, streams), probe, cache)


class _Keeping:
    """An edit that changes nothing, and keeps the values at the sites with these endings."""

    def __init__(self, endings: tuple[str, ...]) -> None:
        self.endings, self.values = endings, dict[str, Tensor]()

    def matches(self, site: str) -> bool:
        return site.endswith(self.endings)

    def apply(self, value: Tensor, site: Site) -> Tensor:
        self.values[str(site)] = value
        return value


@dataclass(frozen=True)
class _SideBySide:
    """Gives each trial its own rows of the batch."""

    trials: list[Trial]

    def matches(self, site: str) -> bool:
        return any(site in trial for trial in self.trials)

    def apply(self, value: Tensor, site: Site) -> Tensor:
        parts = list(value.chunk(len(self.trials)))
        own, rows = Site(site), len(parts[0])
        own.positions, own.sentences, own.padding = site.positions, site.sentences[:rows], site.padding[:rows]
        for index, trial in enumerate(self.trials):
            for edit in trial.get(site, ()):
                parts[index] = edit.apply(parts[index], own)
        return torch.cat(parts)


def _from(start: int, streams: Streams) -> Streams:
    tokens = streams["decoder"]
    later = replace(tokens, ids=tokens.ids[:, start:], padding=tokens.padding[:, start:], start=start)
    return {"decoder": later}

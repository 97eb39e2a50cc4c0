"""What reads or changes a forward pass at its hook sites.

A model's modules hold weights only. The probe travels with the call, so one loaded model serves many threads.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

import torch
from torch import Tensor

from transformer_viz.core.edits import Edit, Site, listed_edits, matches_nothing
from transformer_viz.core.pauses import pause
from transformer_viz.core.spec import Stack, site_stacks


@dataclass(frozen=True)
class Tokens:
    """What one stack reads in one call."""

    ids: Tensor  # [row, position], padded on the right
    padding: Tensor  # [row, position]
    sentences: Tensor  # [row]: each row's place in the caller's list
    start: int = 0  # the first one's position; those before it are in a cache

    @property
    def visible(self) -> Tensor:
        """`[row, 1, 1, key]`: no head and no query sees a padding key."""
        return ~self.padding[:, None, None, :]


@dataclass(frozen=True)
class Probe:
    """Applies edits at the sites of one call and, given a `captured` dict, records every site in it."""

    edits: dict[str, list[Edit]] = field(default_factory=dict)
    captured: dict[str, Tensor] | None = None
    streams: Mapping[Stack, Tokens] = field(default_factory=dict)
    scope: str = ""
    # By stack: a layer, and its input if the caller knows it. A backend may then skip the layers before.
    shortcuts: Mapping[Stack, tuple[int, Tensor]] = field(default_factory=dict)
    pausing: bool = False  # on the way into each layer, for a pass that may be long

    @classmethod
    def with_edits(
        cls, edits: Iterable[Edit], sites: Sequence[str], captured: dict[str, Tensor] | None = None
    ) -> "Probe":
        """Bind edits to a model's sites. One that matches nothing raises."""
        by_site: dict[str, list[Edit]] = {}
        for edit in listed_edits(edits):
            if not (matched := [site for site in sites if edit.matches(site)]):
                raise matches_nothing(edit)
            for site in matched:
                by_site.setdefault(site, []).append(edit)
        return cls(by_site, captured)

    def reading(self, streams: Mapping[Stack, Tokens]) -> "Probe":
        """The same probe, able to tell its edits what each row and position is."""
        return replace(self, streams=streams) if self.edits else self

    def at(self, scope: str) -> "Probe":
        """The same probe, one level further down the site names."""
        if self.pausing:
            pause()
        if self.captured is None and not self.edits:
            return self
        scope = f"{self.scope}{scope}."
        return Probe(self.edits, self.captured, self.streams, scope, self.shortcuts, self.pausing)

    def watches(self, *names: str) -> bool:
        if self.captured is not None:
            return True
        return bool(self.edits) and any(self.scope + name in self.edits for name in names)

    def __call__(self, name: str, value: Tensor) -> Tensor:
        site = self.scope + name
        for edit in self.edits.get(site, ()):
            value = edit.apply(value, self._described(site))
        if self.captured is not None:
            self.captured[site] = value
        return value

    def _described(self, name: str) -> Site:
        site = Site(name)
        if tokens := self.streams.get(site_stacks(name)[0]):  # a module called by itself has none
            site.sentences, site.padding = tokens.sentences.clone(), tokens.padding.clone()
            site.positions = torch.arange(tokens.ids.size(1), device=tokens.ids.device) + tokens.start
        return site


NO_PROBE = Probe()

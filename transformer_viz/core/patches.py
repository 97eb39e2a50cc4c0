"""Edits that take their values from other passes."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from fnmatch import fnmatchcase

import torch
from torch import Tensor

from transformer_viz.core.edits import AblateHead, Site, matches_nothing
from transformer_viz.core.errors import InputError
from transformer_viz.core.spec import Kind, attention_site, site_stacks
from transformer_viz.core.trace import Trace


@dataclass(frozen=True, eq=False)
class Patch:
    """Put `trace`'s value in at every site that matches the pattern `site`, in every row of the batch.

    `heads` and `positions` narrow it. `positions` may map each position here to its own in the trace.
    Positions past the trace's end stay as they are, so it serves while decoding too.
    """

    trace: Trace = field(repr=False)
    site: str
    heads: Sequence[int] | None = None
    positions: Sequence[int] | Mapping[int, int] | None = None

    def __post_init__(self) -> None:
        if not isinstance(self.trace, Trace) or not isinstance(self.site, str):
            raise InputError('Patch takes a trace and a site, as in Patch(trace, "decoder.0.cross.heads").')
        if not all(each is None or isinstance(each, Collection) for each in (self.heads, self.positions)):
            raise InputError("A patch's heads and positions are lists, as in heads=[3].")

    def matches(self, site: str) -> bool:
        return fnmatchcase(site, self.site) and site in self.trace.sites

    def apply(self, value: Tensor, site: Site) -> Tensor:
        donor = self.trace.sites[site].to(value)
        if site_stacks(site)[1] == "decoder":  # the keys so far; the mask hides those that the trace lacks
            donor = torch.nn.functional.pad(donor, (0, value.size(-1) - donor.size(-1)))
        if (donor.shape[:-2], donor.size(-1)) != (value.shape[1:-2], value.size(-1)):
            raise InputError(
                f"At {site} the trace holds {tuple(donor.shape)} and this pass {tuple(value.shape[1:])}. "
                "A patch needs the same model and, for a map, equally many keys."
            )
        here, there = self._places(site.positions.tolist(), donor.size(-2))
        value = value.clone()
        if self.heads is None:
            value[..., here, :] = donor[..., there, :]
            return value
        for head in self.heads:
            if donor.dim() < 3 or head not in range(len(donor)):
                raise InputError(f"{site} has no head {head!r}. Heads count from 0.")
            value[:, head, here] = donor[head, there]
        return value

    def _places(self, at_hand: list[int], length: int) -> tuple[list[int], list[int]]:
        """Which of the positions at hand are patched, and from which of the trace's."""
        wanted = range(length) if self.positions is None else self.positions
        origins = wanted if isinstance(wanted, Mapping) else {position: position for position in wanted}
        if not all(origin in range(length) for origin in origins.values()):
            raise InputError(
                f"The trace has positions 0 to {length - 1} at {self.site}, not {self.positions}."
            )
        here = [index for index, position in enumerate(at_hand) if position in origins]
        return here, [origins[at_hand[index]] for index in here]


@dataclass(frozen=True, eq=False)
class MeanHead:
    """Replace one head's output by its mean over every position of `traces`: a gentler ablation than zero."""

    kind: Kind
    layer: int
    head: int
    traces: Sequence[Trace] = field(repr=False)

    def matches(self, site: str) -> bool:
        return AblateHead(self.kind, self.layer, self.head).matches(site)

    def apply(self, value: Tensor, site: Site) -> Tensor:
        if self.head not in range(value.size(1)):
            raise matches_nothing(self)
        outputs = [trace.sites.get(attention_site(self.kind, self.layer, "heads")) for trace in self.traces]
        alike = [
            each[self.head] for each in outputs if each is not None and each.shape[::2] == value.shape[1::2]
        ]
        if not outputs or len(alike) < len(outputs):
            raise InputError("MeanHead needs at least one trace, and all from this model.")
        value = value.clone()
        value[:, self.head] = torch.cat(alike).mean(0).to(value)
        return value

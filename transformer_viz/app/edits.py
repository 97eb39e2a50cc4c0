"""The active edits, kept in the URL as `?edits=cross.4.3,cross.4.3.6.7,decoder.2.n310,x8`.

Those are a head off, that head's edge from query 6 to key 7 cut, a neuron off, and the scores times 8.
"""

import re
from collections.abc import Iterable
from dataclasses import asdict, astuple
from typing import Any

from transformer_viz.core.edits import AblateHead, AblateNeuron, CutEdge, ScaleScores
from transformer_viz.core.language import marked, tr
from transformer_viz.core.spec import KINDS, STACKS, ModelSpec

UrlEdit = AblateHead | AblateNeuron | CutEdge | ScaleScores

_KIND, _NUMBER = f"({'|'.join(KINDS)})", r"\.(\d{1,4})"
_SPELLINGS: dict[Any, re.Pattern[str]] = {
    AblateHead: re.compile(_KIND + _NUMBER * 2),
    CutEdge: re.compile(_KIND + _NUMBER * 4),
    AblateNeuron: re.compile(rf"({'|'.join(STACKS)}){_NUMBER}\.n(\d{{1,6}})"),
}
_DESCRIPTIONS = {
    (AblateHead, "encoder"): marked("encoder layer {layer} head {head} off"),
    (AblateHead, "decoder"): marked("decoder layer {layer} head {head} off"),
    (AblateHead, "cross"): marked("cross layer {layer} head {head} off"),
    (CutEdge, "encoder"): marked("encoder layer {layer} head {head} cut from position {query} to {key}"),
    (CutEdge, "decoder"): marked("decoder layer {layer} head {head} cut from position {query} to {key}"),
    (CutEdge, "cross"): marked("cross layer {layer} head {head} cut from position {query} to {key}"),
    (AblateNeuron, "encoder"): marked("encoder layer {layer} neuron {neuron} off"),
    (AblateNeuron, "decoder"): marked("decoder layer {layer} neuron {neuron} off"),
}


def parse_edits(spelt: str, info: ModelSpec) -> tuple[UrlEdit, ...]:
    """Those of the URL's edits that fit this model."""
    return tuple(dict.fromkeys(edit for edit in map(_parse, spelt.split(",")) if edit and _fits(edit, info)))


def spell_edits(edits: Iterable[UrlEdit]) -> str:
    return ",".join(map(_spell, edits))


def describe_edit(edit: UrlEdit) -> str:
    if isinstance(edit, ScaleScores):
        return tr("scores × {factor:.3g}", factor=edit.factor)
    return tr(_DESCRIPTIONS[type(edit), astuple(edit)[0]], **asdict(edit))


def _spell(edit: UrlEdit) -> str:
    if isinstance(edit, ScaleScores):
        return f"x{edit.factor}"
    if isinstance(edit, AblateNeuron):
        return f"{edit.stack}.{edit.layer}.n{edit.neuron}"
    return ".".join(map(str, astuple(edit)))


def _parse(spelling: str) -> UrlEdit | None:
    try:
        for make, pattern in _SPELLINGS.items():
            if match := pattern.fullmatch(spelling):
                return make(match[1], *map(int, match.groups()[1:]))
        return ScaleScores(float(spelling[1:])) if spelling.startswith("x") else None
    except ValueError:  # an InputError too
        return None


def _fits(edit: UrlEdit, info: ModelSpec) -> bool:
    if isinstance(edit, ScaleScores):
        return True
    within = edit.neuron < info.d_ff if isinstance(edit, AblateNeuron) else edit.head < info.heads
    return within and any(map(edit.matches, info.sites))

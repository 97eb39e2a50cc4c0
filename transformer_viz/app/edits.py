"""The active edits, kept in the URL as `?edits=cross.4.3,x8`: one head off, and the scores times 8."""

import re
from collections.abc import Iterable

from transformer_viz.core.edits import AblateHead, ScaleScores
from transformer_viz.core.language import marked, tr
from transformer_viz.core.spec import KINDS, ModelSpec

UrlEdit = AblateHead | ScaleScores

_HEAD = re.compile(rf"({'|'.join(KINDS)})\.(\d{{1,4}})\.(\d{{1,4}})")
_SWITCHED_OFF = {
    "encoder": marked("encoder layer {layer} head {head} off"),
    "decoder": marked("decoder layer {layer} head {head} off"),
    "cross": marked("cross layer {layer} head {head} off"),
}


def parse_edits(spelt: str, info: ModelSpec) -> tuple[UrlEdit, ...]:
    """Those of the URL's edits that fit this model."""
    parsed = (_parse(spelling, info) for spelling in spelt.split(","))
    return tuple(dict.fromkeys(edit for edit in parsed if edit))


def spell_edits(edits: Iterable[UrlEdit]) -> str:
    return ",".join(
        f"{edit.kind}.{edit.layer}.{edit.head}" if isinstance(edit, AblateHead) else f"x{edit.factor}"
        for edit in edits
    )


def describe_edit(edit: UrlEdit) -> str:
    if isinstance(edit, AblateHead):
        return tr(_SWITCHED_OFF[edit.kind], layer=edit.layer, head=edit.head)
    return tr("scores × {factor:.3g}", factor=edit.factor)


def _parse(spelling: str, info: ModelSpec) -> UrlEdit | None:
    if match := _HEAD.fullmatch(spelling):
        edit = AblateHead(match[1], int(match[2]), int(match[3]))  # type: ignore[arg-type]
        return edit if edit.head < info.heads and any(map(edit.matches, info.sites)) else None
    try:
        return ScaleScores(float(spelling[1:])) if spelling.startswith("x") else None
    except ValueError:
        return None

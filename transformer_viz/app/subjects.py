"""What a download is of, in words for its slide and in brief for its file's name."""

import re
import zlib
from collections.abc import Sequence
from dataclasses import dataclass

from transformer_viz.app.edits import spell_edits
from transformer_viz.app.plain_view import PlainView
from transformer_viz.app.warnings import shortened
from transformer_viz.core.language import marked, tr
from transformer_viz.core.spec import Kind

Head = tuple[Kind | None, int | None, int | None]  # kind, layer and head, as far as a figure has them

_KINDS = {
    "encoder": marked("Encoder self-attention"),
    "decoder": marked("Decoder self-attention"),
    "cross": marked("Cross-attention"),
}
_STEM_BYTES = 100


@dataclass(frozen=True)
class Subject:
    """A view in words. Unlike the view, it keeps no model alive."""

    model: str
    text: str = ""
    changes: tuple[str, ...] = ()
    tag: str = ""  # the changes, for a file's name

    @classmethod
    def of(cls, view: PlainView) -> "Subject":
        search = view.search
        kinds = {"forced": search.prefix, "yours": view.target, f"seed{search.seed}": search.temperature}
        tags = [spell_edits(view.edits), *(kind for kind, applies in kinds.items() if applies)]
        changes = view.changes()
        return cls(view.model.name, view.text, tuple(changes), "-".join(["edited", *tags]) if changes else "")


def describe(
    models: Sequence[str],
    heads: Sequence[Head],
    subjects: Sequence[Subject] = (),
    options: Sequence[str] = (),
) -> str:
    """Such as "en-de · Cross-attention · Layer 4, head 3", and then a line for each sentence."""
    parts = [_short(model) for model in models]
    for kind, layer, head in heads:
        if kind:
            parts.append(tr(_KINDS[kind]))
        if layer is not None and head is not None:
            parts.append(tr("Layer {layer}, head {head}", layer=layer, head=head))
        elif layer is not None:
            parts.append(tr("Layer {layer}", layer=layer))
        elif head is not None:
            parts.append(tr("Head {head}", head=head))
    lines = [" · ".join(dict.fromkeys([*parts, *options]))]
    for each in subjects:
        quoted = [f"“{shortened(' '.join(each.text.split()), 240)}”"] if each.text else []
        edited = [tr("Edited: {changes}", changes=" · ".join(each.changes))] if each.changes else []
        lines.append(" · ".join([*quoted, *edited]))
    return "\n".join(filter(None, dict.fromkeys(lines)))


def file_stem(
    name: str,
    models: Sequence[str],
    heads: Sequence[Head],
    subjects: Sequence[Subject] = (),
    options: Sequence[str] = (),
) -> str:
    """Such as "en-de_attention-head_cross_layer4-head3_edited-x8.0_A-dog-runs".

    Where something had to be left out, a checksum of the whole description keeps two names apart.
    """
    parts = [*(_short(model)[:40] for model in models[:3]), name]
    for kind, layer, head in heads:
        numbers = {"layer": layer, "head": head}
        parts += [kind or "", "-".join(f"{what}{at}" for what, at in numbers.items() if at is not None)]
    details = [*(each.tag for each in subjects), *(each.text for each in subjects), *options]
    parts += [_cut(_slug(detail), 24) for detail in details]
    whole = re.sub(r"[^\w.-]+", "-", "_".join(filter(None, dict.fromkeys(parts))))
    stem = _cut(whole, _STEM_BYTES)
    if (
        stem == whole
        and not any(each.changes for each in subjects)
        and all(_slug(d) in stem for d in details)
    ):
        return stem
    return f"{stem}_{zlib.crc32(repr((whole, subjects, options)).encode()) & 0xFFFF:04x}"


def _slug(text: str) -> str:
    return re.sub(r"[^\w.]+", "-", text).strip("-.")


def _cut(slug: str, size: int) -> str:
    """To `size` bytes, at the end of a word if there is one."""
    if len(slug.encode()) <= size:
        return slug
    return re.sub(r"[-_][^-_]*$", "", slug.encode()[: size + 1].decode(errors="ignore"))


def _short(model: str) -> str:
    """The last part of an id or a folder. A slide should not carry the server's paths."""
    return re.split(r"[/\\:]", model.rstrip("/\\"))[-1]

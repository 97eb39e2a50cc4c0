"""Whether a model has trained on a test set, as far as its run's record tells."""

import re
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

from transformer_viz.core.errors import InputError
from transformer_viz.core.files import SHIPPED_CHECKPOINTS
from transformer_viz.data.corpora import NAMED
from transformer_viz.data.prepare import sha256
from transformer_viz.generate.loading import find_checkpoint
from transformer_viz.store.runs import read_record, stages

_TATOEBA = re.compile(r"^tatoeba(:|@|$)|\b\w{3}-eng\.zip")  # by its name, or as ManyThings' file


def overlap_warning(folder: Path, spec: str, test_files: Iterable[Path]) -> str:
    """Why the model in `folder` scores too high on the test data `spec`, or ""."""
    checksums = {sha256(path) for path in test_files if path.is_file()}  # a pipe is read once
    for settings, recorded in _lineage(folder):
        for trained in settings.get("train", []):
            files = {checksum for name, checksum in recorded.items() if _is_file_of(name, trained)}
            if _overlaps(spec, trained, same_file=bool(files & checksums)):
                return (
                    f"the model was trained on {trained}, so it has seen sentences of {spec}, "
                    "and scores too high on them."
                )
    return ""


def check_test_set(
    folder: Path, languages: tuple[str, str], spec: str, find_files: Callable[[], Iterable[Path]]
) -> str:
    """Refuses test data that the model has seen unbeknown to the user.

    One's own training data may be a test of fit, so it only gets the warning that is returned.
    """
    shipped = folder.resolve().is_relative_to(SHIPPED_CHECKPOINTS.resolve())
    # What a shipped model has seen needs no download to tell.
    overlap = (shipped and overlap_warning(folder, spec, [])) or overlap_warning(folder, spec, find_files())
    corpus, split = _named(spec, "test")
    if not overlap or not (shipped or (corpus and split != "train")):
        return overlap
    named = ("wmt14", "multi30k") if set(languages) in ({"en", "de"}, {"en", "fr"}) else ()
    fair = " or ".join(f"--data {name}" for name in named if not overlap_warning(folder, name, []))
    other = "FLORES-200's devtest, given as --source and --reference"
    raise InputError(f"{overlap[0].upper()}{overlap[1:]} A fair test set is {fair or other}.")


def _lineage(folder: Path) -> Iterator[tuple[dict[str, Any], dict[str, str]]]:
    """The settings and checksums of the model's run, and of those that it started from."""
    seen = set()
    try:
        while folder.resolve() not in seen:
            seen.add(folder.resolve())
            records = [read_record(run) for run in reversed(stages(folder))]
            for record in records:
                yield record["settings"], record.get("data", {}).get("checksums", {})
            if not records or not records[-1]["settings"].get("init_from"):
                return
            folder = find_checkpoint(records[-1]["settings"]["init_from"])
    except InputError:  # a checkpoint needs no record, and its origin may be gone
        return


def _is_file_of(name: str, spec: str) -> bool:
    """A named corpus records its files as `multi30k/train.en.gz` or `tatoeba/deu-eng.zip`."""
    if corpus := _named(spec, "train")[0]:
        return name.startswith(f"{corpus}/") and "/val" not in name
    return name in (spec, *re.split("[,@]", spec), spec.rpartition("@")[0])


def _overlaps(tested: str, trained: str, same_file: bool) -> bool:
    corpus, split = _named(tested, "test")
    trained_corpus, trained_split = _named(trained, "train")
    if corpus and corpus == trained_corpus and (same_file or corpus != "tatoeba"):
        return split == trained_split  # the splits of one corpus share nothing
    if _TATOEBA.search(tested):  # another release of it is split anew, or not at all
        return same_file or "tatoeba" in trained.lower() or bool(_TATOEBA.search(trained))
    return same_file or (bool(corpus) and split == "train" and corpus in trained.lower())


def _named(spec: str, usual_split: str) -> tuple[str, str]:
    """A named corpus and its split. For files, the name is ""."""
    name, *options = spec.partition("@")[0].split(":")
    split = options[-1] if options and options[-1] in ("train", "valid", "test") else usual_split
    return name if name in NAMED else "", split

"""Folders that are built once, by one process, and appear whole or not at all."""

import json
import os
import shutil
import tempfile
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from filelock import BaseFileLock, FileLock

KEPT_FOLDERS = 16  # the most recently used
_SIZES_FILE = "sizes.json"


def built_once(folder: Path, build: Callable[[Path], None]) -> Path:
    """`folder`, filled by `build` unless it exists and no file of it has since been cut short or lost."""
    with one_at_a_time(folder):
        if _is_whole(folder):
            os.utime(folder)
            return folder
        for left_by_a_killed_process in folder.parent.glob(f".{folder.name}-*"):
            shutil.rmtree(left_by_a_killed_process)
        with tempfile.TemporaryDirectory(prefix=f".{folder.name}-", dir=folder.parent) as scratch:
            partial = Path(scratch, folder.name)
            partial.mkdir()
            build(partial)
            (partial / _SIZES_FILE).write_text(json.dumps(_sizes(partial)))
            for path in partial.iterdir():
                with path.open("ab") as file:
                    os.fsync(file.fileno())
            if folder.exists():
                folder.rename(Path(scratch, "damaged"))
            partial.rename(folder)
            _move_out_oldest(folder.parent, Path(scratch))
    return folder


def _is_whole(folder: Path) -> bool:
    try:
        return bool(json.loads((folder / _SIZES_FILE).read_bytes()) == _sizes(folder))
    except (OSError, ValueError):
        return False


def _sizes(folder: Path) -> dict[str, int]:
    return {path.name: path.stat().st_size for path in folder.glob("[!.]*") if path.name != _SIZES_FILE}


def _move_out_oldest(parent: Path, bin_: Path) -> None:
    """Renaming first means that no half-deleted folder is ever found."""
    with suppress(OSError):  # another process is tidying too, or has the files open
        for old in sorted(parent.glob("[!.]*"), key=os.path.getmtime)[:-KEPT_FOLDERS]:
            old.rename(bin_ / old.name)


def one_at_a_time(path: Path) -> BaseFileLock:
    """Waits for whoever is making `path`."""
    path.parent.mkdir(parents=True, exist_ok=True)
    return FileLock(path.with_name(f".{path.name}.lock"))

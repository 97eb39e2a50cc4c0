"""Folders that are built once, by one process, and appear whole or not at all."""

import os
import shutil
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

KEPT_FOLDERS = 16  # the most recently used


def built_once(folder: Path, build: Callable[[Path], None]) -> Path:
    """`folder`, filled by `build` unless it exists."""
    with one_at_a_time(folder):
        if folder.exists():
            os.utime(folder)
            return folder
        with tempfile.TemporaryDirectory(prefix=f".{folder.name}-", dir=folder.parent) as scratch:
            partial = Path(scratch, folder.name)
            partial.mkdir()
            build(partial)
            for path in partial.iterdir():
                with path.open("ab") as file:
                    os.fsync(file.fileno())
            if not folder.exists():
                partial.rename(folder)
            _move_out_oldest(folder.parent, Path(scratch))
    return folder


def _move_out_oldest(parent: Path, bin_: Path) -> None:
    """Renaming first means that no half-deleted folder is ever found."""
    with suppress(OSError):  # another process is tidying too, or has the files open
        for old in sorted(parent.glob("[!.]*"), key=os.path.getmtime)[:-KEPT_FOLDERS]:
            old.rename(bin_ / old.name)


@contextmanager
def one_at_a_time(path: Path) -> Iterator[None]:
    """Wait for whoever is making `path`. On Windows, which lacks these locks, each process does the work."""
    path.parent.mkdir(parents=True, exist_ok=True)
    if sys.platform == "win32":
        yield
        return
    import fcntl

    with path.with_name(f".{path.name}.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        for left_by_a_killed_process in path.parent.glob(f".{path.name}-*"):
            shutil.rmtree(left_by_a_killed_process)
        yield

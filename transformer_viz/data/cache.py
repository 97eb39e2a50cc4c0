"""Folders that are built once, by one process, and appear whole or not at all."""

import shutil
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path


def built_once(folder: Path, build: Callable[[Path], None]) -> Path:
    """`folder`, filled by `build` unless it exists."""
    if folder.exists():
        return folder
    folder.parent.mkdir(parents=True, exist_ok=True)
    with _turn(folder), tempfile.TemporaryDirectory(prefix=f".{folder.name}-", dir=folder.parent) as scratch:
        if not folder.exists():
            partial = Path(scratch, folder.name)
            partial.mkdir()
            build(partial)
            if not folder.exists():
                partial.rename(folder)
    return folder


@contextmanager
def _turn(folder: Path) -> Iterator[None]:
    """Wait for whoever is building `folder`. Without file locks each process builds its own copy."""
    if sys.platform == "win32":
        yield
        return
    import fcntl

    with folder.with_name(f".{folder.name}.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        for left_by_a_killed_process in folder.parent.glob(f".{folder.name}-*"):
            shutil.rmtree(left_by_a_killed_process)
        yield

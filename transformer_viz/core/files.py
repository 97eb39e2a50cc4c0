"""Where the product keeps its files, and how it writes one safely."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

_PACKAGE = Path(__file__).resolve().parents[1]
# A wheel carries the app and the checkpoints inside the package; a clone has them beside it.
APP_ROOT = _PACKAGE / "bundle" if (_PACKAGE / "bundle").is_dir() else _PACKAGE.parent
SHIPPED_CHECKPOINTS = APP_ROOT / "checkpoints"


def cache_folder() -> Path:
    """Holds downloaded and tokenised corpora. Safe to delete."""
    return Path(os.environ.get("TRANSFORMER_VIZ_CACHE", "~/.cache/transformer-viz")).expanduser()


def is_file(path: Path) -> bool:
    """Unlike `Path.is_file`, false inside a folder that may not be read, such as lost+found."""
    try:
        return path.is_file()
    except OSError:
        return False


@contextmanager
def writing(path: Path) -> Iterator[None]:
    """Makes an `OSError` name `path`. A full disk's names no file by itself."""
    try:
        yield
    except OSError as error:
        raise OSError(error.errno, error.strerror or str(error), str(path)) from error


def write_atomically(path: Path, content: bytes) -> None:
    """Whenever the process dies, `path` holds either its old content or all of the new."""
    partial = path.with_name(f".{path.name}.partial")
    with writing(path):
        try:
            with partial.open("wb") as file:
                file.write(content)
                file.flush()
                os.fsync(file.fileno())
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)

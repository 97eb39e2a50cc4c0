"""Where the product keeps its files, and how it writes one safely."""

import errno
import os
import shutil
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from transformer_viz.core.errors import InputError
from transformer_viz.core.language import tr

_TELLING_BYTES = 64 * 1024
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
    write_together({path: content})


def write_together(contents: Mapping[Path, bytes]) -> None:
    """No file is replaced until all are on the disk, so a failure leaves the old set whole."""
    partials = {path: path.with_name(f".{path.name}.partial") for path in contents}
    try:
        for path, partial in partials.items():
            with writing(path), partial.open("wb") as file:
                if path.is_dir():
                    raise OSError(errno.EISDIR, os.strerror(errno.EISDIR))
                if path.exists():
                    shutil.copymode(path, partial)
                file.write(contents[path])
                file.flush()
                os.fsync(file.fileno())
        for path, partial in partials.items():
            with writing(path):
                partial.replace(path)
    finally:
        for partial in partials.values():
            with suppress(OSError):
                partial.unlink()


def save_as(path: Path, content: bytes, is_same_kind: Callable[[bytes], bool]) -> None:
    """Write a file that the user named, through any symbolic link.

    It replaces only an empty file, or one whose first bytes satisfy `is_same_kind`.
    """
    try:
        if path.exists():
            if not path.is_file() or not _is_empty_or(is_same_kind, path):
                raise InputError(
                    tr("{path} holds something else, which would be lost. Choose another name.", path=path)
                )
            if not os.access(path, os.W_OK):
                raise OSError(errno.EACCES, os.strerror(errno.EACCES))
        write_atomically(Path(os.path.realpath(path)), content)
    except OSError as error:
        raise InputError(tr("Cannot write {path}: {reason}.", path=path, reason=error.strerror)) from error


def _is_empty_or(is_same_kind: Callable[[bytes], bool], path: Path) -> bool:
    with path.open("rb") as file:
        start = file.read(_TELLING_BYTES)
    return not start or is_same_kind(start)

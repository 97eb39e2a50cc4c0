"""The one place where bytes become lines."""

import gzip
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO, cast

from transformer_viz.errors import InputError
from transformer_viz.limits import MAX_LINE_BYTES


def read_lines(file: IO[bytes], name: str) -> Iterator[str]:
    """The lines of a UTF-8 file, blank ones included, each as soon as it has arrived.

    Only a newline ends a line. Corpora hold U+0085 and stray carriage returns, and splitting at those
    would shift one language against the other.
    """
    for number, raw in enumerate(iter(partial(file.readline, MAX_LINE_BYTES + 2), b""), 1):
        if len(raw.removesuffix(b"\n").removesuffix(b"\r")) > MAX_LINE_BYTES:
            raise InputError(
                f"{name}, line {number}: longer than the limit of {MAX_LINE_BYTES:,} bytes. "
                "Put one sentence on each line."
            )
        try:
            yield raw.decode("utf-8-sig" if number == 1 else "utf-8").rstrip("\r\n")
        except UnicodeDecodeError as error:
            raise InputError(f"{name}, line {number}: not UTF-8 text. Save the file as UTF-8.") from error


def file_lines(path: Path) -> Iterator[str]:
    """The lines of a plain file, a `.gz` file or the one table in a `.zip` file."""
    try:
        with _unpacked(path) as file:
            yield from read_lines(file, str(path))
    except (EOFError, gzip.BadGzipFile, zipfile.BadZipFile, zlib.error) as error:
        raise InputError(f"{path} is not a whole {path.suffix} file: {error}.") from error
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error


@contextmanager
def _unpacked(path: Path) -> Iterator[IO[bytes]]:
    if path.suffix.lower() == ".zip":
        with zipfile.ZipFile(path) as archive, archive.open(_only_member(archive)) as member:
            yield member
    else:
        with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as file:
            yield cast(IO[bytes], file)


def _only_member(archive: zipfile.ZipFile) -> str:
    """ManyThings adds `_about.txt`, and macOS hidden files."""
    files = [member.filename for member in archive.infolist() if not member.is_dir()]
    names = [name for name in files if not PurePosixPath(name).name.startswith(("_", "."))]
    if len(names) != 1:
        raise InputError(f"{archive.filename} holds {len(names)} files. Unpack it and name the one to read.")
    return names[0]

"""The one place where bytes become lines."""

import gzip
import unicodedata
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from io import BufferedIOBase
from itertools import chain
from pathlib import Path, PurePosixPath
from typing import IO, cast

from transformer_viz.core.errors import InputError
from transformer_viz.core.language import tr
from transformer_viz.core.limits import MAX_LINE_BYTES

_CHUNK_BYTES = 16 * 1024


def read_lines(file: IO[bytes], name: str) -> Iterator[str]:
    """The lines of a UTF-8 file, blank ones included.

    Only a newline ends a line. Corpora hold U+0085 and stray carriage returns, and splitting at those
    would shift one language against the other.
    """
    return chain.from_iterable(read_arrivals(file, name))


def read_arrivals(file: IO[bytes], name: str) -> Iterator[Iterator[str]]:
    """The same lines, grouped as they arrive: going through one group never waits for input."""
    unfinished, first = b"", 1
    while len(unfinished) <= MAX_LINE_BYTES + 1 and (chunk := cast(BufferedIOBase, file).read1(_CHUNK_BYTES)):
        *whole, unfinished = (unfinished + chunk).split(b"\n")
        yield (_decode(line, name, number) for number, line in enumerate(whole, first))
        first += len(whole)
    if first == 1 and b"\r" in unfinished[:-1] and b"\0" not in unfinished:
        raise InputError(
            tr(
                "{name}, line 1: lines end in a bare carriage return. Save the file with LF or CRLF.",
                name=name,
            )
        )
    if unfinished:
        yield iter([_decode(unfinished, name, first)])


def _decode(line: bytes, name: str, number: int) -> str:
    line = line.removesuffix(b"\r")
    if number == 1 and b"\0" in line:  # zero bytes are valid UTF-8, so decoding would let these through
        raise InputError(
            tr("{name}, line 1: not UTF-8 text, but UTF-16 or binary. Save the file as UTF-8.", name=name)
        )
    if len(line) > MAX_LINE_BYTES:
        raise InputError(
            tr(
                "{name}, line {number}: longer than the limit of {max_line_bytes:,} bytes. Put one "
                "sentence on each line.",
                name=name,
                number=number,
                max_line_bytes=MAX_LINE_BYTES,
            )
        )
    try:
        return line.decode("utf-8-sig" if number == 1 else "utf-8")
    except UnicodeDecodeError as error:
        raise InputError(
            tr("{name}, line {number}: not UTF-8 text. Save the file as UTF-8.", name=name, number=number)
        ) from error


def tidy(sentence: str) -> str:
    """BLEU compares characters, so a reference must spell its accents as a model does."""
    return unicodedata.normalize("NFC", sentence).strip()


def file_lines(path: Path) -> Iterator[str]:
    with open_unpacked(path) as file:
        yield from read_lines(file, str(path))


def unpacked_name(path: Path) -> str:
    """The name of what `open_unpacked` reads."""
    if path.suffix.lower() != ".zip":
        return path.stem if path.suffix.lower() == ".gz" else path.name
    with open_unpacked(path) as file:
        return file.name


@contextmanager
def open_unpacked(path: Path) -> Iterator[IO[bytes]]:
    """A plain file, a `.gz` file or the one file in a `.zip`."""
    try:
        file = path.open("rb")
    except OSError as error:
        raise InputError(tr("Cannot read {path}: {reason}.", path=path, reason=error.strerror)) from error
    try:
        with file:
            if path.suffix.lower() == ".gz":
                yield cast(IO[bytes], gzip.GzipFile(fileobj=file))
            elif path.suffix.lower() == ".zip":
                yield _only_member(zipfile.ZipFile(file))
            else:
                yield file
    except (EOFError, gzip.BadGzipFile, zipfile.BadZipFile, zlib.error) as error:
        raise InputError(
            tr("{path} is not a whole {suffix} file: {error}.", path=path, suffix=path.suffix, error=error)
        ) from error


def _only_member(archive: zipfile.ZipFile) -> IO[bytes]:
    """ManyThings adds `_about.txt`, and macOS adds hidden files."""
    files = [member.filename for member in archive.infolist() if not member.is_dir()]
    names = [name for name in files if not PurePosixPath(name).name.startswith(("_", "."))]
    if len(names) != 1:
        raise InputError(
            tr(
                "{filename} holds {count} files. Unpack it and name the one to read.",
                filename=archive.filename,
                count=len(names),
            )
        )
    try:
        return archive.open(names[0])
    except RuntimeError as error:  # a password, or a rare compression method
        raise InputError(
            tr("Unpack {filename} first: {error}.", filename=archive.filename, error=error)
        ) from error

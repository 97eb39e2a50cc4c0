"""How much a table may unpack to. A few hundred bytes of Parquet or Excel can stand for gigabytes."""

from pathlib import Path
from typing import IO

from transformer_viz.core.errors import InputError
from transformer_viz.core.language import tr
from transformer_viz.core.limits import MAX_COLUMNS, MAX_UNPACKED_BYTES, MAX_UNPACKING

CELL_BYTES = 16  # what a row or a cell counts for besides its text, so that empty ones are not free
_CHUNK_BYTES = 64 * 1024


class Allowance:
    """One pass over a file spends it, as it goes."""

    def __init__(self, path: Path, limit: int | None = None) -> None:
        """Without a `limit` it grows with the file, so no corpus is too large."""
        self._path, self._spent = path, 0
        self.limit = limit or max(MAX_UNPACKED_BYTES, MAX_UNPACKING * path.stat().st_size)

    def spend(self, size: int) -> None:
        self._spent += size
        if self._spent > self.limit:
            raise InputError(
                tr(
                    "{name} unpacks to more than {limit:,} bytes of rows and cells. Save just the sentences, "
                    "as a .csv or .tsv file.",
                    name=self._path,
                    limit=self.limit,
                )
            )


class Metered:
    """A file that a parser reads at the cost of an allowance. Each `mark` in it becomes an object."""

    def __init__(self, file: IO[bytes], allowance: Allowance, mark: bytes, mark_bytes: int) -> None:
        self._file, self._allowance, self._mark, self._mark_bytes = file, allowance, mark, mark_bytes
        self.close = file.close

    def read(self, size: int = -1) -> bytes:
        if size < 0:
            return b"".join(iter(lambda: self.read(_CHUNK_BYTES), b""))
        chunk = self._file.read(size)
        self._allowance.spend(len(chunk) + self._mark_bytes * chunk.count(self._mark))
        return chunk

    def __enter__(self) -> "Metered":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def too_wide(where: str) -> InputError:
    return InputError(
        tr(
            "{where}: more than {limit:,} columns. Keep just those that hold the sentences.",
            where=where,
            limit=MAX_COLUMNS,
        )
    )

"""Two columns of text from a Parquet file, a batch at a time."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import IO, Any

from transformer_viz.core.errors import InputError
from transformer_viz.core.language import tr
from transformer_viz.data.allowance import CELL_BYTES, Allowance
from transformer_viz.data.text import open_unpacked

_BATCH_ROWS = 1024
# Of Thrift's compact protocol, in which a page's header is written.
_BOOLEANS, _INTEGERS, _BYTES, _STRUCT = (1, 2), (4, 5, 6), 8, 12
_UNPACKED_SIZE, _STORED_SIZE = 2, 3  # fields of that header


def parquet_pairs(
    path: Path, allowance: Allowance, choose: Callable[[list[str]], Sequence[int]]
) -> Iterator[tuple[str, str]]:
    """`choose` picks the two from the columns' names. No other column is unpacked."""
    import pyarrow as pa
    from pyarrow import parquet

    with open_unpacked(path) as file:
        try:
            table = parquet.ParquetFile(file, pre_buffer=False, buffer_size=2**16)
            fields, prefix = table.schema_arrow, ""
            if "translation" in fields.names and pa.types.is_struct(fields.field("translation").type):
                fields, prefix = fields.field("translation").type, "translation."  # as on Hugging Face
            names = [field.name for field in fields]
            chosen = [prefix + names[place] for place in choose(names)]
            leaves = {_leaf(table.schema, name, path) for name in chosen}
            # A value is no longer than its page, but every row may repeat it.
            largest = max(_page_sizes(file, table.metadata, leaves, allowance), default=0)
            rows = max(1, min(_BATCH_ROWS, allowance.limit // (largest + 1)))
            for batch in table.iter_batches(rows, columns=chosen, use_threads=False):
                flat = pa.Table.from_batches([batch]).flatten()
                sources, targets = ([text or "" for text in flat[name].to_pylist()] for name in chosen)
                allowance.spend(sum(map(len, sources + targets)) + 3 * CELL_BYTES * len(batch))
                yield from zip(sources, targets, strict=True)
        except InputError:
            raise
        except (pa.ArrowException, OSError, LookupError, ValueError, RecursionError) as error:
            raise InputError(
                tr("{path} is not a whole Parquet file: {error}", path=path, error=error)
            ) from error


def _leaf(schema: Any, name: str, path: Path) -> int:
    """The one stored column that `name` stands for. A list could hold any number of values in one row."""
    columns = enumerate(map(schema.column, range(len(schema))))
    (at, leaf), *more = [(at, leaf) for at, leaf in columns if f"{leaf.path}.".startswith(f"{name}.")]
    if leaf.path == name and leaf.logical_type.type == "STRING" and not (more or leaf.max_repetition_level):
        return at
    raise InputError(tr("{path}: the column {name} must hold text.", path=path, name=name[:40]))


def _page_sizes(file: IO[bytes], metadata: Any, leaves: set[int], allowance: Allowance) -> Iterator[int]:
    """Arrow allocates whatever a page claims, and the footer's totals need not be true."""
    for group in map(metadata.row_group, range(metadata.num_row_groups)):
        for chunk in map(group.column, sorted(leaves)):
            start = min(chunk.data_page_offset, chunk.dictionary_page_offset or chunk.data_page_offset)
            file.seek(start)
            while group.num_rows and file.tell() < start + chunk.total_compressed_size:
                header = _integers(file, allowance)
                allowance.spend(header[_UNPACKED_SIZE])
                file.seek(header[_STORED_SIZE], 1)
                yield header[_UNPACKED_SIZE]


def _integers(file: IO[bytes], allowance: Allowance) -> dict[int, int]:
    """Those of a Thrift struct, by field and without their signs. Its other fields are passed over."""
    found, field = {}, 0
    while head := file.read(1)[0]:
        allowance.spend(CELL_BYTES)
        step, kind = divmod(head, 16)
        field = field + step if step else _varint(file) // 2
        if kind in _INTEGERS:
            found[field] = _varint(file) // 2
        elif kind == _BYTES:
            file.seek(_varint(file), 1)
        elif kind == _STRUCT:
            _integers(file, allowance)
        elif kind not in _BOOLEANS:
            raise ValueError("a page's header is damaged")
    return found


def _varint(file: IO[bytes]) -> int:
    value = 0
    for shift in range(0, 35, 7):
        byte = file.read(1)[0]
        value |= (byte & 127) << shift
        if byte < 128:
            return value
    raise ValueError("a page's header is damaged")

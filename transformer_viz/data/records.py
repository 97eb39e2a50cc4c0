"""The records of a JSON Lines file or a JSON array."""

import json
import re
from collections.abc import Iterator
from pathlib import Path

from transformer_viz.core.errors import InputError
from transformer_viz.core.language import tr
from transformer_viz.data.allowance import Allowance, Metered
from transformer_viz.data.text import file_lines, open_unpacked

Record = tuple[str, dict[str, object]]  # where it stands, and its values by name
_ARRAY_OF_RECORDS = re.compile(rb"(?:\xef\xbb\xbf)?\s*\[\s*[\[{]")  # ["a", "b"] is a line of JSON Lines
_VALUE_BYTES = 64  # what a parsed value takes, however short


def json_records(path: Path, allowance: Allowance) -> Iterator[Record]:
    """A blank line gives a record without values."""
    with open_unpacked(path) as file:
        start, rest = file.read(1024), Metered(file, allowance, b",", _VALUE_BYTES)
        array = start + rest.read() if _ARRAY_OF_RECORDS.match(start) else None
    if array:
        for number, item in enumerate(_parse_array(array, path), 1):
            yield _record(item, f"{path}, item {number}")
        return
    for number, line in enumerate(file_lines(path), 1):
        where = f"{path}, line {number}"
        yield _record(_parse_line(line, where), where) if line.strip() else (where, {})


def text_of(record: Record, key: str) -> str:
    """The value of `key`, which may differ in case. Empty if there is none."""
    where, values = record
    value = values[key] if key in values else _by_plain_key(values).get(key.casefold())
    if value is None:
        return ""
    if not isinstance(value, str):
        raise InputError(
            tr(
                "{where}: {key} must be text, not {value:.40}.",
                where=where,
                key=key,
                value=json.dumps(value),
            )
        )
    if re.search(r"[\ud800-\udfff]", value):
        raise InputError(
            tr(
                "{where}: {key} holds half of a surrogate pair, which is not a character.",
                where=where,
                key=key,
            )
        )
    return value


def has_key(record: Record, key: str) -> bool:
    return key.casefold() in _by_plain_key(record[1])


def _by_plain_key(values: dict[str, object]) -> dict[str, object]:
    return {key.casefold(): value for key, value in values.items()}


def _parse_array(content: bytes, path: Path) -> list[object]:
    try:
        return json.loads(content.decode("utf-8-sig"))
    except UnicodeDecodeError as error:
        raise InputError(tr("{path}: not UTF-8 text. Save the file as UTF-8.", path=path)) from error
    except (ValueError, RecursionError) as error:
        raise InputError(tr("{path}: not a whole JSON array ({error}).", path=path, error=error)) from error


def _parse_line(line: str, where: str) -> object:
    try:
        return json.loads(line)
    except (ValueError, RecursionError) as error:
        raise InputError(
            tr(
                "{where}: not JSON. Write one whole object on each line, or one array of objects.",
                where=where,
            )
        ) from error


def _record(item: object, where: str) -> Record:
    if isinstance(item, list):
        item = {str(number): value for number, value in enumerate(item, 1)}
    if isinstance(item, dict) and isinstance(item.get("translation"), dict):
        item = item["translation"]  # as Hugging Face's data sets have it
    if not isinstance(item, dict) or not item:
        raise InputError(
            tr('{where}: expected an object such as {{"source": "…", "target": "…"}}.', where=where)
        )
    return where, item

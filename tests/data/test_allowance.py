"""Small files that stand for huge tables, read by a process whose memory and CPU time are capped."""

import gzip
import io
import json
import subprocess
import sys
import zipfile

import openpyxl
import pyarrow as pa
import pytest
from pyarrow import parquet

from transformer_viz.core.errors import InputError
from transformer_viz.core.limits import MAX_UNPACKED_BYTES, MAX_UPLOAD_BYTES
from transformer_viz.core.settings import DataConfig
from transformer_viz.data import allowance
from transformer_viz.data.corpora import read_pairs
from transformer_viz.views.heads.sentences import read_upload

READER = """
import json, resource, sys
from pathlib import Path
import psutil, pyarrow.parquet
from transformer_viz.core.errors import InputError
from transformer_viz.core.settings import DataConfig
from transformer_viz.data.tables import Table

resource.setrlimit(resource.RLIMIT_DATA, [psutil.Process().memory_info().data + 2**29] * 2)
resource.setrlimit(resource.RLIMIT_CPU, [60, 60])
said = {}
for path in Path(sys.argv[1]).iterdir():
    try:
        said[path.name] = f"{len(list(Table(path, DataConfig(), int(sys.argv[2])).pairs()))} pairs"
    except InputError as error:
        said[path.name] = str(error)
print(json.dumps(said))
"""
NAMESPACE = 'xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main"'
STRINGS = '<Override PartName="/xl/sharedStrings.xml" ContentType="{}.sharedStrings+xml"/></Types>'.format(
    "application/vnd.openxmlformats-officedocument.spreadsheetml"
)


def cell(text, place=""):
    return f'<c r="{place}" t="inlineStr"><is><t>{text}</t></is></c>'


def workbook(rows, strings="", doctype=""):
    """A header, one pair, and then the XML of `rows`."""
    openpyxl.Workbook().save(empty := io.BytesIO())
    with zipfile.ZipFile(empty) as archive:
        parts = {name: archive.read(name).decode() for name in archive.namelist()}
    start = f"<row>{cell('en')}{cell('de')}</row><row>{cell('A dog.')}{cell('Ein Hund.')}</row>"
    parts["xl/worksheets/sheet1.xml"] = (
        f"<worksheet {NAMESPACE}><sheetData>{start}{rows}</sheetData></worksheet>"
    )
    parts["xl/sharedStrings.xml"] = f"{doctype}<sst {NAMESPACE}>{strings}</sst>"
    parts["[Content_Types].xml"] = parts["[Content_Types].xml"].replace("</Types>", STRINGS)
    with zipfile.ZipFile(packed := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in parts.items():
            archive.writestr(name, text)
    return packed.getvalue()


def columns(**arrays):
    options = {"compression": "zstd", "store_schema": False, "write_statistics": False}
    parquet.write_table(pa.table(arrays), file := io.BytesIO(), dictionary_pagesize_limit=2**30, **options)
    return file.getvalue()


def repeated(text, times):
    column = pa.DictionaryArray.from_arrays(pa.repeat(pa.scalar(0, pa.int8()), times), [text])
    return columns(en=column, de=column)


def understated(content):
    """With a footer that gives each column's size as 1 byte, where it took four bytes to write."""
    size = 2 * parquet.read_metadata(io.BytesIO(content)).row_group(0).column(0).total_uncompressed_size
    written = bytes([size & 127 | 128, size >> 7 & 127 | 128, size >> 14 & 127 | 128, size >> 21])
    forged = content.replace(written, b"\x82\x80\x80\x00")
    assert parquet.read_metadata(io.BytesIO(forged)).row_group(0).column(0).total_uncompressed_size == 1
    return forged


SHARING = '<row><c t="s"><v>0</v></c><c t="s"><v>0</v></c></row>'
FILES = {
    "repeated.parquet": (lambda: repeated("a" * 4_000_000, 2000), "unpacks to more"),
    "understated.parquet": (lambda: understated(repeated("a" * 8_000_000, 2000)), "unpacks to more"),
    "long.parquet": (lambda: repeated("", 2_000_000), "unpacks to more"),
    "lists.parquet": (lambda: columns(en=[["a"] * 9], de=["b"]), "en must hold text"),
    "wide.parquet": (lambda: columns(**{f"c{n}": ["a"] for n in range(1025)}), "more than 1,024 columns"),
    "far-row.xlsx": (lambda: workbook('<row r="2000000000"><c s="0"/></row>'), "unpacks to more"),
    "last-row.xlsx": (lambda: workbook('<row r="1048576"><c s="0"/></row>'), "1 pairs"),
    "far-column.xlsx": (
        lambda: workbook(f"<row>{cell('x', 'XFD3')}</row>" * 2000),
        "more than 1,024 columns",
    ),
    "far-format.xlsx": (lambda: workbook('<row><c r="XFD3"/></row>' * 20_000), "unpacks to more"),
    "repeated.xlsx": (lambda: workbook(SHARING * 500, f"<si><t>{'a' * 10**7}</t></si>"), "unpacks to more"),
    "tags.xlsx": (lambda: workbook("", "<x/>" * 4_000_000), "unpacks to more"),
    "entities.xlsx": (
        lambda: workbook("", "&a;", '<!DOCTYPE sst [<!ENTITY a "<si/>">]>'),
        "not a whole Excel",
    ),
    "keys.jsonl": (lambda: json.dumps(dict.fromkeys(range(5000), "")).encode(), "more than 1,024 columns"),
    "keys.json": (
        lambda: json.dumps([dict.fromkeys(range(100_000), ""), *[{"0": ""}] * 2000]).encode(),
        "more than 1,024 columns",
    ),
    "array.json.gz": (lambda: gzip.compress(b"[" + b"[]," * 10**7 + b"[]]", 1), "unpacks to more"),
    "wide.csv": (lambda: b"en,de" + b"," * 60_000 + b"x\n" + b"a,b\n" * 9, "more than 1,024 columns"),
}


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux caps a process's data")
def test_each_is_answered_within_the_caps(tmp_path):
    for name, (make, _) in FILES.items():
        assert (tmp_path / name).write_bytes(make()) < MAX_UPLOAD_BYTES
    command = [sys.executable, "-c", READER, str(tmp_path), str(MAX_UNPACKED_BYTES)]
    said = json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)
    assert not {name: said[name] for name, (_, expected) in FILES.items() if expected not in said[name]}


def test_an_upload_and_a_command_are_both_bounded(tmp_path):
    (path := tmp_path / "a.parquet").write_bytes(repeated("a" * 100_000, 400))
    with pytest.raises(InputError, match=r"^mine\.parquet unpacks to more than 20,971,520 bytes"):
        read_upload("mine.parquet", path.read_bytes(), "en", "de")
    with pytest.raises(InputError, match="unpacks to more than 20,971,520 bytes"):
        list(read_pairs(str(path), DataConfig()))


def test_a_commands_allowance_grows_with_the_file(tmp_path, monkeypatch):
    monkeypatch.setattr(allowance, "MAX_UNPACKED_BYTES", 1000)
    sentences = [f"There are {n} cats in the house." for n in range(20_000)]
    (path := tmp_path / "a.parquet").write_bytes(columns(en=sentences, de=sentences))
    assert sum(1 for _ in read_pairs(str(path), DataConfig())) == len(sentences)

"""Tables that are not plain text. The sentences are model-written."""

import zipfile

import openpyxl
import pandas as pd
import pytest

from transformer_viz.core.errors import InputError
from transformer_viz.core.settings import DataConfig
from transformer_viz.data.corpora import describe_tables, languages_of, read_pairs
from transformer_viz.views.heads.sentences import Sentences, read_upload

PAIRS = [("Well, it rains.", "Nun, es regnet."), ('Say "no".\nNow.', "Sag „nein“. Jetzt."), ("null", "NaN")]
FRAME = pd.DataFrame([(7, *pair) for pair in PAIRS], columns=["id", "en", "de"])
NESTED = pd.DataFrame({"translation": [{"en": en, "de": de} for en, de in PAIRS]})
WRITERS = {
    "a.csv": lambda path: FRAME.to_csv(path, index=False),
    "a.json": lambda path: FRAME.to_json(path, orient="records"),
    "a.parquet": FRAME.to_parquet,
    "nested.parquet": NESTED.to_parquet,
    "a.xlsx": lambda path: FRAME.to_excel(path, startrow=2, startcol=1),
}


def read(spec):
    return list(read_pairs(str(spec), DataConfig()))


def zipped(path):
    with zipfile.ZipFile(path.with_name("download.zip"), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.write(path, f"folder/{path.name}")
    return path.with_name("download.zip")


@pytest.mark.parametrize("name", WRITERS)
def test_what_pandas_writes_is_read_as_it_is_zipped_and_uploaded(tmp_path, name):
    WRITERS[name](path := tmp_path / name)
    assert read(path) == read(zipped(path)) == PAIRS
    assert languages_of([str(path)], DataConfig()) == ("en", "de")
    upload = read_upload(name, path.read_bytes(), "en", "de")
    assert upload == Sentences(*zip(*PAIRS, strict=True))
    assert upload.reading.startswith(f"Read {name}: source in column") and PAIRS[0][1] in upload.reading


@pytest.mark.parametrize(
    ("name", "kind"), [("a.json", "JSON"), ("a.parquet", "Parquet"), ("a.xlsx", "Excel")]
)
def test_a_file_cut_short_is_named(tmp_path, name, kind):
    WRITERS[name](path := tmp_path / name)
    path.write_bytes(path.read_bytes()[:-30])
    with pytest.raises(InputError, match=f"{name}.* not a whole {kind}"):
        read(path)


def test_a_workbook_gives_its_first_filled_sheet_as_it_shows_and_says_so(tmp_path):
    book = openpyxl.Workbook()
    sheet = book.create_sheet("Pairs")
    for row in [("en", "de"), ("twelve", 12, "a note"), ("lost", "#N/A")]:
        sheet.append(row)
    book.create_sheet("More").append(("a", "b"))
    book.save(path := tmp_path / "book.xlsx")
    assert read(path) == [("twelve", "12"), ("lost", "")]
    assert "only the first of 2 sheets (Pairs)" in describe_tables([str(path)], DataConfig())[0]
    book.active.append(("Read me first",))
    book.save(path)
    with pytest.raises(InputError, match=r"only the first of 3 sheets \(Sheet\): only one column"):
        read(path)


@pytest.mark.parametrize(
    "options",
    [
        {"compression": "zstd", "data_page_version": "2.0", "write_page_checksum": True},
        {"use_dictionary": False, "data_page_size": 500, "write_batch_size": 50, "write_page_index": True},
        {"row_group_size": 700, "compression": None},
    ],
)
@pytest.mark.parametrize("kind", ["str", "category"])
def test_parquet_is_read_however_it_is_paged(tmp_path, options, kind):
    pairs = [(f"Cat {n}.", f"Katze {n % 9}." if n % 50 else None) for n in range(3000)]
    frame = pd.DataFrame(pairs, columns=["en", "de"], dtype=kind).assign(tags=[[1, 2]] * len(pairs))
    frame.to_parquet(path := tmp_path / "a.parquet", **options)
    assert read(path) == [(en, de or "") for en, de in pairs]


@pytest.mark.parametrize(
    ("suffix", "kind"),
    [("tmx", "TMX"), ("xlf", "XLIFF"), ("po", "PO"), ("SRT", "SRT"), ("vtt", "VTT"), ("sgm", "SGML")],
)
def test_other_formats_are_refused_by_name(tmp_path, suffix, kind):
    (path := tmp_path / f"a.{suffix}").write_text("one\teins\n")
    for spec in (path, zipped(path), f"{path},{path}"):
        with pytest.raises(InputError, match=f"is an? .*{kind} .*not read"):
            read(spec)
    with pytest.raises(InputError, match=kind):
        read_upload(path.name, b"", "en", "de")

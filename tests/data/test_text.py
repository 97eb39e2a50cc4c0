import gzip
import io
import zipfile

import pytest
from hypothesis import given
from hypothesis import strategies as st

from transformer_viz.core.errors import InputError
from transformer_viz.core.limits import MAX_LINE_BYTES
from transformer_viz.data.text import file_lines, read_lines


class Trickle(io.BytesIO):
    """Arrives a few bytes at a time, as from a pipe."""

    def read1(self, size=-1):
        return super().read1(3)


def lines(content, file=io.BytesIO):
    return list(read_lines(file(content), "notes.txt"))


@given(
    st.lists(st.text(st.characters(codec="utf-8", exclude_characters="\r\n\ufeff"))),
    st.sampled_from(["\n", "\r\n"]),
    st.sampled_from(["utf-8", "utf-8-sig"]),
    st.sampled_from([io.BytesIO, Trickle]),
)
def test_lines_come_back_as_written(written, line_end, encoding, file):
    content = "".join(line + line_end for line in ["first", *written]).encode(encoding)
    assert lines(content, file) == ["first", *written]


def test_only_a_newline_ends_a_line():
    odd = "a\x85b\u2028c\x0cd\re"
    assert lines(f"{odd}\n\nlast".encode()) == [odd, "", "last"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("fine\nGröße\n".encode("cp1252"), "line 2: not UTF-8"),
        ("Größe\n".encode("utf-16"), "line 1: not UTF-8"),
        ("Cat\n".encode("utf-16-le"), "line 1: not UTF-8.* UTF-16"),
        (b"PAR1\0\r\0", "line 1: not UTF-8.* binary"),
        (b"one\rtwo\r", "line 1: .* carriage return"),
        (b"fine\n" + b"x" * (MAX_LINE_BYTES + 1) + b"\n", "line 2: longer than the limit"),
    ],
    ids=["cp1252", "utf-16", "no BOM", "binary", "old Mac", "long"],
)
def test_unreadable_text_is_refused_by_file_line_and_cause(content, message):
    with pytest.raises(InputError, match=f"notes.txt, {message}"):
        lines(content)


def test_a_line_may_fill_the_limit_and_an_endless_one_is_not_read_on():
    assert lines(b"x" * MAX_LINE_BYTES + b"\r\n") == ["x" * MAX_LINE_BYTES]
    endless = io.BytesIO(b"x" * 100 * MAX_LINE_BYTES)
    with pytest.raises(InputError, match="limit"):
        list(read_lines(endless, "notes.txt"))
    assert endless.tell() < 2 * MAX_LINE_BYTES


@pytest.mark.parametrize(
    ("name", "content"),
    [("cut.gz", gzip.compress(b"line\n" * 999)[:-12]), ("plain.gz", b"text"), ("plain.zip", b"text")],
    ids=["cut", "not gzip", "not zip"],
)
def test_a_damaged_archive_is_named(tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=f"{name} is not a whole"):
        list(file_lines(tmp_path / name))


def test_a_zip_must_hold_one_file_besides_its_notes(tmp_path):
    path = tmp_path / "deu-eng.zip"
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("_about.txt", "notes")
        archive.writestr("__MACOSX/._deu.txt", "junk")
        archive.writestr("deu.txt", "one\ntwo\n")
    assert list(file_lines(path)) == ["one", "two"]
    with zipfile.ZipFile(path, "a") as archive:
        archive.writestr("fra.txt", "un\n")
    with pytest.raises(InputError, match="holds 2 files"):
        list(file_lines(path))

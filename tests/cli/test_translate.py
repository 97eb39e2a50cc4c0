import gzip
import io
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from transformer_viz.cli import main
from transformer_viz.core.limits import MAX_LINE_BYTES
from transformer_viz.generate.translator import Translator

LINES = ["the cat läuft", "", "  ", "a dog\x85saw it's Größe", "der Hund"]


@pytest.fixture
def translate(tiny_folder, capsys, monkeypatch):
    def run(*arguments, stdin=b""):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(stdin)))
        status = main(["translate", "--model", str(tiny_folder), *map(str, arguments)])
        return status, *capsys.readouterr()

    return run


def test_every_way_in_gives_one_line_for_each_line(translate, tiny, tmp_path):
    expected = "".join(tiny.translate(line).text + "\n" for line in LINES)
    assert expected.split("\n")[1:3] == ["", ""]
    text, file = "\n".join(LINES), tmp_path / "windows.txt.gz"
    file.write_bytes(gzip.compress("".join(line + "\r\n" for line in LINES).encode("utf-8-sig")))
    for result in (translate(text), translate(stdin=text.encode()), translate("--input", file)):
        assert result[:2] == (0, expected)


def test_a_line_is_read_as_typed_and_answered_on_one_line(translate, en_de):
    thanks, goodbye = (en_de.translate(one).text for one in ("Thank you.", "See you tomorrow."))
    status, out, _ = translate("--model", "en-de", stdin=b"THANK YOU. See you tomorrow.\n...\n")
    assert (status, out) == (0, f"{thanks} {goodbye}\n...\n")


def test_a_lost_number_is_named(translate):
    assert "line 1: The translation changes or drops 28374." in translate("a cat 28374", "--beam", 1)[2]


def test_blank_text_is_a_line_and_empty_input_is_none(translate):
    assert translate("") == (0, "\n", "")
    assert translate() == (0, "", "")


def test_lines_that_are_already_there_are_one_batch_with_the_options_given(translate, monkeypatch):
    calls, original = [], Translator.predict_many

    def spy(self, texts, beam, edits, length_penalty):
        calls.append((len(texts), beam, length_penalty))
        return original(self, texts, beam, length_penalty=length_penalty)

    monkeypatch.setattr(Translator, "predict_many", spy)
    translate("--beam", 2, "--length-penalty", 1.5, stdin=b"a cat\n" * 9)
    assert [call for call in calls if call[0]] == [(9, 2, 1.5)]


def test_a_pipe_gets_each_answer_before_it_sends_more_even_in_an_ascii_locale(tiny_folder, tiny):
    command = [sys.executable, "-m", "transformer_viz", "translate", "--model", tiny_folder]
    ascii_locale = os.environ | {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "bufsize": 0}
    with ThreadPoolExecutor(1) as pool, subprocess.Popen(command, env=ascii_locale, **pipes) as process:
        try:
            for line in LINES:
                process.stdin.write(f"{line}\n".encode())
                answer = pool.submit(process.stdout.readline).result(timeout=120)
                assert answer.decode() == tiny.translate(line).text + "\n"
        finally:
            process.stdin.close()
    assert process.returncode == 0


def test_unseen_script_is_translated_with_a_few_warnings(translate):
    status, out, err = translate("--beam", 1, stdin=("a cat\n" + "注意\n" * 20).encode())
    warnings = [line for line in err.splitlines() if "never saw 注 意" in line]
    assert (status, out.count("\n"), len(warnings)) == (0, 21, 5)
    assert warnings[0].startswith("warning: standard input, line 2:")


def test_a_translation_that_never_ends_is_flagged(translate, tiny):
    assert not tiny.translate("a cat", beam=1).complete  # the model is untrained
    assert "line 1: This is cut short" in translate("a cat", "--beam", 1)[2]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (b"cat " * 600, "tokens; the limit is 512"),
        (b"x" * (MAX_LINE_BYTES + 1), "bytes"),
        (b"l\xe4uft", "UTF-8"),
    ],
    ids=["tokens", "bytes", "encoding"],
)
def test_a_refused_line_is_named_after_the_ones_before_it_are_answered(translate, tmp_path, line, cause):
    file = tmp_path / "notes.txt"
    file.write_bytes(b"a cat\n\n" + line + b"\na dog\n")
    status, out, err = translate("--input", file)
    assert (status, out.count("\n")) == (1, 2)
    assert err.splitlines()[-1].startswith(f"error: {file}, line 3:")
    assert cause in err.splitlines()[-1]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("--input missing.txt", "missing.txt"),
        ("--beam 0", "beam"),
        ("--length-penalty nan", "length penalty"),
        ("--model nowhere", "nowhere"),
        ("--device abacus", "abacus"),
        ("--target-language fr", "'fr'"),
    ],
)
def test_a_wrong_option_is_one_message(translate, arguments, cause):
    status, out, err = translate(*arguments.split())
    assert (status, out, err.count("\n")) == (1, "", 1)
    assert cause in err


def test_an_english_line_passes_through_the_chinese_model(capsys):
    assert main(["translate", "--model", "zh-en", "Attention Is All You Need"]) == 0
    assert capsys.readouterr().out == "Attention Is All You Need\n"

import json
import subprocess
import sys
from dataclasses import fields
from html.parser import HTMLParser
from pathlib import Path

import bertviz
import pytest
import safetensors.torch
import torch

import transformer_viz as tv

FORMAT_1 = Path(__file__).parents[1] / "fixtures" / "trace-format-1.safetensors"


@pytest.fixture(scope="module")
def trace(tiny):
    return tiny.trace("the cat saw the cat", "der Hund")


def test_importing_and_tracing_load_no_heavy_package(tiny_folder):
    script = (
        "import sys, transformer_viz as tv; tv.load(sys.argv[1]).trace('cat', beam=1);"
        "print({'streamlit', 'plotly', 'pandas', 'transformers', 'bertviz'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script, tiny_folder], text=True).strip() == "set()"


def test_the_frame_has_one_row_for_each_weight(trace):
    frame = trace.to_frame()
    assert " ".join(frame.columns) == "kind layer head query_position query key_position key weight"
    assert frame.kind.value_counts().to_dict() == {k: maps.numel() for k, maps in trace.attention.items()}
    cell = frame.set_index(["kind", "layer", "head", "query_position", "key_position"]).loc[
        "cross", 1, 0, 1, 3
    ]
    assert cell.tolist() == [
        trace.target_tokens[1],
        trace.source_tokens[3],
        trace.attention["cross"][1, 0, 1, 3],
    ]
    assert set(trace.to_frame("decoder").kind) == {"decoder"}


def test_bertviz_takes_the_maps(trace, make_checkpoint):
    arguments = trace.to_bertviz("cross")
    assert torch.equal(torch.cat(arguments["cross_attention"]), trace.attention["cross"])
    assert '"Cross"' in bertviz.head_view(**arguments, html_action="return").data
    even = tv.load(make_checkpoint(encoder_layers=2)).trace("cat", "Hund")
    assert '"Decoder"' in bertviz.model_view(**even.to_bertviz(), html_action="return").data


def test_an_unknown_site_is_named(trace):
    with pytest.raises(tv.InputError, match="no site 'queries'"):
        trace.stack("cross", "queries")


@pytest.mark.parametrize("text", ["a", "<script>alert(1)</script> $x$ <img src=x>", "a " * 80])
def test_a_trace_displays_offline_and_text_stays_text(tiny, text):
    tags, sources, shown = set(), [], []

    class Reader(HTMLParser):
        def handle_starttag(self, tag, attributes):
            tags.add(tag)
            sources.extend(value for name, value in attributes if name in ("src", "href"))

        def handle_data(self, data):
            shown.append(data)

    Reader().feed(tiny.trace(text, text)._repr_html_())
    assert "script" not in tags
    assert len(sources) >= (3 + 2 + 2) * 2 and all(source.startswith("data:image/png") for source in sources)
    assert text * 2 in "".join(shown)


def test_a_saved_trace_loads_as_it_was(trace, tmp_path):
    trace.save(tmp_path / "trace")
    loaded = tv.Trace.load(tmp_path / "trace")
    assert list(loaded.sites) == list(trace.sites)
    for name in (field.name for field in fields(trace)):
        if name in ("sites", "log_probs", "logits"):
            torch.testing.assert_close(getattr(loaded, name), getattr(trace, name), atol=0, rtol=0)
        else:
            assert getattr(loaded, name) == getattr(trace, name)


@pytest.mark.parametrize("version", [1, 2])
def test_every_format_still_loads(version):
    trace = tv.Trace.load(FORMAT_1.with_stem(f"trace-format-{version}"))
    assert trace.read_tokens == ["<start>", "▁a"]
    assert (trace.source_text, trace.text, trace.target_tokens) == ("a a", "a", ["▁a", "</s>"])
    assert trace.attention["cross"].shape == (1, 1, 2, 3)
    torch.testing.assert_close(trace.attention["cross"], trace.stack("cross", "scores").softmax(-1))


def test_other_files_get_a_message(tmp_path, tiny_folder):
    (tmp_path / "cut").write_bytes(FORMAT_1.read_bytes()[:-9])
    for path in (tmp_path / "cut", tmp_path / "missing", tmp_path, tiny_folder / "model.safetensors"):
        with pytest.raises(tv.InputError, match="not a saved trace"):
            tv.Trace.load(path)
    safetensors.torch.save_file({}, tmp_path / "new", {"trace": json.dumps({"format_version": 3})})
    with pytest.raises(tv.InputError, match="version 3, which needs a newer"):
        tv.Trace.load(tmp_path / "new")

import json
import re
from dataclasses import replace

import bertviz
import pytest
import torch

import transformer_viz as tv
from transformer_viz.core.spec import KINDS
from transformer_viz.views.attention.bertviz import bertviz_page


@pytest.fixture(scope="module")
def trace(tiny):
    return tiny.trace("the cat saw a dog", "die Katze sah")


def drawn(page):
    return json.loads(re.search(r"const params = (.*});", page)[1])["attention"]


@pytest.mark.parametrize("view", ["head", "model"])
@pytest.mark.parametrize("kind", KINDS)
def test_each_view_gets_every_layer_of_stacks_of_different_depths(trace, kind, view):
    page = bertviz_page(trace, kind, view)
    (data,) = drawn(page)
    assert torch.allclose(torch.tensor(data["attn"]), trace.attention[kind], atol=1e-4)
    assert page.count('"attn"') == 1
    assert "<script src" not in page
    assert page == bertviz_page(trace, kind, view)


def test_a_decoder_is_drawn_and_an_encoders_pair_is_told_apart(tiny_of):
    trace = tiny_of("gpt2").trace("the cat")
    (data,) = drawn(bertviz_page(trace, "decoder", "model"))
    assert torch.allclose(torch.tensor(data["attn"]), trace.attention["decoder"], atol=1e-4)
    pair = drawn(bertviz_page(tiny_of("bert").trace("the cat [SEP] saw"), "encoder", "head"))
    across = next(part for part in pair if part["name"] == "Sentence A -> Sentence B")
    assert (across["left_text"], across["right_text"]) == (["[CLS]", "the", "cat", "[SEP]"], ["saw", "[SEP]"])


def test_the_arguments_suit_bertviz_itself(make_checkpoint, trace):
    even = tv.load(make_checkpoint(encoder_layers=2)).trace("a dog", "ein Hund")
    html = bertviz.model_view(**even.to_bertviz(), html_action="return").data
    assert all(f'"name": "{name}"' in html for name in ("Encoder", "Decoder", "Cross"))
    with pytest.raises(tv.InputError, match="different depths"):
        trace.to_bertviz()


def test_a_token_cannot_end_the_script(trace):
    source = replace(trace.source, tokens=["</script><b>", "<!--", *trace.source_tokens[2:]])
    marked_up = replace(trace, streams=trace.streams | {"encoder": source})
    page, plain = bertviz_page(marked_up, "encoder", "head"), bertviz_page(trace, "encoder", "head")
    assert (page.count("</script"), page.count("<!--")) == (plain.count("</script"), plain.count("<!--"))
    assert drawn(page)[0]["left_text"][0].replace("\u2060", "") == "</script><b>"


def test_a_long_sentence_gets_a_message_instead_of_a_stalled_browser(tiny):
    with pytest.raises(tv.InputError, match=r"200 × 200 tokens.*about 158 × 158"):
        bertviz_page(tiny.trace("注" * 66, "die"), "encoder", "model")

from dataclasses import replace

import numpy as np
import pytest
import torch

import transformer_viz as tv
from transformer_viz.views.attention.link_examples import EXAMPLES
from transformer_viz.views.attention.links import Link, find_word, word_maps
from transformer_viz.views.attention.links_chart import links_figure
from transformer_viz.views.shared.maps import AttentionMap

WORDS = ["The", "city", "lost", "its", "bridge", ",", "its", "people", "<b>", "</s>"]


@pytest.fixture
def planted():
    """Every head rests on the end mark, but for three links."""
    weights = torch.zeros(2, 3, 10, 10)
    weights[..., -1] = 1
    for layer, head, word, to, weight in [(1, 2, 6, 1, 0.9), (0, 1, 6, 1, 0.6), (0, 0, 6, 7, 1.0)]:
        weights[layer, head, word, [to, -1]] = torch.tensor([weight, 1 - weight])
    tokens = [word if word == "</s>" else f"▁{word}" for word in WORDS]
    return AttentionMap.from_tokens(weights, "encoder", tokens, []).merge_words()


def test_the_planted_heads_are_found(planted):
    assert Link(planted, 6, 1).telling_heads()[:2] == [(1, 2), (0, 1)]
    assert Link(planted, 6).telling_heads() == [(0, 0), (1, 2)]
    strongest = Link.strongest(planted)
    assert (strongest.word, strongest.to) == (6, 1)


def test_structure_is_neither_a_neighbour_nor_a_sink_nor_across_a_comma(planted):
    assert Link(planted).strengths.max() == 0
    weights = planted.weights.clone()
    weights[1, 0, 4] = torch.eye(10)[2]
    assert Link(replace(planted, weights=weights)).ranked()[0] == (1, 0)
    weights[0, 2] = torch.eye(10)[4]  # every word looks at "bridge"
    assert Link(replace(planted, weights=weights)).strengths[0, 2] == 0


def test_a_line_joins_the_two_words_and_its_weight_stands_under_the_key(planted):
    figure = links_figure(Link(planted, 6, 1), [(1, 2)])
    queries, keys, swatches, _, strong = figure.data
    assert list(strong.x[:2]) == pytest.approx([queries.x[6], keys.x[1]])
    assert (queries.text[6], keys.text[1], keys.text[8]) == ("<b>its</b>", "<b>city</b>", "&lt;b&gt;")
    assert swatches.text[1] == "0.90"
    assert figure.layout.meta["heads"] == [["encoder", 1, 2]]


def test_a_repeated_word_is_found_by_what_follows_it(planted):
    found = [find_word(planted.keys, start) for start in ("its bridge", "its people", "the", "river")]
    assert found == [3, 6, 0, None]


@pytest.mark.parametrize("language", EXAMPLES)
def test_every_link_of_an_example_joins_two_of_its_words(en_de, language):
    model = en_de if language == "en" else tv.load("zh-en")
    for example in EXAMPLES[language].values():
        axis = word_maps(model.trace(example.text, "a"), "encoder").keys
        for link in example.links:
            assert len({find_word(axis, end) for end in link} - {None}) == 2


def test_a_decoder_gets_an_examples_link_that_points_back(tiny_of):
    example = EXAMPLES["en"]["distant"]
    maps = word_maps(tiny_of("gpt2").trace(example.text), "decoder")
    link = example.link(maps)
    assert (maps.keys.labels[link.word], maps.keys.labels[link.to]) == ("difficult", "making")


def test_the_figure_takes_words_by_spelling_or_place_and_refuses_others(tiny):
    trace = tiny.trace("the cat saw a dog", "die")
    by_name, by_place = tv.figures.word_links(trace, "cat", "dog"), tv.figures.word_links(trace, 1, 4)
    assert by_name.to_json() == by_place.to_json()
    strengths = word_maps(trace, "encoder").weights[:, :, 1, 4]
    assert by_name.layout.meta["heads"][0][1:] == list(np.unravel_index(int(strengths.argmax()), (3, 2)))
    for wrong in ({"word": "cow"}, {"to": 99}, {"heads": [1]}, {"heads": [(9, 0)]}, {"heads": [(0, None)]}):
        with pytest.raises(tv.InputError):
            tv.figures.word_links(trace, **wrong)


@pytest.mark.hub
def test_t5_small_links_making_to_difficult(real):
    example = EXAMPLES["en"]["distant"]
    maps = word_maps(real("google-t5/t5-small").trace(example.text, "a"), "encoder")
    assert example.link(maps).strengths.max() > 0.95

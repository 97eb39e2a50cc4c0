import math

import pytest
import torch
from torch import nn

import transformer_viz as tv
from tests.analysis.students import RIGHT, WRONG, OfOneWidth, attend
from transformer_viz.core.settings import ModelConfig
from transformer_viz.model import Transformer
from transformer_viz.model.embeddings import sinusoids
from transformer_viz.views.build.source import Slip, run_solution


def cases(functions):
    return [
        pytest.param(part, *each, id=f"{part}: {name}")
        for part in functions
        for name, each in functions[part].items()
    ]


def names(report):
    return " ".join(mistake.name for mistake in report.mistakes)


@pytest.mark.parametrize(("part", "function", "convention"), cases(RIGHT))
def test_a_right_function_passes_and_its_convention_is_named(part, function, convention):
    report = tv.check(part, function)
    assert report.passed and report.mistakes == [], report
    assert convention in " ".join(report.conventions)
    torch.testing.assert_close(
        report.picture.theirs, report.picture.ours, rtol=1e-3, atol=1e-3, check_dtype=False
    )


@pytest.mark.parametrize(("part", "function", "mistakes"), cases(WRONG))
def test_a_wrong_function_fails_and_its_mistake_is_named(part, function, mistakes):
    report = tv.check(part, function)
    assert names(report) == mistakes, report
    assert not report.passed and report.mistakes[0].message in repr(report)
    assert ("Difference" in report._repr_html_()) == (mistakes not in ("exception", "shape", "no-result"))


def test_the_picture_holds_the_functions_own_weights():
    seen = []

    def unscaled(q, k, v, mask=None):
        seen.append((q, k))
        return attend(lambda s, q, v: s)(q, k, v, mask)[0]

    _, theirs, ours, _ = tv.check("attention", unscaled).picture
    scores = (seen[0][0] @ seen[0][1].mT)[0, 0]
    torch.testing.assert_close(theirs, scores.softmax(-1), atol=1e-4, rtol=0)
    torch.testing.assert_close(ours, (scores / math.sqrt(seen[0][0].size(-1))).softmax(-1))


def test_an_unknown_mistake_comes_with_the_smallest_input_that_shows_it():
    function = WRONG["attention"]["sigmoid"][0]
    example = tv.check("attention", function).mistakes[0].example
    assert [example[name].numel() for name in "qkv"] == [1, 1, 1]
    assert function(example["q"], example["k"], example["v"])[0] == example["yours"] != example["ours"]
    assert example["ours"] == example["v"]  # one key takes all the weight
    assert tv.check("causal_mask", WRONG["causal_mask"]["a window"][0]).mistakes[0].example["length"] == 8


def test_an_exception_is_reported_with_its_line_and_the_shapes_and_stays_text():
    def broken(q, k, v, mask=None):
        raise ValueError("<img src=x> $a$")

    report = tv.check("attention", broken)
    assert "q [2, 3, 4, 11], k [2, 3, 5, 11], v [2, 3, 5, 7]" in repr(report)
    assert 'raise ValueError("<img' in repr(report)
    assert "<img" not in report._repr_html_() and "$a$" not in report._repr_html_()


def test_a_fixed_width_passes_once_it_is_stated():
    module = OfOneWidth("temperature")
    assert "d_k=64" in tv.check("attention", module).mistakes[0].message
    assert tv.check("attention", module, d_k=64).passed
    assert module.training and module.dropout.training


def test_it_speaks_chinese_when_asked():
    report = tv.check("attention", WRONG["attention"]["unscaled"][0], language="zh")
    assert names(report) == "no-scale" and "除以" in repr(report) and "差" in report._repr_html_()


@pytest.mark.parametrize(
    ("part", "function", "options", "cause"),
    [
        ("softmax", abs, {}, "one of attention, causal_mask"),
        ("positions", torch.ones(2), {}, "the function itself"),
        ("model", nn.Transformer, {}, "an instance"),
        ("model", abs, {}, "give vocab_size"),
        ("schedule", abs, {"d_k": 4}, "takes no d_k"),
        ("attention", abs, {"d_k": 0}, "at least 1"),
        ("attention", abs, {"language": "de"}, "one of en, zh"),
    ],
)
def test_a_wrong_call_names_its_cause(part, function, options, cause):
    with pytest.raises(tv.InputError, match=cause):
        tv.check(part, function, **options)


class OnTorchs(nn.Module):
    def __init__(self, batch_first, memory_mask=True):
        super().__init__()
        self.batch_first, self.memory_mask = batch_first, memory_mask
        self.embedding, self.output = nn.Embedding(20, 16), nn.Linear(16, 20)
        self.stacks = nn.Transformer(16, 2, 2, 2, 32, batch_first=batch_first)

    def embed(self, ids):
        x = 4 * self.embedding(ids) + sinusoids(ids.size(1), 16)
        return x if self.batch_first else x.transpose(0, 1)

    def forward(self, source, target):
        source, target = (ids if self.batch_first else ids.T for ids in (source, target))
        masks = {
            "tgt_mask": torch.ones(target.size(1), target.size(1)).triu(1).bool(),
            "src_key_padding_mask": source == 1,
            "tgt_key_padding_mask": target == 1,
            "memory_key_padding_mask": source == 1 if self.memory_mask else None,
        }
        return self.output(self.stacks(self.embed(source), self.embed(target), **masks))


@pytest.mark.filterwarnings("ignore:.*nested.tensor")
def test_right_models_pass():
    torch.manual_seed(0)
    assert tv.check("model", OnTorchs(True), vocab_size=20, pad_id=1).conventions == []
    assert tv.check("model", OnTorchs(True).to(torch.float64), vocab_size=20, pad_id=1).passed
    report = tv.check("model", OnTorchs(False), vocab_size=20, pad_id=1)
    assert report.passed and "positions first" in report.conventions[0]
    ours = Transformer(ModelConfig(vocab_size=30, d_model=32, d_ff=32, heads=2, d_k=8, d_v=8))
    for dtype in (torch.float32, torch.bfloat16):
        report = tv.check("model", ours.to(dtype), vocab_size=30, pad_id=29)
        assert report.passed and "shifts the target" in report.conventions[0]
    assert names(tv.check("model", OnTorchs(True, memory_mask=False), vocab_size=20, pad_id=1)) == "padding"


def test_a_trained_model_passes(en_de):
    size = en_de.info.vocab_size
    assert tv.check("model", en_de.network, vocab_size=size, pad_id=size - 1).mistakes == []


def test_a_transformers_model_passes():
    from transformers import T5Config, T5ForConditionalGeneration

    torch.manual_seed(0)
    t5 = T5ForConditionalGeneration(T5Config(vocab_size=20, d_model=16, d_kv=4, d_ff=16, num_layers=2)).eval()

    def run(source, target):
        return t5(source, source != 0, target)

    assert tv.check("model", run, vocab_size=20, pad_id=0).mistakes == []


@pytest.mark.parametrize(
    ("right", "wrong", "mistakes"),
    [
        ("causal_mask(target.size(1))", "None", "sees-future"),
        (".tril()", ".tril(1)", "sees-future"),
        (".tril()", ".triu()", "sees-future past-ignored"),
        (".transpose(1, 2).flatten(2)", ".reshape(x.shape)", "sees-future padding"),
        ("(source != PAD)[:, None, None, :]", "None", "padding"),
        ("(source != PAD)[:, None, None, :]", "(source != PAD).all(0)", "batch-mates"),
        ("words + positions(ids.size(1), self.d_model)", "words", "word-order"),
        (
            "positions(ids.size(1), self.d_model)",
            "positions(len(ids), self.d_model)[:, None]",
            "word-order batch-mates",
        ),
        ("self.cross(y, memory, source_mask)", "self.cross(y, y, target_mask)", "source-ignored"),
        ("x + sublayer_output", "x + F.dropout(sublayer_output, 0.1)", "dropout"),
        ("y @ self.embedding.weight.T", "(y @ self.embedding.weight.T).softmax(-1)", "probabilities"),
        (".tril()", ".tril(-1)", "nan"),
        ("y @ self.embedding.weight.T", "(y @ self.embedding.weight.T).squeeze()[..., :3, :]", "shape"),
    ],
)
def test_a_models_fault_shows_in_its_behaviour(right, wrong, mistakes):
    torch.manual_seed(0)
    model = run_solution(Slip(right, wrong))["Transformer"]()
    assert names(tv.check("model", model, vocab_size=29, pad_id=0)) == mistakes


def test_a_decoder_without_positions_shows_with_one_layer():
    torch.manual_seed(0)
    slip = Slip("self.embed(target)", "F.embedding(target, self.embedding.weight)")
    model = run_solution(slip)["Transformer"](layers=1)
    assert names(tv.check("model", model, vocab_size=29, pad_id=0)) == "target-order"

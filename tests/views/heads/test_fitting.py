import pytest

import transformer_viz as tv
from transformer_viz.core.settings import About
from transformer_viz.store.checkpoint import Checkpoint
from transformer_viz.views.heads.fitting import fitted
from transformer_viz.views.heads.sentences import Sentences, built_in


@pytest.fixture
def between(tiny_folder, tmp_path):
    def load(source, target):
        opened = Checkpoint.open(tiny_folder)
        Checkpoint(opened.model, opened.tokenizer, About(source, target)).save(tmp_path)
        return tv.load(tmp_path)

    return load


@pytest.mark.parametrize(("given", "written"), [("de", "fr"), ("zh", "fr"), ("de", "zh"), ("fr", "de")])
def test_references_in_another_language_are_left_out(between, given, written):
    sentences, notes = fitted(built_in("en", given), between("en", written))
    assert sentences.references == () and "left out" in notes[0]


@pytest.mark.parametrize(("source", "target"), [("en", "fr"), ("en", "zh"), ("zh", "en")])
def test_references_are_kept_whichever_column_comes_first(between, source, target):
    model, right = between(source, target), built_in(source, target)
    for upload in (right, built_in(target, source)):
        assert fitted(upload, model)[0].references == right.references


def test_sentences_that_the_model_cannot_read_are_refused(between):
    with pytest.raises(tv.InputError, match="not in Chinese"):
        fitted(built_in("en", "de"), between("zh", "en"))


def test_capitals_are_read_as_on_translate(en_de):
    sentences, notes = fitted(Sentences(("THE DOG SLEEPS", "A cat runs.")), en_de)
    assert sentences.sources == (en_de.translate_text("THE DOG SLEEPS").sentences[0].read, "A cat runs.")
    assert "dog sleeps" in notes[0]

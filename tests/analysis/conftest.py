import pytest

import transformer_viz as tv
from tests.hugging_face_models import bart_parts, save, t5_parts

BUILDS = ["ours", "pre-norm", "t5", "bart", "gpt2", "llama", "gemma3_text", "gpt_neox", "chat", "bert"]


@pytest.fixture(scope="session", params=[*BUILDS, "distilbert", "classifier"])
def case(request, copier, make_copier, tiny_of, tmp_path_factory):
    """A tiny model of each build, with a clean and a corrupted text, two answers and a prefix."""
    family, texts = request.param, ("the cat saw the dog", "the cat saw the cat")
    if family in ("ours", "pre-norm"):
        model = copier if family == "ours" else tv.load(make_copier(norm="pre"))
        return model, "the a a", "the the a", ("der", "die"), "a"
    if family in ("t5", "bart"):
        parts = t5_parts() if family == "t5" else bart_parts()
        return tv.load(f"hf:{save(tmp_path_factory.mktemp(family), *parts)}"), *texts, ("cat", "dog"), "the"
    if family == "chat":
        return tv.load(tiny_of(family).name, chat=True), *texts, ("cat", "dog"), "the"
    if family == "classifier":
        return tiny_of(family), *texts, ("positive", "negative"), ""
    ending = " [MASK] the" if "bert" in family else " a"
    return tiny_of(family), *(text + ending for text in texts), ("cat", "dog"), ""

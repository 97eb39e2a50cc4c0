import random
from functools import cache, lru_cache

import pytest
import torch
import torch.nn.functional as F
from hypothesis import HealthCheck, settings
from streamlit import config, context
from streamlit.components.v2.component_manager import BidiComponentManager
from torch.nn.utils.rnn import pad_sequence

import transformer_viz as tv
from transformer_viz.backends.huggingface import hub
from transformer_viz.core.settings import About, ModelConfig
from transformer_viz.data.synthetic import generate
from transformer_viz.data.tokenizer import Tokenizer
from transformer_viz.model import Transformer
from transformer_viz.model.twins.building import build_model
from transformer_viz.store.checkpoint import Checkpoint

settings.register_profile(
    "quick", derandomize=True, max_examples=30, deadline=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("quick")

WORDS = "the a cat dog saw runs sleeps big red der die ein Katze Hund sah läuft schläft Größe it's . , ?"
COPIED = ["the", "a", "cat", "dog", "saw", "runs", "red", "der", "die", "Hund", "Größe", "注", "."]
QUICK = ("core", "model", "data", "store", "generate")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if item.path.parent.name in QUICK and not item.get_closest_marker("hub"):
            item.add_marker("quick")


@pytest.fixture(scope="session", autouse=True)
def private_cache_and_one_thread(tmp_path_factory):
    """Tests and their subprocesses leave the user's cache alone, and tiny models run best on one thread."""
    torch.set_num_threads(1)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TRANSFORMER_VIZ_CACHE", str(tmp_path_factory.mktemp("cache")))
        patch.setenv("OMP_NUM_THREADS", "1")
        yield


@pytest.fixture(scope="session", autouse=True)
def on_loopback():
    """Streamlit reads its settings once, from the working folder, which some tests change. A page that
    runs without a browser gets a local one's header."""
    config.set_option("server.address", "127.0.0.1")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(type(context), "headers", {"Host": "localhost"})
        # Each AppTest would read every installed package's metadata, which takes longer than most pages do.
        patch.setattr(BidiComponentManager, "discover_and_register_components", lambda *_, **__: None)
        yield


@pytest.fixture(scope="session")
def tokenizer():
    words = random.Random(0)
    return Tokenizer.train((" ".join(words.choices(WORDS.split(), k=6)) for _ in range(300)), 340)


@pytest.fixture(scope="session")
def make_checkpoint(tokenizer, tmp_path_factory):
    """Saves an untrained model with 3+2 layers and 2 heads, changed by any settings, and gives its folder."""

    def make(**changes):
        shape = {
            "encoder_layers": 3,
            "decoder_layers": 2,
            "heads": 2,
            "d_model": 16,
            "d_ff": 32,
            "d_k": 8,
            "d_v": 8,
        }
        torch.manual_seed(0)
        model = build_model(ModelConfig(vocab_size=tokenizer.vocab_size, **shape | changes))
        folder = tmp_path_factory.mktemp("tiny")
        Checkpoint(model, tokenizer, About("en", "de", "An untrained model.")).save(folder)
        return folder

    return make


@pytest.fixture(scope="session")
def tiny_folder(make_checkpoint):
    return make_checkpoint()


@pytest.fixture(scope="session")
def tiny(tiny_folder):
    return tv.load(tiny_folder)


@pytest.fixture(scope="session")
def tiny_of(tmp_path_factory):
    """Gives a tiny random model of a family such as "gpt2", "llama" or "bert". Its `name` opens it again."""

    @cache
    def make(family, head=True):
        from tests.hugging_face_models import save_single_stack  # transformers is slow to import

        return tv.load(save_single_stack(tmp_path_factory.mktemp(family), family, head))

    return make


@pytest.fixture(scope="session")
def real():
    """Gives a model from Hugging Face by its id, or skips the test where it cannot be had."""

    @lru_cache(maxsize=1)
    def load(model_id):
        try:
            hub.locate(model_id)
        except tv.InputError as error:
            pytest.skip(str(error))
        return tv.load(f"hf:{model_id}")

    return load


@pytest.fixture(scope="session")
def en_de():
    return tv.load("en-de")


@pytest.fixture(scope="session")
def make_copier(make_checkpoint):
    """A tiny checkpoint half trained to copy its source. An untrained one repeats one token whatever it
    reads, which would hide mistakes."""

    def make(**changes):
        folder = make_checkpoint(max_positions=32, **changes)
        checkpoint, words = Checkpoint.open(folder), random.Random(0)
        model, tokenizer = checkpoint.model, checkpoint.tokenizer
        optimizer = torch.optim.Adam(model.parameters(), lr=0.01, fused=True)
        for _ in range(80):
            texts = [" ".join(words.choices(COPIED, k=words.randint(1, 3))) for _ in range(16)]
            ids = pad_sequence(
                [torch.tensor(tokenizer.encode(text)) for text in texts], True, tokenizer.pad_id
            )
            optimizer.zero_grad()
            F.cross_entropy(
                model(ids, ids).flatten(0, 1), ids.flatten(), ignore_index=tokenizer.pad_id
            ).backward()
            optimizer.step()
        checkpoint.save(folder)
        return folder

    return make


@pytest.fixture(scope="session")
def copier(make_copier):
    return tv.load(make_copier())


@pytest.fixture(scope="session")
def letters_folder(tmp_path_factory):
    """An untrained model with the vocabulary of the `reverse` task."""
    tokenizer = Tokenizer.train((source for source, _ in generate("reverse", "valid")), 310)
    shape = {
        "encoder_layers": 1,
        "decoder_layers": 1,
        "heads": 1,
        "d_model": 8,
        "d_ff": 8,
        "d_k": 8,
        "d_v": 8,
    }
    folder = tmp_path_factory.mktemp("letters")
    Checkpoint(Transformer(ModelConfig(vocab_size=tokenizer.vocab_size, **shape)), tokenizer, About()).save(
        folder
    )
    return folder

import pytest
from streamlit import config

from transformer_viz.core.settings import About, ModelConfig
from transformer_viz.data.synthetic import generate
from transformer_viz.data.tokenizer import Tokenizer
from transformer_viz.model import Transformer
from transformer_viz.store.checkpoint import Checkpoint


@pytest.fixture(scope="session", autouse=True)
def on_loopback():
    """Streamlit reads its settings once, from the working folder, which some tests change."""
    config.set_option("server.address", "127.0.0.1")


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

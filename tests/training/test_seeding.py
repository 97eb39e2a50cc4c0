import pytest
import torch
import torch.nn.functional as F

import transformer_viz as tv
from tests.hugging_face_models import save_single_stack
from transformer_viz.data.tokenizer import Tokenizer
from transformer_viz.training.presets import PRESETS
from transformer_viz.training.seeding import seed_embeddings
from transformer_viz.training.start import train


@pytest.mark.hub
def test_a_word_starts_beside_its_translation():
    from transformer_viz.backends.huggingface import hub

    encoder = PRESETS["zh-en"].embeddings_from
    try:
        hub.locate(encoder.removeprefix("hf:"))
    except tv.InputError as error:
        pytest.skip(str(error))
    words = {"Beijing": "北京", "horse": "马", "water": "水", "library": "图书馆"}
    tokenizer = Tokenizer.train([*words, *words.values()] * 20, 400)
    torch.manual_seed(0)
    embeddings = torch.randn(tokenizer.vocab_size, 64) / 8
    seed_embeddings(embeddings, tokenizer, encoder)
    english, chinese = (
        F.normalize(embeddings[[tokenizer.encode(word)[-2] for word in side]])
        for side in (words, words.values())
    )
    assert (english @ chinese.T).argmax(1).tolist() == [0, 1, 2, 3]
    assert embeddings.norm(dim=1).mean() == pytest.approx(1, abs=0.1)


def test_a_seeded_run_with_a_sampled_loss_resumes_without_its_encoder(tmp_path):
    encoder = save_single_stack(tmp_path, "bert", True)
    plain = PRESETS["smoke"].changed(steps=4, cooldown=0.0, valid_pairs=2, snapshots=0, sampled_pieces=50)
    seeded = plain.changed(embeddings_from=str(encoder))
    train(plain, tmp_path / "runs/plain", "cpu", quiet=True)
    train(seeded, tmp_path / "runs/whole", "cpu", quiet=True)
    train(seeded.changed(steps=2), tmp_path / "runs/resumed", "cpu", quiet=True)
    (tmp_path / "model.safetensors").unlink()
    train(seeded, tmp_path / "runs/resumed", "cpu", resume=True, quiet=True)
    weights = {run.name: (run / "model.safetensors").read_bytes() for run in (tmp_path / "runs").iterdir()}
    assert weights["plain"] != weights["whole"] == weights["resumed"]
    with pytest.raises(tv.InputError, match="Cannot open embeddings_from"):
        train(seeded, tmp_path / "runs/lost", "cpu", quiet=True)

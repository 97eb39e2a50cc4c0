import random

import pytest
import torch
import torch.nn.functional as F
from torch.nn.utils.rnn import pad_sequence

import transformer_viz as tv
from transformer_viz.store.checkpoint import Checkpoint

WORDS = ["the", "a", "cat", "dog", "saw", "runs", "red", "der", "die", "Hund", "Größe", "注", "."]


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
            texts = [" ".join(words.choices(WORDS, k=words.randint(1, 3))) for _ in range(16)]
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

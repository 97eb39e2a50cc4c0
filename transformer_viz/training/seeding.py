"""Embeddings that start from what a pretrained encoder knows of each piece. The paper's start at random.

A multilingual encoder puts 北京 beside "Beijing", which a small corpus would take long to teach.
"""

import torch
import torch.nn.functional as F
from torch import Tensor

from transformer_viz.core.errors import InputError
from transformer_viz.data.tokenizer import Tokenizer

_SEEDED_SHARE = 0.9  # the rest of a row's length is its random start, which tells synonyms apart
_BATCH = 256


@torch.no_grad()
def seed_embeddings(embeddings: Tensor, tokenizer: Tokenizer, encoder: str) -> None:
    """Changes the rows in place, and keeps their usual length. A piece without text keeps its row."""
    texts = {id_: tokenizer.decode([id_]).strip(" \ufffd⁇") for id_ in range(tokenizer.pad_id)}
    rows = [id_ for id_, text in texts.items() if text]
    meanings = _reduced(_encoded([texts[id_] for id_ in rows], encoder), embeddings.size(1))
    length = embeddings[rows].norm(dim=1).mean()
    embeddings[rows] = _SEEDED_SHARE * length * meanings + (1 - _SEEDED_SHARE**2) ** 0.5 * embeddings[rows]


def _encoded(texts: list[str], encoder: str) -> Tensor:
    """The mean of the encoder's output for each text."""
    from transformers import AutoModel, AutoTokenizer

    name = encoder.removeprefix("hf:")
    try:
        read = AutoTokenizer.from_pretrained(name, trust_remote_code=False)
        model = AutoModel.from_pretrained(name, trust_remote_code=False, dtype=torch.float32).eval()
    except (OSError, ValueError) as error:
        raise InputError(f"Cannot open embeddings_from={encoder}: {error}") from error
    means = []
    for start in range(0, len(texts), _BATCH):
        batch = read(texts[start : start + _BATCH], padding=True, return_tensors="pt")
        real = batch["attention_mask"][..., None]
        means.append((model(**batch).last_hidden_state * real).sum(1) / real.sum(1))
    return torch.cat(means)


def _reduced(vectors: Tensor, d_model: int) -> Tensor:
    """Their main directions, at length 1, and turned at random so that no dimension stands out."""
    vectors = F.normalize(vectors)
    left, sizes, _ = torch.linalg.svd(vectors - vectors.mean(0), full_matrices=False)
    main = F.normalize((left * sizes.sqrt())[:, :d_model])
    return main @ torch.linalg.qr(torch.randn(d_model, d_model)).Q[: main.size(1)]

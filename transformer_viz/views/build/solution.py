"""The exercises, solved: the whole paper as a student would write it, and the `reverse` task.

The notebook is cut from this file, and each bug is an edit of one of its lines.
"""

import math
import random
from string import ascii_lowercase

import torch
import torch.nn.functional as F
from torch import Tensor, nn

LETTERS = ["<pad>", "<s>", "</s>", *ascii_lowercase]
PAD, START, END = 0, 1, 2


def attention(q: Tensor, k: Tensor, v: Tensor, mask: Tensor | None = None) -> Tensor:
    scores = q @ k.mT / math.sqrt(q.size(-1))
    if mask is not None:
        scores = scores.masked_fill(~mask, -math.inf)
    return scores.softmax(dim=-1) @ v


def causal_mask(length: int) -> Tensor:
    return torch.ones(length, length, dtype=torch.bool).tril()


def positions(length: int, d_model: int) -> Tensor:
    two_i = torch.arange(0, d_model, 2)
    angles = torch.arange(length)[:, None] / 10000 ** (two_i / d_model)
    return torch.stack([angles.sin(), angles.cos()], dim=-1).flatten(1)


class MultiHeadAttention(nn.Module):
    def __init__(self, d_model: int, heads: int) -> None:
        super().__init__()
        self.heads = heads
        self.w_q, self.w_k, self.w_v, self.w_o = (nn.Linear(d_model, d_model) for _ in range(4))

    def forward(self, x: Tensor, context: Tensor, mask: Tensor | None) -> Tensor:
        projected = self.w_q(x), self.w_k(context), self.w_v(context)
        q, k, v = (each.unflatten(-1, (self.heads, -1)).transpose(1, 2) for each in projected)
        return self.w_o(attention(q, k, v, mask).transpose(1, 2).flatten(2))


class AddAndNorm(nn.Module):
    def __init__(self, d_model: int) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(d_model)

    def forward(self, x: Tensor, sublayer_output: Tensor) -> Tensor:
        return self.norm(x + sublayer_output)


class EncoderLayer(nn.Module):
    def __init__(self, d_model: int, heads: int, d_ff: int) -> None:
        super().__init__()
        self.own = MultiHeadAttention(d_model, heads)
        self.feed_forward = nn.Sequential(nn.Linear(d_model, d_ff), nn.ReLU(), nn.Linear(d_ff, d_model))
        self.add = nn.ModuleList(AddAndNorm(d_model) for _ in range(2))

    def forward(self, x: Tensor, source_mask: Tensor) -> Tensor:
        x = self.add[0](x, self.own(x, x, source_mask))
        return self.add[1](x, self.feed_forward(x))


class DecoderLayer(nn.Module):
    def __init__(self, d_model: int, heads: int, d_ff: int) -> None:
        super().__init__()
        self.own, self.cross = MultiHeadAttention(d_model, heads), MultiHeadAttention(d_model, heads)
        self.feed_forward = nn.Sequential(nn.Linear(d_model, d_ff), nn.ReLU(), nn.Linear(d_ff, d_model))
        self.add = nn.ModuleList(AddAndNorm(d_model) for _ in range(3))

    def forward(self, y: Tensor, memory: Tensor, target_mask: Tensor, source_mask: Tensor) -> Tensor:
        y = self.add[0](y, self.own(y, y, target_mask))
        y = self.add[1](y, self.cross(y, memory, source_mask))
        return self.add[2](y, self.feed_forward(y))


class Transformer(nn.Module):
    def __init__(self, d_model: int = 32, heads: int = 2, d_ff: int = 64, layers: int = 2) -> None:
        super().__init__()
        self.d_model = d_model
        self.embedding = nn.Embedding(len(LETTERS), d_model)
        nn.init.normal_(self.embedding.weight, std=d_model**-0.5)
        self.encoder = nn.ModuleList(EncoderLayer(d_model, heads, d_ff) for _ in range(layers))
        self.decoder = nn.ModuleList(DecoderLayer(d_model, heads, d_ff) for _ in range(layers))

    def embed(self, ids: Tensor) -> Tensor:
        words = self.embedding(ids) * math.sqrt(self.d_model)
        return words + positions(ids.size(1), self.d_model)

    def forward(self, source: Tensor, target: Tensor) -> Tensor:
        source_mask = (source != PAD)[:, None, None, :]
        target_mask = causal_mask(target.size(1))
        x, y = self.embed(source), self.embed(target)
        for layer in self.encoder:
            x = layer(x, source_mask)
        for layer in self.decoder:
            y = layer(y, x, target_mask, source_mask)
        return y @ self.embedding.weight.T


def schedule(step: int, d_model: int, warmup: int) -> float:
    return d_model**-0.5 * min(step**-0.5, step * warmup**-1.5)


def smoothing(logits: Tensor, targets: Tensor, epsilon: float, pad_id: int) -> Tensor:
    size = logits.size(-1)
    wanted = (1 - epsilon) * F.one_hot(targets, size) + epsilon / size
    losses = -(wanted * logits.log_softmax(dim=-1)).sum(dim=-1)
    return losses[targets != pad_id].mean()


def random_word() -> str:
    return "".join(random.sample(ascii_lowercase, random.randint(3, 10)))


def encode(words: list[str], start: bool = False) -> Tensor:
    rows = [torch.tensor([START] * start + [*map(LETTERS.index, word), END]) for word in words]
    return nn.utils.rnn.pad_sequence(rows, batch_first=True, padding_value=PAD)


def train(model: Transformer, steps: int = 500) -> list[float]:
    optimizer = torch.optim.Adam(model.parameters(), betas=(0.9, 0.98), eps=1e-9, fused=True)
    losses = []
    for step in range(1, steps + 1):
        words = [random_word() for _ in range(32)]
        source, target = encode(words), encode([word[::-1] for word in words], start=True)
        read, predicted = target[:, :-1], target[:, 1:]
        loss = smoothing(model(source, read), predicted, 0.1, PAD).mean()
        share = min(0.3, 0.8 * (1 - step / steps))  # such small batches need less than the paper's rate
        optimizer.param_groups[0]["lr"] = share * schedule(step, model.d_model, 150)
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        losses.append(loss.item())
    return losses


@torch.no_grad()
def reverse(model: Transformer, words: list[str]) -> list[str]:
    source, target = encode(words), torch.full((len(words), 1), START)
    for _ in range(12):
        target = torch.cat([target, model(source, target)[:, -1:].argmax(dim=-1)], dim=1)
    return ["".join(LETTERS[each] for each in row[1:]).partition("</s>")[0] for row in target.tolist()]

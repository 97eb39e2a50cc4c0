"""Functions as students write them, right and wrong. Model-written, after the kinds in public reports.

Each right one comes with words that its conventions must hold, and each wrong one with its mistakes' names.
"""

import math
from functools import partial

import numpy as np
import torch
import torch.nn.functional as F
from torch import nn

from transformer_viz.model.attention import causal_mask
from transformer_viz.model.embeddings import sinusoids
from transformer_viz.training.loss import smoothed_cross_entropy
from transformer_viz.training.schedule import learning_rate

INF = float("inf")


def attend(divide=lambda s, q, v: s / math.sqrt(q.size(-1)), hide=None, softmax=None, after=None):
    def attention(query, key, value, mask=None):
        scores = divide(torch.matmul(query, key.transpose(-2, -1)), query, value)
        if mask is not None and not after:
            scores = hide(scores, mask) if hide else scores.masked_fill(mask == 0, -1e9)
        weights = softmax(scores) if softmax else F.softmax(scores, dim=-1)
        if mask is not None and after:
            weights = after(weights, mask)
        return weights @ value, weights

    return attention


def with_bmm(q, k, v, mask=None):
    scores = torch.bmm(q, k.transpose(1, 2)) / q.size(2) ** 0.5
    if mask is not None:
        scores.masked_fill_(mask, -INF)
    return torch.bmm(scores.softmax(2), v)


def in_numpy(q, k, v, mask=None, array=lambda q: q.astype(float)):
    scores = np.dot(array(q), k.T) / np.sqrt(k.shape[1])
    if mask is not None:
        scores = np.where(mask, scores, -np.inf)
    powers = np.exp(scores - np.max(scores, axis=1, keepdims=True))
    return np.dot(powers / np.sum(powers, axis=1, keepdims=True), v)


def heads_third(q, k, v, mask=None):
    scores = torch.einsum("nqhd,nkhd->nhqk", q, k) * q.shape[3] ** -0.5
    scores = scores if mask is None else scores.masked_fill(mask == 0, -1e20)
    return torch.einsum("nhqk,nkhd->nqhd", scores.softmax(3), v)


def in_place(q, k, v, dropout=None, key_mask=None):
    q /= q.size(-1) ** 0.5
    scores = q @ k.mT
    if key_mask is not None:
        scores = scores.masked_fill(key_mask[:, None, None, :], -1e4)
    return scores.softmax(-1), (scores.softmax(-1) @ v).view(q.shape)


class OfOneWidth(nn.Module):
    def __init__(self, name, width=64):
        super().__init__()
        self.name, self.dropout = name, nn.Dropout(0.3)
        setattr(self, name, width)

    def forward(self, q, k, v, attn_mask):
        scores = q @ k.mT / np.sqrt(getattr(self, self.name))
        scores = scores if attn_mask is None else scores.masked_fill(attn_mask, -1e9)
        return self.dropout(scores.softmax(-1)) @ v


def in_loops(length, d_model, sine=lambda j, d: j / d, cosine=None, base=10000, start=0):
    table = [[0.0] * d_model for _ in range(length)]
    for pos in range(length):
        for j in range(0, d_model, 2):
            table[pos][j] = math.sin((pos + start) / base ** sine(j, d_model))
            table[pos][j + 1] = math.cos((pos + start) / base ** (cosine or sine)(j, d_model))
    return table


def with_exp(length, d_model, sign=-1, waves=(torch.sin, torch.cos)):
    rates = torch.exp(torch.arange(0, d_model, 2) * (sign * math.log(10000.0) / d_model))
    table = torch.zeros(length, 1, d_model)
    for column, wave in enumerate(waves):
        table[:, 0, column::2] = wave(torch.arange(length).unsqueeze(1) * rates)
    return table


def in_halves(length, d_model, fewer=0):
    angles = np.outer(np.arange(length), 1e-4 ** (np.arange(d_model // 2) / (d_model // 2 - fewer)))
    return np.concatenate([np.sin(angles), np.cos(angles)], axis=-1)[None]


def by_kl(logits, targets, epsilon, pad_id, reduction="sum"):
    wanted = torch.full_like(logits, epsilon / (logits.size(1) - 2))
    wanted.scatter_(1, targets.unsqueeze(1), 1 - epsilon)
    wanted[:, pad_id] = 0
    wanted[targets == pad_id] = 0
    return F.kl_div(logits.log_softmax(1), wanted, reduction=reduction)


def smooth(fewer=1, logs=lambda x: x.log_softmax(-1), total=lambda losses, real: losses[real].mean()):
    def loss(logits, targets, epsilon, pad_id):
        right = F.one_hot(targets, logits.size(-1))
        wanted = right * (1 - epsilon) + (1 - right) * epsilon / (logits.size(-1) - fewer)
        return total(-(wanted * logs(logits)).sum(-1), targets != pad_id)

    return loss


def built_in(logits, targets, epsilon, pad_id):
    return F.cross_entropy(logits, targets, ignore_index=pad_id, label_smoothing=epsilon)


def ones(length):
    return torch.ones(length, length)


RIGHT = {
    "attention": {
        "zero hides": (attend(), "1 marks a key that is seen"),
        "fused": (lambda q, k, v, mask=None: F.scaled_dot_product_attention(q, k, v, mask), "seen"),
        "torch's own": (F.scaled_dot_product_attention, "seen"),
        "additive": (attend(hide=lambda s, m: s + m), "added to the scores"),
        "one hides": (attend(hide=lambda s, m: s + m * -1e9), "hidden"),
        "one minus": (attend(hide=lambda s, m: s - (1 - m) * 10000), "1 marks a key that is seen"),
        "own head axis": (
            attend(hide=lambda s, m: s.masked_fill(m.unsqueeze(1), -INF)),
            "[batch, query, key]",
        ),
        "renormalised": (attend(after=lambda w, m: w * m / (w * m).sum(-1, keepdim=True)), "seen"),
        "no mask": (lambda q, k, v: attend()(q, k, v), "takes no mask"),
        "always a mask, zero hides": (lambda q, k, v, mask: attend()(q, k, v, mask.bool()), "is seen"),
        "always a mask, one hides": (
            lambda q, k, v, m: (q @ k.mT / q.size(-1) ** 0.5 - 1e4 * m[:, None]).softmax(-1) @ v,
            "is hidden",
        ),
        "a mask of 0 by default": (
            lambda q, k, v, mask=0: (q @ k.mT / q.size(-1) ** 0.5 + mask).softmax(-1) @ v,
            "added to the scores",
        ),
        "d_k as an argument": (
            lambda q, k, v, d_k, mask=None: attend(lambda s, q, v: s / d_k**0.5)(q, k, v, mask),
            "seen",
        ),
        "bmm": (with_bmm, "one head"),
        "numpy": (in_numpy, "NumPy"),
        "heads third": (heads_third, "heads third"),
        "in place, weights first": (in_place, "[batch, key]"),
        "a module with dropout": (OfOneWidth("d_k"), "d_k = 64"),
        "as wide as the queries are many": (OfOneWidth("head_dim", 4), "d_k = 4"),
        "numpy's mask": (
            lambda q, k, v, mask=None: in_numpy(
                q, k, v, mask if mask is None else mask.astype(bool), np.asarray
            ),
            "seen",
        ),
    },
    "causal_mask": {
        "ours": (lambda n: causal_mask(n, "cpu"), "seen"),
        "true hides": (lambda n: ones(n).triu(1).bool()[None, None], "hidden"),
        "bytes": (lambda n: np.tril(np.ones((1, n, n))).astype("uint8"), "seen"),
        "torch's own": (nn.Transformer.generate_square_subsequent_mask, "added"),
        "large negative": (lambda n: (ones(n).triu(1) * -1e9).expand(2, 8, n, n), "added"),
        "lists": (lambda n: [[key <= query for key in range(n)] for query in range(n)], "seen"),
    },
    "positions": {
        "ours": (sinusoids, ""),
        "width first": (lambda d_model, n: sinusoids(n, d_model), ""),
        "loops": (in_loops, ""),
        "exp": (with_exp, ""),
        "halves": (in_halves, "two halves"),
        "tensor2tensor": (partial(in_halves, fewer=1), "tensor2tensor"),
    },
    "schedule": {
        "ours": (learning_rate, ""),
        "warmup second": (lambda step, warmup_steps, d: learning_rate(step, d, warmup_steps), ""),
        "two cases": (lambda s, d, w: (s / w if s < w else math.sqrt(w / s)) / math.sqrt(d * w), ""),
        "from zero": (lambda s, d, w: d**-0.5 * min((s + 1) ** -0.5, (s + 1) * w**-1.5), "from 0"),
        "tensors": (lambda s, d, w: torch.rsqrt(d) * torch.minimum(torch.rsqrt(s), s * w**-1.5), "tensors"),
    },
    "smoothing": {
        "ours": (lambda x, t, e, pad: smoothed_cross_entropy(x, t, e)[t != pad], "each token"),
        "torch's own": (built_in, "all V tokens"),
        "pad third": (lambda x, t, pad_idx, smoothing: built_in(x, t, smoothing, pad_idx), "all V tokens"),
        "wrong tokens": (smooth(), "V − 1"),
        "summed": (smooth(total=lambda losses, real: (losses * real).sum().item()), "sum over"),
        "kl": (by_kl, "KL divergence"),
    },
}

WRONG = {
    "attention": {
        "unscaled": (attend(lambda s, q, v: s), "no-scale"),
        "heads times width": (attend(lambda s, q, v: s / math.sqrt(q.size(1) * q.size(3))), "scale-d-model"),
        "a fixed d_model": (OfOneWidth("d_model", 512), "scale-d-model"),
        "a bare number": (attend(lambda s, q, v: s / 10), "scale-other"),
        "no root": (attend(lambda s, q, v: s / q.size(-1)), "scale-d-k"),
        "precedence": (attend(lambda s, q, v: s / (q.size(-1) ** 1 / 2)), "scale-half"),
        "unscaled, always a mask": (
            lambda q, k, v, mask: attend(lambda s, q, v: s)(q, k, v, mask.bool()),
            "no-scale",
        ),
        "times": (attend(lambda s, q, v: s * q.size(-1) ** 0.5), "scale-multiplied"),
        "length": (attend(lambda s, q, v: s / s.size(-1) ** 0.5), "scale-axis"),
        "d_v": (attend(lambda s, q, v: s / v.size(-1) ** 0.5), "scale-axis"),
        "over queries": (attend(softmax=lambda s: s.softmax(-2)), "softmax-axis"),
        "implicit dim": (attend(softmax=F.softmax), "softmax-axis"),
        "one sum": (attend(softmax=lambda s: s.exp() / s.exp().sum()), "softmax-axis"),
        "scale outside": (
            lambda q, k, v, mask=None: attend(lambda s, q, v: s)(q, k, v, mask)[0] / q.size(-1) ** 0.5,
            "scale-after-softmax",
        ),
        "log": (
            attend(softmax=lambda s: s.log_softmax(-1), after=lambda w, m: w),
            "log-softmax mask-ignored",
        ),
        "mask after": (attend(after=lambda w, m: w.masked_fill(m == 0, 0)), "mask-after-softmax"),
        "tiny fill": (attend(hide=lambda s, m: s.masked_fill(m == 0, -1e-9)), "mask-zero"),
        "mask times": (attend(hide=lambda s, m: s * m), "mask-zero"),
        "weak fill": (attend(hide=lambda s, m: s.masked_fill(m == 0, -math.e)), "mask-leaks"),
        "positive fill": (attend(hide=lambda s, m: s.masked_fill(m == 0, 1e9)), "mask-sign"),
        "result dropped": (attend(hide=lambda s, m: (s.masked_fill(m == 0, -INF), s)[1]), "mask-ignored"),
        "times infinity": (attend(hide=lambda s, m: s + m * -INF), "mask-nan"),
        "two slips": (attend(lambda s, q, v: s, after=lambda w, m: w * m), "no-scale mask-after-softmax"),
        "k first": (lambda q, k, v, mask=None: attend()(k, q, v, mask), "transposed"),
        "causal inside": (
            attend(lambda s, q, v: (s / q.size(-1) ** 0.5).masked_fill(torch.ones_like(s).tril() == 0, -1e9)),
            "always-causal",
        ),
        "dropout": (attend(softmax=lambda s: F.dropout(s.softmax(-1), 0.1)), "dropout"),
        "scores returned": (lambda q, k, v, mask=None: (attend()(q, k, v, mask)[0], q @ k.mT), "weights"),
        "no transpose": (lambda q, k, v, mask=None: (q @ k).softmax(-1) @ v, "exception"),
        "weights alone": (lambda q, k, v, mask=None: attend()(q, k, v, mask)[1], "shape"),
        "no return": (lambda q, k, v, mask=None: None, "no-result"),
        "clamped": (attend(lambda s, q, v: (s / q.size(-1) ** 0.5).clamp(-6, 6)), "unknown"),
        "sigmoid": (attend(softmax=torch.sigmoid), "unknown"),
    },
    "causal_mask": {
        "upper with diagonal": (lambda n: ones(n).triu().bool(), "diagonal"),
        "one too far": (lambda n: ones(n).tril(1), "sees-next"),
        "wrong side": (lambda n: (ones(n) * -INF).tril(-1), "wrong-side"),
        "hides itself": (lambda n: (ones(n) * -INF).triu(), "diagonal"),
        "times infinity": (lambda n: ones(n).triu(1) * -INF, "mask-nan"),
        "tiny": (lambda n: ones(n).triu(1) * -1e-9, "mask-leaks"),
        "positive": (lambda n: ones(n).triu(1) * 1e9, "mask-sign"),
        "zeros": (lambda n: torch.zeros(n, n).tril(), "no-mask"),
        "a window": (lambda n: ones(n).tril().triu(-6), "unknown"),
    },
    "positions": {
        "doubled": (partial(in_loops, sine=lambda j, d: 2 * j / d), "exponent-doubled"),
        "halved": (partial(in_loops, sine=lambda j, d: j // 2 / d), "exponent-halved"),
        "next index": (
            partial(in_loops, sine=lambda j, d: 2 * j / d, cosine=lambda j, d: 2 * (j + 1) / d),
            "unpaired",
        ),
        "whole numbers": (partial(in_loops, sine=lambda j, d: j // d), "one-wavelength"),
        "10e4 from one": (partial(in_loops, base=10e4, start=1), "base starts-at-one"),
        "no minus": (partial(with_exp, sign=1), "exponent-sign"),
        "cosine first": (partial(with_exp, waves=(torch.cos, torch.sin)), "swapped"),
        "two sines": (partial(with_exp, waves=(torch.sin, torch.sin)), "one-wave"),
        "transposed": (lambda n, d: sinusoids(n, d).T, "shape"),
        "scaled": (lambda n, d: sinusoids(n, d) / d**0.5, "unknown"),
    },
    "schedule": {
        "max": (lambda s, d, w: d**-0.5 * max(s**-0.5, s * w**-1.5), "max"),
        "no minus": (lambda s, d, w: d**-0.5 * min(s**-0.5, s * w**1.5), "no-warmup"),
        "half": (lambda s, d, w: d**-0.5 * min(s**-0.5, s * w**-0.5), "warmup-power"),
        "root": (lambda s, d, w: d**0.5 * min(s**-0.5, s * w**-1.5), "d-model-power"),
        "twice": (partial(learning_rate, factor=2), "factor"),
        "fixed width": (lambda s, d, w: learning_rate(s, 512, w), "unknown"),
    },
    "smoothing": {
        "padding": (lambda x, t, e, pad: built_in(x, t, e, -100), "padding-counted"),
        "pad is zero": (lambda x, t, e, pad: built_in(x, t, e, 0), "pad-id"),
        "plain": (lambda x, t, e, pad: built_in(x, t, 0.0, pad), "no-smoothing"),
        "swapped": (lambda x, t, e, pad: built_in(x, t, 1 - e, pad), "epsilon-swapped"),
        "softmax first": (lambda x, t, e, pad: built_in(x.softmax(-1), t, e, pad), "softmax-twice"),
        "short of one": (smooth(fewer=0), "not-a-distribution"),
        "raw logits": (smooth(logs=lambda x: x), "no-softmax"),
        "mean of all": (smooth(total=lambda losses, real: (losses * real).mean()), "mean-over-padding"),
        "kl's mean": (partial(by_kl, reduction="mean"), "mean-over-v"),
        "in bits": (smooth(logs=lambda x: x.softmax(-1).log2()), "unknown"),
    },
}

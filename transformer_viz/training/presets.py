"""Named recipes. The watched sentences are model-written."""

from typing import Any

from transformer_viz.core.settings import BIG
from transformer_viz.training.settings import TrainSettings


def _shape(layers: int, d_model: int, d_ff: int, heads: int) -> dict[str, Any]:
    """As in the paper, the heads share d_model between them."""
    depth = {"encoder_layers": layers, "decoder_layers": layers}
    return depth | {
        "d_model": d_model,
        "d_ff": d_ff,
        "heads": heads,
        "d_k": d_model // heads,
        "d_v": d_model // heads,
    }


_EN_DE = {
    "source_language": "en",
    "target_language": "de",
    "watch": "A man has bought a red ball. => Ein Mann hat einen roten Ball gekauft."
    " | Two girls paint a blue boat. => Zwei Mädchen streichen ein blaues Boot.",
}
_EN_FR = {
    "source_language": "en",
    "target_language": "fr",
    "watch": "A man has bought a red ball. => Un homme a acheté un ballon rouge."
    " | Two girls paint a blue boat. => Deux filles peignent un bateau bleu.",
}
_ZH_EN = {
    "source_language": "zh",
    "target_language": "en",
    "watch": "我昨天买了三个红苹果。 => I bought three red apples yesterday."
    " | 你的猫在哪里睡觉？ => Where does your cat sleep?",
}
_EN_ZH = {
    "source_language": "en",
    "target_language": "zh",
    "watch": "I bought three red apples yesterday. => 我昨天买了三个红苹果。"
    " | Where does your cat sleep? => 你的猫在哪里睡觉？",
}

# The paper's batch came from 8 GPUs, and it saved every 10 minutes: 1,500 steps of base, 600 of big.
_base = TrainSettings().changed(**_EN_DE, train=("wmt14",), valid=("wmt14",), accumulate=8, average_last=5)
_big = _base.changed(
    **_shape(6, BIG.d_model, BIG.d_ff, BIG.heads),
    dropout=BIG.dropout,
    steps=300_000,
    average_last=20,
    average_every=600,
)

_reverse = TrainSettings().changed(
    **_shape(1, 64, 128, 2),
    train=("synthetic:reverse",),
    vocab_size=8000,
    dropout=0.1,
    steps=800,
    batch_tokens=512,
    warmup=150,
    lr_factor=0.5,
    cooldown=0.25,
    log_every=10,
    valid_every=50,
    valid_pairs=64,
    save_every=100,
    snapshots=24,
)

_translator = TrainSettings().changed(
    train=("tatoeba", "multi30k@2"),
    valid=("tatoeba", "multi30k"),
    casual_share=0.1,
    vocab_size=8000,
    dropout=0.2,
    steps=9000,
    batch_tokens=12_288,
    warmup=1000,
    lr_factor=1.5,
    cooldown=0.4,
    clip_norm=1.0,
    average_last=5,
    average_every=200,
    valid_every=1000,
    save_every=1000,
    snapshots=10,
    half=True,
)

_en_de = _translator.changed(**_EN_DE, **_shape(6, 192, 768, 8))
_en_fr = _translator.changed(**_EN_FR, **_shape(4, 192, 640, 8))

_zh_en = _translator.changed(
    **_ZH_EN,
    **_shape(4, 160, 512, 4),
    train=("tatoeba",),
    valid=("tatoeba",),
    embeddings_from="hf:sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
    vocab_size=16_000,
    sampled_pieces=3500,
    max_tokens=64,
    optimizer="muon",
    steps=3000,
    batch_tokens=3072,
    warmup=200,
    lr_factor=0.7,
    cooldown=0.5,
    average_last=1,
    log_every=25,
    valid_every=400,
    valid_pairs=300,
    save_every=100,
)

PRESETS = {
    "smoke": _reverse.changed(**_shape(2, 32, 64, 2), steps=100, warmup=30, lr_factor=0.3, snapshots=4),
    "reverse": _reverse,
    "base": _base,
    "big": _big,
    "base-en-fr": _base.changed(**_EN_FR, vocab_size=32_000),
    "big-en-fr": _big.changed(**_EN_FR, vocab_size=32_000, dropout=0.1),
    "en-de": _en_de,
    "en-fr": _en_fr,
    "zh-en": _zh_en,
    "en-zh": _zh_en.changed(**_EN_ZH, init_from="zh-en", embeddings_from="", steps=2200),
    "twin": TrainSettings().changed(
        **_EN_DE,
        **_shape(2, 128, 512, 2),
        train=("multi30k",),
        valid=("multi30k",),
        vocab_size=4000,
        max_positions=256,
        steps=1600,
        batch_tokens=2048,
        warmup=400,
        lr_factor=0.6,
        cooldown=0.25,
        log_every=50,
        valid_every=400,
        save_every=400,
        snapshots=8,
        half=True,
    ),
    # Transformer-Tiny of Wu et al. 2021. It expects lowercased, Moses-tokenised Multi30k.
    "tiny": TrainSettings().changed(
        **_shape(4, 128, 256, 4),
        source_language="en",
        target_language="de",
        vocab_size=10_000,
        dropout=0.3,
        steps=8000,
        batch_tokens=8192,
        warmup=2000,
        lr_factor=2.53,
        average_last=10,
        average_every=55,
        valid_every=1000,
        snapshots=0,
    ),
}

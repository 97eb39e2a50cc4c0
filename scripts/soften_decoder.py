"""Halves the scores of the decoder's first layer, in a checkpoint to train on from.

python -m scripts.soften_decoder CHECKPOINT OUT

For a model that is saturated there alone. Unlike `shorten_embeddings`, it leaves all other weights alone.
"""

import sys
from pathlib import Path

import torch

from transformer_viz.store.checkpoint import Checkpoint


@torch.no_grad()
def main(source: str, out: str) -> None:
    checkpoint = Checkpoint.open(Path(source))
    for name, weights in checkpoint.model.named_parameters():
        if name.startswith(("decoder.0.self_attention.query.", "decoder.0.self_attention.key.")):
            weights /= 2**0.5
    checkpoint.save(Path(out))


if __name__ == "__main__":
    main(*sys.argv[1:])

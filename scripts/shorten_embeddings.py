"""Cures a saturated first layer, in a checkpoint to train on from.

python -m scripts.shorten_embeddings CHECKPOINT OUT

Tied embeddings grow in training, since they also make the logits. Layer 0 alone reads them with no LayerNorm
in between, and its scores grow with the square of their length. So halve them, let the last LayerNorm make up
the logits, and shrink layer 0's queries and keys until its scores spread about as far as the other layers'.
The model then needs some steps to settle.
"""

import sys
from pathlib import Path

import torch

from transformer_viz.store.checkpoint import Checkpoint


@torch.no_grad()
def main(source: str, out: str) -> None:
    checkpoint = Checkpoint.open(Path(source))
    for name, weights in checkpoint.model.named_parameters():
        if name == "embeddings.tokens.weight":
            weights /= 2
        elif ".0.self_attention.query." in name or ".0.self_attention.key." in name:
            weights /= 6
        elif name.startswith(f"decoder.{len(checkpoint.model.decoder) - 1}.feed_forward_residual.norm."):
            weights *= 2
    checkpoint.save(Path(out))


if __name__ == "__main__":
    main(*sys.argv[1:])

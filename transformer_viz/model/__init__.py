"""The paper's §3. Read `transformer`, `layers`, `attention` and `embeddings` in that order."""

from transformer_viz.model.transformer import Transformer

__all__ = ["Transformer"]

"""The arithmetic in a model's matrix products. A multiply-add counts as two operations."""

from transformer_viz.core.settings import ModelConfig

TRAINING_PASSES = 3  # the backward pass costs two forward passes


def forward_flops(config: ModelConfig, source_length: int, target_length: int) -> dict[str, int]:
    """Operations of one teacher-forced pass over one sentence pair, by part."""
    head_width = config.heads * (config.d_k + config.d_v)
    attentions = [  # layers, queries, keys
        (config.encoder_layers, source_length, source_length),
        (config.decoder_layers, target_length, target_length),
        (config.decoder_layers, target_length, source_length),
    ]
    positions = config.encoder_layers * source_length + config.decoder_layers * target_length
    return {
        "projections": sum(
            2 * n * (queries + keys) * config.d_model * head_width for n, queries, keys in attentions
        ),
        "attention": sum(2 * n * queries * keys * head_width for n, queries, keys in attentions),
        "feed_forward": 4 * positions * config.d_model * config.d_ff,
        "logits": 2 * target_length * config.d_model * (config.vocab_size - 1),
    }

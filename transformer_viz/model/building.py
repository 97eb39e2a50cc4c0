"""The network that a config describes: the paper's, or a twin that departs from it."""

from transformer_viz.core.settings import ModelConfig
from transformer_viz.model.batch_norm import BatchNormTransformer
from transformer_viz.model.recurrent import replace_self_attention
from transformer_viz.model.transformer import Transformer


def build_model(config: ModelConfig) -> Transformer:
    model = BatchNormTransformer(config) if config.batch_norm else Transformer(config)
    if config.recurrent:
        replace_self_attention(model)
    return model

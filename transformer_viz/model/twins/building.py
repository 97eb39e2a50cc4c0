"""The network that a config describes: the paper's, or a twin that departs from it."""

from transformer_viz.core.settings import ModelConfig
from transformer_viz.model.transformer import Transformer
from transformer_viz.model.twins.batch_norm import BatchNormTransformer
from transformer_viz.model.twins.pre_norm import PreNormTransformer
from transformer_viz.model.twins.recurrent import replace_self_attention


class _PreBatchNormTransformer(BatchNormTransformer, PreNormTransformer):
    pass


def build_model(config: ModelConfig) -> Transformer:
    if config.norm == "pre":
        model: Transformer = (_PreBatchNormTransformer if config.batch_norm else PreNormTransformer)(config)
    else:
        model = (BatchNormTransformer if config.batch_norm else Transformer)(config)
    if config.recurrent:
        replace_self_attention(model)
    return model

"""Not the paper's: BatchNorm wherever it has LayerNorm, for the twin that tests that choice."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from transformer_viz.core.probe import NO_PROBE, Probe
from transformer_viz.core.settings import ModelConfig
from transformer_viz.model.transformer import Transformer


class TokenBatchNorm(nn.Module):
    """Standardises each feature over the batch's real tokens in training, and by running means afterwards."""

    eps = 1e-5
    running_mean: Tensor
    running_var: Tensor
    real: Tensor  # [sentence, position], false at padding; only training reads it

    def __init__(self, d_model: int) -> None:
        super().__init__()
        self.weight, self.bias = nn.Parameter(torch.ones(d_model)), nn.Parameter(torch.zeros(d_model))
        # No count of batches, as nn.BatchNorm1d keeps: all that is saved can then be averaged (§6.1).
        self.register_buffer("running_mean", torch.zeros(d_model))
        self.register_buffer("running_var", torch.ones(d_model))

    def forward(self, x: Tensor) -> Tensor:
        if not self.training:
            return self._normalise(x.reshape(-1, x.size(-1))).view_as(x)
        return torch.zeros_like(x).index_put((self.real,), self._normalise(x[self.real]))

    def _normalise(self, tokens: Tensor) -> Tensor:
        return F.batch_norm(
            tokens, self.running_mean, self.running_var, self.weight, self.bias, self.training, eps=self.eps
        )


class BatchNormTransformer(Transformer):
    def __init__(self, config: ModelConfig) -> None:
        super().__init__(config)
        for name, module in list(self.named_modules()):
            if isinstance(module, nn.LayerNorm):
                self.set_submodule(name, TokenBatchNorm(config.d_model))

    def states(self, source: Tensor, target: Tensor, probe: Probe = NO_PROBE) -> Tensor:
        if self.training:
            in_source, in_target = source != self.config.pad_id, target != self.config.pad_id
            for name, module in self.named_modules():
                if isinstance(module, TokenBatchNorm):
                    module.real = in_source if name.startswith("encoder") else in_target
        return super().states(source, target, probe)

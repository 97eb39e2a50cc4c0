"""§3, Figure 1: the encoder and decoder stacks."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from transformer_viz.core.probe import NO_PROBE, Probe
from transformer_viz.core.settings import ModelConfig
from transformer_viz.model.attention import causal_mask, padding_mask
from transformer_viz.model.embeddings import Embeddings
from transformer_viz.model.fast.cache import DecoderCache
from transformer_viz.model.layers import DecoderLayer, EncoderLayer


class Transformer(nn.Module):
    # The paper's parts. A twin swaps them, and `twins.building.build_model` picks the twin for a config.
    encoder_layer: type[EncoderLayer] = EncoderLayer
    decoder_layer: type[DecoderLayer] = DecoderLayer
    final_norm: type[nn.Module] = nn.Identity

    def __init__(self, config: ModelConfig) -> None:
        super().__init__()
        self.config = config
        self.embeddings = Embeddings(config)
        self.encoder = nn.ModuleList(self.encoder_layer(config) for _ in range(config.encoder_layers))
        self.decoder = nn.ModuleList(self.decoder_layer(config) for _ in range(config.decoder_layers))
        self.encoder_norm = self.final_norm(config.d_model)
        self.decoder_norm = self.final_norm(config.d_model)
        self.initialise()

    def forward(self, source: Tensor, target: Tensor, probe: Probe | None = None) -> Tensor:
        """Logits `[batch, position, vocabulary]`; position i predicts `target[:, i]` from those before it."""
        return self.embeddings.logits(self.states(source, target, probe or NO_PROBE))

    def states(self, source: Tensor, target: Tensor, probe: Probe = NO_PROBE) -> Tensor:
        """The decoder's output, before the projection onto the vocabulary."""
        source_visible = padding_mask(source, self.config.pad_id)  # [batch, 1, 1, source]
        shifted_right = F.pad(target[:, :-1], (1, 0), value=self.config.pad_id)  # [batch, target]
        memory = self.encode(source, source_visible, probe)  # [batch, source, d_model]
        return self.decode(shifted_right, memory, source_visible, probe)  # [batch, target, d_model]

    def encode(self, source: Tensor, source_visible: Tensor, probe: Probe = NO_PROBE) -> Tensor:
        probe = probe.at("encoder")
        x = self.embeddings(source, probe)  # [batch, source, d_model]
        for index, layer in enumerate(self.encoder):
            x = layer(x, source_visible, probe.at(str(index)))
        return probe("output", self.encoder_norm(x))

    def decode(
        self,
        tokens: Tensor,
        memory: Tensor,
        source_visible: Tensor | None,
        probe: Probe = NO_PROBE,
        cache: DecoderCache | None = None,
    ) -> Tensor:
        """Read all of `tokens` at once or, with a cache, only the newest, which may see every key."""
        probe = probe.at("decoder")
        x = self.embeddings(tokens, probe, start=cache.length if cache else 0)  # [batch, target, d_model]
        target_visible = None if cache else causal_mask(tokens.size(1), tokens.device)  # [target, target]
        for index, layer in enumerate(self.decoder):
            caches = (cache.own[index], cache.cross[index]) if cache else ()
            x = layer(x, memory, target_visible, source_visible, probe.at(str(index)), *caches)
        return probe("output", self.decoder_norm(x))

    @torch.no_grad()
    def initialise(self) -> None:
        """The paper leaves this open. Small residual branches keep a deep post-norm stack stable."""
        config = self.config
        for stack in (self.encoder, self.decoder):
            gains = {"query": config.d_k**-0.5 if config.small_queries else 1.0, "key": 1.0}
            branch_gain = (2 * len(stack)) ** -0.25
            for name, module in stack.named_modules():
                if isinstance(module, nn.Linear):
                    nn.init.xavier_uniform_(module.weight, gains.get(name.rpartition(".")[2], branch_gain))
                    nn.init.zeros_(module.bias)
        self.embeddings.tokens.weight[:-1].normal_(std=config.d_model**-0.5)
        if config.positions == "learned":  # last, so that the other weights equal a sinusoidal twin's
            self.embeddings.positions.normal_(std=config.d_model**-0.5)

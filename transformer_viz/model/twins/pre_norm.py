"""Not the paper's: x + Sublayer(LayerNorm(x)), as most later models have it."""

from torch import Tensor, nn

from transformer_viz.core.probe import NO_PROBE, Probe
from transformer_viz.model.fast.cache import KeysAndValues
from transformer_viz.model.layers import DecoderLayer, EncoderLayer
from transformer_viz.model.transformer import Transformer


class PreNormEncoderLayer(EncoderLayer):
    def forward(self, x: Tensor, source_visible: Tensor, probe: Probe = NO_PROBE) -> Tensor:
        site, normed = probe.at("self"), self.self_residual.norm(x)
        x = site("residual", x + self.dropout(self.self_attention(normed, normed, source_visible, site)))

        site, normed = probe.at("feed_forward"), self.feed_forward_residual.norm(x)
        return site("residual", x + self.dropout(self.feed_forward(normed, site)))


class PreNormDecoderLayer(DecoderLayer):
    def forward(
        self,
        x: Tensor,
        memory: Tensor,
        target_visible: Tensor | None,
        source_visible: Tensor | None,
        probe: Probe = NO_PROBE,
        own_cache: KeysAndValues | None = None,
        cross_cache: KeysAndValues | None = None,
    ) -> Tensor:
        site, normed = probe.at("self"), self.self_residual.norm(x)
        attended = self.self_attention(normed, normed, target_visible, site, own_cache)
        x = site("residual", x + self.dropout(attended))

        site, normed = probe.at("cross"), self.cross_residual.norm(x)
        attended = self.cross_attention(normed, memory, source_visible, site, cross_cache)
        x = site("residual", x + self.dropout(attended))

        site, normed = probe.at("feed_forward"), self.feed_forward_residual.norm(x)
        return site("residual", x + self.dropout(self.feed_forward(normed, site)))


class PreNormTransformer(Transformer):
    encoder_layer, decoder_layer = PreNormEncoderLayer, PreNormDecoderLayer
    final_norm = nn.LayerNorm  # a stack would otherwise end on a sum that was never normalised

"""Plain training loops to compare with, at the same shapes and with dropout at the paper's sites only."""

import math

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from transformer_viz.core.settings import ModelConfig
from transformer_viz.data.batches import Batch
from transformer_viz.model.embeddings import sinusoids
from transformer_viz.model.fast.products import linear
from transformer_viz.training.learner import cpu_passes


class TorchTransformer(nn.Module):
    def __init__(self, config: ModelConfig) -> None:
        super().__init__()
        self.config = config
        self.embedding = nn.Embedding(config.vocab_size, config.d_model)
        nn.init.normal_(self.embedding.weight, std=config.d_model**-0.5)
        self.positions = nn.Buffer(sinusoids(config.max_positions, config.d_model))
        depths = config.encoder_layers, config.decoder_layers
        self.stacks = nn.Transformer(
            config.d_model, config.heads, *depths, config.d_ff, config.dropout, batch_first=True
        )
        self.stacks.encoder.norm = self.stacks.decoder.norm = None
        for module in list(self.stacks.modules()):
            if isinstance(module, nn.MultiheadAttention):
                module.dropout = 0.0
            if isinstance(module, nn.TransformerEncoderLayer | nn.TransformerDecoderLayer):
                module.dropout = nn.Identity()  # the one inside the feed-forward block

    def embed(self, tokens: Tensor) -> Tensor:
        x = self.embedding(tokens) * math.sqrt(self.config.d_model) + self.positions[: tokens.size(1)]
        return F.dropout(x, self.config.dropout)

    def forward(self, source: Tensor, shifted: Tensor) -> Tensor:
        padding = source == self.config.pad_id
        states = self.stacks(
            self.embed(source),
            self.embed(shifted),
            tgt_mask=nn.Transformer.generate_square_subsequent_mask(shifted.size(1), source.device),
            tgt_is_causal=True,
            src_key_padding_mask=padding,
            memory_key_padding_mask=padding,
        )
        return F.linear(states, self.embedding.weight)


class Marian(nn.Module):
    def __init__(self, config: ModelConfig) -> None:
        from transformers import MarianConfig, MarianMTModel

        super().__init__()
        self.pad_id = config.pad_id
        self.marian = MarianMTModel(
            MarianConfig(
                vocab_size=config.vocab_size,
                d_model=config.d_model,
                encoder_layers=config.encoder_layers,
                decoder_layers=config.decoder_layers,
                encoder_attention_heads=config.heads,
                decoder_attention_heads=config.heads,
                encoder_ffn_dim=config.d_ff,
                decoder_ffn_dim=config.d_ff,
                dropout=config.dropout,
                activation_function="relu",
                scale_embedding=True,
                pad_token_id=config.pad_id,
                decoder_start_token_id=config.pad_id,
                use_cache=False,
            )
        )

    def forward(self, source: Tensor, shifted: Tensor) -> Tensor:
        return self.marian(source, attention_mask=source != self.pad_id, decoder_input_ids=shifted).logits


class PlainLoop:
    """`F.cross_entropy`, and all else as ours: fused Adam, a CPU's passes and products, bf16 on a GPU."""

    def __init__(self, model: nn.Module, pad_id: int, device: torch.device) -> None:
        F.linear = linear  # for its whole process: `quick_products` cannot reach into nn.MultiheadAttention
        self.model, self.pad_id, self.device = model.to(device).train(), pad_id, device
        self.optimizer = torch.optim.Adam(
            model.parameters(), lr=1e-5, betas=(0.9, 0.98), eps=1e-9, fused=True
        )

    def step(self, step: int, batches: list[Batch], tokens: int) -> None:
        self.optimizer.zero_grad()
        for batch in cpu_passes(batches) if self.device.type == "cpu" else batches:
            with torch.autocast(self.device.type, torch.bfloat16, enabled=self.device.type == "cuda"):
                logits = self.model(batch.source, F.pad(batch.target[:, :-1], (1, 0), value=self.pad_id))
                loss = F.cross_entropy(
                    logits.flatten(0, 1),
                    batch.target.flatten(),
                    ignore_index=self.pad_id,
                    label_smoothing=0.1,
                    reduction="sum",
                )
            del logits  # or they would live on beside the next pass's
            (loss / tokens).backward()
        self.optimizer.step()

"""What is measured on a model while it learns: validation, saturation and attention snapshots."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import torch

from transformer_viz.core.errors import InputError
from transformer_viz.core.probe import Probe
from transformer_viz.core.saturation import saturation
from transformer_viz.core.spec import KINDS, attention_site
from transformer_viz.data.batches import Batch, group_by_length
from transformer_viz.data.pairs import Pairs, Sentences
from transformer_viz.generate.evaluation import score_corpus
from transformer_viz.generate.loading import translator_of
from transformer_viz.model.attention import causal_mask, padding_mask
from transformer_viz.store.checkpoint import Checkpoint
from transformer_viz.store.runs import snapshot_row
from transformer_viz.training.loss import smoothed_cross_entropy
from transformer_viz.training.settings import TrainSettings

_SATURATION_PAIRS = 32
_VALIDATION_TOKENS = 2048


class Monitor:
    def __init__(self, checkpoint: Checkpoint, valid: list[tuple[str, str]], settings: TrainSettings) -> None:
        self.model, self.settings = checkpoint.model, settings
        self.translator = translator_of(checkpoint, "training")
        usable = [pair for pair in valid if self._fits(*pair)]
        if not usable:
            raise InputError("No validation pair is within this model's length limit.")
        self.valid = [usable[row] for row in _spread(len(usable), settings.valid_pairs)]
        self.watched = settings.watched_pairs or _short_pairs(self.valid)
        if not all(self._fits(*pair) for pair in self.watched):
            raise InputError("A pair in `watch` is longer than this model's length limit.")

        pad_id = checkpoint.tokenizer.pad_id
        source, target = map(Sentences.from_lists, checkpoint.tokenizer.encode_pairs(self.valid))
        pairs, device = (
            Pairs(source, target, np.ones(len(self.valid), np.float32)),
            self.translator.backend.device,
        )
        groups = group_by_length(pairs, np.arange(len(pairs)), _VALIDATION_TOKENS)
        self.batches = [Batch.of(pairs, rows, pad_id).to(device) for rows in groups]
        self.sample = Batch.of(pairs, _spread(len(pairs), _SATURATION_PAIRS), pad_id).to(device)

    def validate(self) -> dict[str, float]:
        with self._evaluating():
            by_token = []
            for batch in self.batches:
                logits = self.model(batch.source, batch.target).flatten(0, 1)[batch.scored]
                target = batch.target.flatten()[batch.scored]
                confidence, guess = logits.softmax(-1).max(-1)
                losses = [
                    smoothed_cross_entropy(logits, target, e) for e in (self.settings.label_smoothing, 0)
                ]
                by_token.append(torch.stack([*losses, guess == target, confidence], dim=1))
            sources, references = zip(*self.valid, strict=True)
            translations = [each.text for each in self.translator.predict_many(sources, beam=1)]
        names = ("valid_loss", "valid_nll", "valid_accuracy", "valid_confidence")
        figures = dict(zip(names, torch.cat(by_token).mean(0).tolist(), strict=True))
        return figures | {"valid_bleu": score_corpus(translations, references, self.translator).bleu}

    def saturation(self) -> dict[str, dict[str, list[float]]]:
        """`[kind][measure][layer]`, averaged over heads and sentences."""
        if self.model.config.recurrent:
            return {}
        sites: dict[str, torch.Tensor] = {}
        with self._evaluating():
            self.model.states(self.sample.source, self.sample.target, Probe(captured=sites))
        source = padding_mask(self.sample.source, self.model.config.pad_id)
        target = padding_mask(self.sample.target, self.model.config.pad_id)
        causal = causal_mask(target.size(-1), target.device)
        # Padding queries see nothing here, so their rows are not counted.
        visible = {"encoder": source.mT & source, "decoder": target.mT & causal, "cross": target.mT & source}
        figures: dict[str, dict[str, list[float]]] = {}
        for kind in KINDS:
            layers = range(self.translator.info.layers(kind))
            weights, scores = (
                torch.stack([sites[attention_site(kind, layer, name)] for layer in layers])
                for name in ("weights", "scores")
            )
            measures = saturation(weights, scores, visible[kind])
            figures[kind] = {name: values.mean((1, 2)).tolist() for name, values in measures.items()}
        return figures

    def snapshots(self, step: int) -> list[dict[str, Any]]:
        if self.model.config.recurrent:
            return []
        with self._evaluating():
            translations = self.translator.predict_many([source for source, _ in self.watched], beam=1)
            return [
                snapshot_row(step, self.translator.trace(source, target), translation.text)
                for (source, target), translation in zip(self.watched, translations, strict=True)
            ]

    def _fits(self, source: str, target: str) -> bool:
        try:
            return bool(self.translator.source_ids(source) and self.translator.target_ids(target))
        except InputError:
            return False

    @contextmanager
    def _evaluating(self) -> Iterator[None]:
        self.model.eval()
        try:
            with torch.no_grad(), torch.compiler.set_stance("force_eager"):
                yield
        finally:
            self.model.train()


def snapshot_steps(settings: TrainSettings) -> set[int]:
    """Closer together early on, when attention changes fastest."""
    return {round(settings.steps * (n / settings.snapshots) ** 2) for n in range(1, settings.snapshots + 1)}


def _spread(available: int, wanted: int) -> np.ndarray:
    """Evenly spaced rows, so that each of several joined corpora is represented."""
    return np.linspace(0, available - 1, min(available, wanted)).round().astype(np.int64)


def _short_pairs(pairs: list[tuple[str, str]]) -> list[tuple[str, ...]]:
    """Two pairs long enough to show a pattern, and short enough to read."""
    return list(sorted(pairs, key=lambda pair: abs(len(pair[0]) - 30) + abs(len(pair[1]) - 30))[:2])

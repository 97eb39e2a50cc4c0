"""Frozen settings of a model and its data. The defaults are the paper's."""

import math
from dataclasses import dataclass, fields
from typing import Any, ClassVar, Literal, get_args, get_origin

from transformer_viz.core.errors import InputError
from transformer_viz.core.limits import BOUNDS, MAX_PARAMETERS


@dataclass(frozen=True)
class Settings:
    """Settings come from files and command lines, so their types are checked."""

    def __post_init__(self) -> None:
        for field in fields(self):
            value = getattr(self, field.name)
            if isinstance(value, list):  # JSON has no tuples
                object.__setattr__(self, field.name, value := tuple(value))
            if not _is_a(value, field.type):
                raise InputError(f"{field.name} must be {_describe(field.type)}, not {value!r}.")

    def require(self, names: str, low: float, high: float = math.inf) -> None:
        for name in names.split():
            check_range(name, getattr(self, name), low, high)

    def require_bounds(self) -> None:
        """Every number must be in `BOUNDS`, so that no new setting goes without."""
        for field in fields(self):
            if field.type in (int, float):
                self.require(field.name, *BOUNDS[field.name])


def check_range(name: str, value: float, low: float, high: float) -> None:
    if value < low and high >= 10**8:  # so far off that it is not worth mentioning
        raise InputError(f"{name} must be at least {low:,}, not {value}.")
    if not low <= value <= high:
        raise InputError(f"{name} must be between {low:,} and {high:,}, not {value}.")


def _is_a(value: object, annotation: Any) -> bool:
    if get_origin(annotation) is Literal:
        return value in get_args(annotation)
    if get_origin(annotation) is tuple:
        return isinstance(value, tuple) and all(isinstance(item, str) for item in value)
    if annotation is float:
        return type(value) is int or (isinstance(value, float) and math.isfinite(value))
    return type(value) is annotation


def _describe(annotation: Any) -> str:
    if get_origin(annotation) is Literal:
        return "one of " + ", ".join(get_args(annotation))
    names = {int: "a whole number", float: "a number", bool: "true or false", str: "text"}
    return names.get(annotation, "a list of texts")


@dataclass(frozen=True)
class ModelConfig(Settings):
    """The architecture of §3. `ModelConfig()` is the paper's base model."""

    MAX_PARAMETERS: ClassVar[float] = MAX_PARAMETERS

    vocab_size: int = 37_000  # includes <pad>, the last id
    encoder_layers: int = 6
    decoder_layers: int = 6
    d_model: int = 512
    d_ff: int = 2048
    heads: int = 8
    d_k: int = 64
    d_v: int = 64
    dropout: float = 0.1
    score_scale: Literal["sqrt_d_k", "none", "d_k"] = "sqrt_d_k"
    positions: Literal["sinusoidal", "learned", "none"] = "sinusoidal"
    norm: Literal["post", "pre"] = "post"
    scale_embeddings: bool = True
    small_queries: bool = False  # start the query weights √d_k smaller
    max_positions: int = 1024
    batch_norm: bool = False  # BatchNorm in place of LayerNorm
    recurrent: bool = False  # LSTMs in place of self-attention

    def __post_init__(self) -> None:
        super().__post_init__()
        self.require_bounds()
        if self.d_model % 2:
            raise InputError(f"d_model must be even, to pair each sine with a cosine, not {self.d_model}.")
        if self.parameters > self.MAX_PARAMETERS:
            raise InputError(
                f"This model has {self.parameters:,} parameters; the limit is {MAX_PARAMETERS:,}."
            )

    @property
    def pad_id(self) -> int:
        return self.vocab_size - 1

    @property
    def score_divisor(self) -> float:
        return {"sqrt_d_k": math.sqrt(self.d_k), "none": 1.0, "d_k": float(self.d_k)}[self.score_scale]

    @property
    def embedding_scale(self) -> float:
        return math.sqrt(self.d_model) if self.scale_embeddings else 1.0

    @property
    def parameters_by_part(self) -> dict[str, int]:
        """Counted without building the model, so that an oversized one is refused for free."""
        d, h = self.d_model, self.heads
        attention = (d + 1) * h * (2 * self.d_k + self.d_v) + (h * self.d_v + 1) * d
        feed_forward = (d + 1) * self.d_ff + (self.d_ff + 1) * d
        attentions = self.encoder_layers + 2 * self.decoder_layers
        layers = self.encoder_layers + self.decoder_layers
        parts = {
            "embeddings": self.vocab_size * d,
            "positions": self.max_positions * d if self.positions == "learned" else 0,
            "attention": attentions * attention,
            "feed_forward": layers * feed_forward,
            "norms": (attentions + layers + (2 if self.norm == "pre" else 0)) * 2 * d,
        }
        if self.recurrent:  # an LSTM has four gates, each with two biases
            both_ways, left_to_right = 4 * d * (d + d // 2 + 2), 4 * d * (2 * d + 2)
            parts["recurrence"] = self.encoder_layers * both_ways + self.decoder_layers * left_to_right
            parts["attention"] = self.decoder_layers * attention
        return parts

    @property
    def parameters(self) -> int:
        return sum(self.parameters_by_part.values())

    @property
    def saved_numbers(self) -> int:
        """The parameters, and BatchNorm's running mean and variance beside each gain and bias."""
        return self.parameters + (self.parameters_by_part["norms"] if self.batch_norm else 0)


BASE = ModelConfig()
BIG = ModelConfig(d_model=1024, d_ff=4096, heads=16, dropout=0.3)


@dataclass(frozen=True)
class DataConfig(Settings):
    """Which sentence pairs a model learns from."""

    train: tuple[str, ...] = ()
    valid: tuple[str, ...] = ()  # when empty, split off the training data
    source_language: str = ""
    target_language: str = ""
    columns: tuple[str, ...] = ()  # a table's source and target column, by name or number from 1
    max_tokens: int = 256  # longer training pairs are dropped
    lowercase: bool = False
    casual_share: float = 0.0  # share of pairs repeated as people type: no final stop, maybe no capitals

    def __post_init__(self) -> None:
        super().__post_init__()
        self.require_bounds()
        if len(self.columns) not in (0, 2):
            raise InputError("columns must name the source and the target column, as in columns=2,1.")

    @property
    def languages(self) -> tuple[str, str]:
        return self.source_language, self.target_language


@dataclass(frozen=True)
class About(Settings):
    """What a checkpoint says of itself."""

    source_language: str = ""
    target_language: str = ""
    summary: str = ""  # one line: what the model is good at

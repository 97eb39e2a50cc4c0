"""Which Hugging Face models can be opened, judged from config.json before any weights are fetched."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from transformer_viz.config import Settings
from transformer_viz.errors import InputError
from transformer_viz.limits import MAX_LAYERS, MAX_PARAMETERS, MAX_POSITIONS


@dataclass(frozen=True)
class Shape(Settings):
    """A model's sizes, under our names."""

    family: Literal["t5", "marian", "bart"]
    encoder_layers: int
    decoder_layers: int
    heads: int
    d_model: int
    d_ff: int
    d_k: int
    vocab_size: int
    max_positions: int

    def __post_init__(self) -> None:
        super().__post_init__()
        self.require("heads d_model d_ff d_k vocab_size", 1)
        self.require("encoder_layers decoder_layers", 1, MAX_LAYERS)
        self.require("max_positions", 2, MAX_POSITIONS)


def read_config(folder: Path, name: str) -> tuple[dict[str, Any], Shape]:
    """The model's settings. One that is unsupported or oversized is refused as `name`."""
    config = read_json(folder / "config.json")
    if "format_version" in config:
        raise InputError(f"{name} is a transformer-viz checkpoint; open it without hf:.")
    family = config.get("model_type")
    if family not in ("t5", "marian", "bart"):
        raise InputError(f"{name} is a {family!r} model; only T5, Marian and BART can be opened.")
    try:
        shape = _t5_shape(config) if family == "t5" else _bart_shape(config)
        if (parameters := _parameters(config, shape)) > MAX_PARAMETERS:
            raise InputError(f"it has about {parameters:,} parameters; the limit is {MAX_PARAMETERS:,}.")
        if "quantization_config" in config:
            raise InputError("quantised weights are not supported.")
    except InputError as error:
        raise InputError(f"{name} cannot be opened: {error}") from error
    except KeyError as error:
        raise InputError(f"The config.json of {name} lacks {error}.") from error
    except (TypeError, ZeroDivisionError) as error:
        raise InputError(f"The config.json of {name} is damaged: {error}") from error
    return config, shape


def read_json(path: Path) -> dict[str, Any]:
    try:
        content = json.loads(path.read_bytes())
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error
    except ValueError as error:
        raise InputError(f"{path} is damaged: {error}") from error
    if not isinstance(content, dict):
        raise InputError(f"{path} is damaged: it holds no settings.")
    return content


def _t5_shape(config: dict[str, Any]) -> Shape:
    for setting in ("relative_attention_num_buckets", "relative_attention_max_distance"):
        if not 4 <= config.get(setting, 32) <= MAX_POSITIONS:
            raise InputError(f"{setting} must be between 4 and {MAX_POSITIONS}.")
    return Shape(
        family="t5",
        encoder_layers=config["num_layers"],
        decoder_layers=config.get("num_decoder_layers") or config["num_layers"],
        heads=config["num_heads"],
        d_model=config["d_model"],
        d_ff=config["d_ff"],
        d_k=config["d_kv"],
        vocab_size=config["vocab_size"],
        max_positions=config.get("n_positions", 512),  # what T5 was trained on; it has no table to outgrow
    )


def _bart_shape(config: dict[str, Any]) -> Shape:
    """Marian names its settings as BART does."""
    if config["encoder_attention_heads"] != config["decoder_attention_heads"]:
        raise InputError("its encoder and decoder differ in their number of heads.")
    if not config.get("share_encoder_decoder_embeddings", True) or (
        config.get("decoder_vocab_size") not in (None, config["vocab_size"])
    ):
        raise InputError("separate source and target vocabularies are not supported.")
    return Shape(
        family=config["model_type"],
        encoder_layers=config["encoder_layers"],
        decoder_layers=config["decoder_layers"],
        heads=config["encoder_attention_heads"],
        d_model=config["d_model"],
        d_ff=max(config["encoder_ffn_dim"], config["decoder_ffn_dim"]),
        d_k=config["d_model"] // config["encoder_attention_heads"],
        vocab_size=config["vocab_size"],
        max_positions=config["max_position_embeddings"],
    )


def _parameters(config: dict[str, Any], shape: Shape) -> int:
    """Of the matrices alone, which is near enough for a limit."""
    matrices = 3 if "gated" in config.get("feed_forward_proj", "") else 2
    attention = (shape.encoder_layers + 2 * shape.decoder_layers) * 4 * shape.heads * shape.d_k
    feed_forward = (shape.encoder_layers + shape.decoder_layers) * matrices * shape.d_ff
    return shape.d_model * (shape.vocab_size + 2 * shape.max_positions + attention + feed_forward)

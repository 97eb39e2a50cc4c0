"""Which Hugging Face models can be opened, judged from config.json before any weights are fetched."""

import json
from pathlib import Path
from typing import Any

import psutil

from transformer_viz.backends.huggingface.backend import HuggingFaceBackend
from transformer_viz.backends.huggingface.bart import M2M100, Bart, Marian
from transformer_viz.backends.huggingface.bert import Bert, DistilBert, Roberta, XlmRoberta
from transformer_viz.backends.huggingface.gemma import Gemma3
from transformer_viz.backends.huggingface.gpt2 import Gpt2
from transformer_viz.backends.huggingface.llama import Llama, Mistral, Qwen2, Qwen3
from transformer_viz.backends.huggingface.neox import NeoX
from transformer_viz.backends.huggingface.t5 import T5
from transformer_viz.core.errors import InputError
from transformer_viz.core.language import tr
from transformer_viz.core.limits import MAX_LAYERS, MAX_OPENED_PARAMETERS, MAX_POSITIONS
from transformer_viz.core.spec import ModelSpec

FAMILIES: dict[str, type[HuggingFaceBackend]] = {  # by config.json's model_type
    "t5": T5,
    "marian": Marian,
    "bart": Bart,
    "m2m_100": M2M100,
    "gpt2": Gpt2,
    "gpt_neox": NeoX,
    "llama": Llama,
    "mistral": Mistral,
    "qwen2": Qwen2,
    "qwen3": Qwen3,
    "gemma3_text": Gemma3,
    "bert": Bert,
    "roberta": Roberta,
    "xlm-roberta": XlmRoberta,
    "distilbert": DistilBert,
}
_BYTES_A_PARAMETER = 5  # four in single precision, and room to open the model and run it
_BOUNDS = {
    **dict.fromkeys(
        ("heads", "key_heads", "d_model", "d_ff", "d_k", "vocab_size"), (1, MAX_OPENED_PARAMETERS)
    ),
    **dict.fromkeys(("encoder_layers", "decoder_layers"), (0, MAX_LAYERS)),
    "max_positions": (2, MAX_POSITIONS),
}


def read_config(folder: Path, name: str) -> tuple[dict[str, Any], ModelSpec]:
    """The model's settings. One that is unsupported or oversized is refused as `name`."""
    config = read_json(folder / "config.json")
    if "format_version" in config:
        raise InputError(tr("{name} is a transformer-viz checkpoint; open it without hf:.", name=name))
    if (family := str(config.get("model_type"))) not in FAMILIES:
        raise InputError(
            tr(
                "{name} is a {family!r} model. These can be opened: {families}.",
                name=name,
                family=family,
                families=", ".join(FAMILIES),
            )
        )
    try:
        if "quantization_config" in config:
            raise InputError(tr("quantised weights are not supported."))
        if config.get("auto_map"):
            raise InputError(tr("it needs code of its own (auto_map), which is never run here."))
        spec = FAMILIES[family].describe(config)
        _check_mask(config, spec)
        _check_size(spec)
    except InputError as error:
        raise InputError(tr("{name} cannot be opened: {error}", name=name, error=error)) from error
    except KeyError as error:
        raise InputError(tr("The config.json of {name} lacks {error}.", name=name, error=error)) from error
    except (AttributeError, TypeError, ValueError, ZeroDivisionError) as error:
        raise InputError(
            tr("The config.json of {name} is damaged: {error}", name=name, error=error)
        ) from error
    return config, spec


def read_json(path: Path) -> dict[str, Any]:
    try:
        content = json.loads(path.read_bytes())
    except OSError as error:
        raise InputError(tr("Cannot read {path}: {reason}.", path=path, reason=error.strerror)) from error
    except ValueError as error:
        raise InputError(tr("{path} is damaged: {error}", path=path, error=error)) from error
    if not isinstance(content, dict):
        raise InputError(tr("{path} is damaged: it holds no settings.", path=path))
    return content


def check_memory(spec: ModelSpec, free: int) -> None:
    """The system would end the whole process, with no message."""
    if (needed := _BYTES_A_PARAMETER * _parameters(spec)) > free:
        raise InputError(
            tr(
                "it needs about {needed:.1f} GB of memory, and {free:.1f} GB can be had.",
                needed=needed / 1e9,
                free=free / 1e9,
            )
        )


def _check_mask(config: dict[str, Any], spec: ModelSpec) -> None:
    usual = {"decoder": True, "encoder": False}.get(spec.shape)
    if config.get("is_causal") not in (None, usual) or config.get("use_bidirectional_attention"):
        raise InputError(
            tr("its attention mask is changed by is_causal or use_bidirectional_attention in config.json.")
        )


def _parameters(spec: ModelSpec) -> int:
    """The matrices alone, which is near enough for a limit."""
    attention = sum(map(spec.layers, spec.attention)) * 2 * (spec.heads + spec.key_heads) * spec.d_k
    feed_forward = sum(map(spec.layers, spec.stacks)) * (3 if spec.gated else 2) * spec.d_ff
    return spec.d_model * (spec.vocab_size + attention + feed_forward)


def _check_size(spec: ModelSpec) -> None:
    for name, (low, high) in _BOUNDS.items():
        if not low <= getattr(spec, name) <= high:
            raise InputError(
                tr(
                    "{name} must be between {low} and {high:,}, not {spec}.",
                    name=name,
                    low=low,
                    high=high,
                    spec=getattr(spec, name),
                )
            )
    if not spec.stacks or spec.heads % spec.key_heads:
        raise InputError(tr("it has no layers, or its heads cannot share their keys evenly."))
    if (parameters := _parameters(spec)) > MAX_OPENED_PARAMETERS:
        raise InputError(
            tr(
                "it has about {parameters:,} parameters; the limit is {max_parameters:,}.",
                parameters=parameters,
                max_parameters=MAX_OPENED_PARAMETERS,
            )
        )
    check_memory(spec, psutil.virtual_memory().total)

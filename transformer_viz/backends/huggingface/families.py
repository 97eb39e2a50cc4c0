"""Which Hugging Face models can be opened, judged from config.json before any weights are fetched."""

import json
from pathlib import Path
from typing import Any

from transformer_viz.backends.huggingface.backend import HuggingFaceBackend
from transformer_viz.backends.huggingface.bart import Bart, Marian
from transformer_viz.backends.huggingface.bert import Bert, DistilBert, Roberta
from transformer_viz.backends.huggingface.gpt2 import Gpt2
from transformer_viz.backends.huggingface.llama import Llama, Mistral, Qwen2
from transformer_viz.backends.huggingface.t5 import T5
from transformer_viz.core.errors import InputError
from transformer_viz.core.language import tr
from transformer_viz.core.limits import MAX_LAYERS, MAX_PARAMETERS, MAX_POSITIONS
from transformer_viz.core.spec import ModelSpec

FAMILIES: dict[str, type[HuggingFaceBackend]] = {  # by config.json's model_type
    "t5": T5,
    "marian": Marian,
    "bart": Bart,
    "gpt2": Gpt2,
    "llama": Llama,
    "mistral": Mistral,
    "qwen2": Qwen2,
    "bert": Bert,
    "roberta": Roberta,
    "distilbert": DistilBert,
}
_BOUNDS = {
    **dict.fromkeys(("heads", "key_heads", "d_model", "d_ff", "d_k", "vocab_size"), (1, MAX_PARAMETERS)),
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
        spec = FAMILIES[family].describe(config)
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
    # The matrices alone, which is near enough for a limit.
    attention = sum(map(spec.layers, spec.attention)) * 2 * (spec.heads + spec.key_heads) * spec.d_k
    feed_forward = sum(map(spec.layers, spec.stacks)) * (3 if spec.gated else 2) * spec.d_ff
    if (parameters := spec.d_model * (spec.vocab_size + attention + feed_forward)) > MAX_PARAMETERS:
        raise InputError(
            tr(
                "it has about {parameters:,} parameters; the limit is {max_parameters:,}.",
                parameters=parameters,
                max_parameters=MAX_PARAMETERS,
            )
        )

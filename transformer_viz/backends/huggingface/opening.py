"""Opening a Hugging Face model: transformers builds its modules and its tokenizer, and loads its weights."""

import pickle
import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import psutil
import torch
import transformers

from transformer_viz.backends.huggingface import hub
from transformer_viz.backends.huggingface.backend import HuggingFaceBackend
from transformer_viz.backends.huggingface.catalogue import may_unpickle
from transformer_viz.backends.huggingface.chat import DecoderVocabulary
from transformer_viz.backends.huggingface.families import FAMILIES, check_memory, read_config, read_json
from transformer_viz.backends.huggingface.languages import TranslatorVocabulary
from transformer_viz.backends.huggingface.multilingual import MultilingualVocabulary, language_tokens
from transformer_viz.backends.huggingface.vocabulary import HuggingFaceVocabulary, MaskVocabulary
from transformer_viz.core.errors import InputError
from transformer_viz.core.language import tr
from transformer_viz.core.pauses import Lock
from transformer_viz.core.spec import ModelSpec
from transformer_viz.store.checkpoint import load_tensors

_VOCABULARIES = {
    "encoder-decoder": TranslatorVocabulary,
    "decoder": DecoderVocabulary,
    "encoder": MaskVocabulary,
}
# Masks and tables that older releases of transformers saved, and that it now computes.
_ONCE_SAVED = re.compile(
    r"(\.masked_bias|\.position_ids|\.version|embed_positions\.(weights|_float_tensor))$"
)
_OF_AN_ENCODER = re.compile(r"(\w+\.)?(embeddings|encoder|transformer)\.")
_LOADING = Lock()  # transformers patches torch while it builds a model


def open_model(source: str, device: torch.device) -> tuple[HuggingFaceBackend, HuggingFaceVocabulary]:
    """`source` is a model's id or folder."""
    folder = hub.locate(source)
    config, spec = read_config(folder, source)
    family = FAMILIES[config["model_type"]]
    try:
        check_memory(spec, psutil.virtual_memory().available)
    except InputError as error:
        raise InputError(tr("{name} cannot be opened: {error}", name=source, error=error)) from error
    weights = _weights(folder, source)
    generation_file = folder / "generation_config.json"
    settings = config | (read_json(generation_file) if generation_file.is_file() else {})
    with _LOADING, _quiet():
        tokenizer = _tokenizer(folder, source)
        multilingual = spec.family == "m2m_100" and language_tokens(tokenizer)
        kind = MultilingualVocabulary if multilingual else _VOCABULARIES[spec.shape]
        vocabulary = kind(tokenizer, settings | {"vocab_size": spec.vocab_size}, source)
        network, has_head = _network(family, spec, config, weights, source)
    if spec.segments and vocabulary.segment_count > network.config.type_vocab_size:
        raise InputError(
            tr("The tokenizer of {name} tells more sentences apart than its model.", name=source)
        )

    parameters = (network if has_head else network.base_model).named_parameters()
    fixed = "embed_positions.weight" if spec.positions == "sinusoidal" else ()  # Marian's, among its weights
    spec = replace(
        spec,
        vocab_size=vocabulary.size,
        classes=len(spec.labels) or (vocabulary.size if has_head else 0),
        parameters=sum(weight.numel() for name, weight in parameters if not name.endswith(fixed)),
        segments=spec.segments and vocabulary.segment_count > 1,
        source_language=vocabulary.source_language,
        source_languages=vocabulary.source_languages,
        target_language=vocabulary.target_language,
        target_languages=vocabulary.target_languages,
        has_chat_template=vocabulary.in_chat is not None,
    )
    return family(network.to(device), spec, vocabulary), vocabulary


def _weights(folder: Path, source: str) -> dict[str, torch.Tensor]:
    """Read here, so that nothing in the folder can steer transformers to a pickle."""
    weights = {}
    for path in hub.weight_files(folder, source):
        stored = _read(path, source)
        for name in list(stored):  # one at a time, so that memory never holds all in both precisions
            weight = stored.pop(name)
            weights[name] = weight.float() if weight.is_floating_point() else weight
    return weights


def _read(path: Path, source: str) -> dict[str, torch.Tensor]:
    if not (path.name == hub.PICKLED_WEIGHTS and may_unpickle(source)):
        return load_tensors(path)
    try:
        return torch.load(path, map_location="cpu", weights_only=True)  # builds tensors, and runs no code
    except (EOFError, OSError, RuntimeError, pickle.UnpicklingError) as error:
        raise InputError(tr("{path} is damaged, or holds more than weights.", path=path)) from error


def _tokenizer(folder: Path, name: str) -> Any:
    if not hub.has_vocabulary(folder):  # transformers would make up an empty one
        raise InputError(
            tr("{name} has no tokenizer. Save it beside the model with save_pretrained.", name=name)
        )
    if (settings := folder / "tokenizer_config.json").is_file() and read_json(settings).get("auto_map"):
        cause = tr("it needs code of its own (auto_map), which is never run here.")
        raise InputError(tr("{name} cannot be opened: {error}", name=name, error=cause))
    try:
        with warnings.catch_warnings(action="ignore"):  # Marian's asks for a package that it never calls
            return transformers.AutoTokenizer.from_pretrained(
                folder, local_files_only=True, trust_remote_code=False
            )
    except Exception as error:  # tokenizers raises the bare class
        raise InputError(
            tr("The tokenizer of {name} is damaged or unsupported: {error}", name=name, error=_gist(error))
        ) from error


def _network(
    family: type[HuggingFaceBackend],
    spec: ModelSpec,
    config: dict[str, Any],
    weights: dict[str, torch.Tensor],
    name: str,
) -> tuple[Any, bool]:
    """And whether the weights hold the head that predicts tokens or labels."""
    model_class = getattr(transformers, family.model_class(spec))
    try:
        with torch.random.fork_rng(devices=[]):  # opening a model leaves the caller's random numbers alone
            network, report = model_class.from_pretrained(
                None,
                config=model_class.config_class.from_dict(config),
                state_dict=weights,
                dtype=torch.float32,
                output_loading_info=True,
                ignore_mismatched_sizes=True,  # they come back in the report
            )
    except Exception as error:  # a bad setting raises whatever the line that reads it does
        raise InputError(tr("{name} cannot be opened: {error}", name=name, error=_gist(error))) from error
    missing = report["missing_keys"]
    if report["mismatched_keys"] or not all(key.startswith(family.OPTIONAL_HEAD) for key in missing):
        raise InputError(
            tr("The weights of {name} are not the model that its config.json describes.", name=name)
        )
    # An encoder may lie under any head. Elsewhere, weights left over mean that this is another model.
    left_over = (key for key in report["unexpected_keys"] if not _ONCE_SAVED.search(key))
    if unused := sorted(key for key in left_over if spec.shape != "encoder" or _OF_AN_ENCODER.match(key)):
        raise InputError(
            tr(
                "{name} has weights that a {kind} does not use, such as {weight}. "
                "Without them its numbers would be wrong.",
                name=name,
                kind=family.model_class(spec),
                weight=unused[0],
            )
        )
    return network.eval().requires_grad_(False), not missing


@contextmanager
def _quiet() -> Iterator[None]:
    """transformers lists the weights that it left out, such as a classifier's, as if that were a fault."""
    transformers.logging.disable_progress_bar()
    level = transformers.logging.get_verbosity()
    transformers.logging.set_verbosity_error()
    try:
        yield
    finally:
        transformers.logging.set_verbosity(level)


def _gist(error: Exception) -> str:
    return " ".join(str(error).split())[:200] or type(error).__name__

"""Opening a Hugging Face model: transformers builds its modules and its tokenizer, and loads its weights."""

import pickle
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import torch
import transformers

from transformer_viz.backends.huggingface import hub
from transformer_viz.backends.huggingface.backend import HuggingFaceBackend
from transformer_viz.backends.huggingface.catalogue import may_unpickle
from transformer_viz.backends.huggingface.families import FAMILIES, read_config, read_json
from transformer_viz.backends.huggingface.languages import TranslatorVocabulary
from transformer_viz.backends.huggingface.vocabulary import HuggingFaceVocabulary, MaskVocabulary
from transformer_viz.core.errors import InputError
from transformer_viz.core.language import tr
from transformer_viz.core.pauses import Lock
from transformer_viz.store.checkpoint import load_tensors

_VOCABULARIES = {
    "encoder-decoder": TranslatorVocabulary,
    "decoder": HuggingFaceVocabulary,
    "encoder": MaskVocabulary,
}
_LOADING = Lock()  # transformers patches torch while it builds a model


def open_model(source: str, device: torch.device) -> tuple[HuggingFaceBackend, HuggingFaceVocabulary]:
    """`source` is a model's id or folder."""
    folder = hub.locate(source)
    config, spec = read_config(folder, source)
    family = FAMILIES[config["model_type"]]
    # Read here, so that nothing in the folder can steer transformers to a pickle.
    weights = {k: v for path in hub.weight_files(folder, source) for k, v in _read(path, source).items()}
    generation_file = folder / "generation_config.json"
    settings = config | (read_json(generation_file) if generation_file.is_file() else {})
    with _LOADING, _quiet():
        vocabulary = _VOCABULARIES[spec.shape](_tokenizer(folder, source), settings, source)
        network, has_head = _network(family, config, weights, source)
    if vocabulary.size > spec.vocab_size + 1:  # BART's <mask> may lack a row
        raise InputError(tr("The tokenizer of {source} has more tokens than its model.", source=source))

    # Marian keeps its sinusoids among its weights.
    fixed = len(spec.stacks) * spec.max_positions * spec.d_model if spec.positions == "sinusoidal" else 0
    vocab_size = min(spec.vocab_size, vocabulary.size)
    spec = replace(
        spec,
        vocab_size=vocab_size,
        classes=vocab_size if has_head else 0,
        parameters=(network if has_head else network.base_model).num_parameters() - fixed,
        source_language=vocabulary.source_language,
        target_language=vocabulary.target_language,
        target_languages=vocabulary.target_languages,
    )
    return family(network.to(device), spec, vocabulary), vocabulary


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
    family: type[HuggingFaceBackend], config: dict[str, Any], weights: dict[str, torch.Tensor], name: str
) -> tuple[Any, bool]:
    """And whether the weights hold the head that predicts tokens."""
    model_class = getattr(transformers, family.MODEL_CLASS)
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

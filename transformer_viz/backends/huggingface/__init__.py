"""T5, Marian and BART from Hugging Face: transformers' own modules, with our hook sites and beam search."""

import threading
import warnings
from pathlib import Path
from typing import Any

import torch
import transformers

from transformer_viz.backends import hub
from transformer_viz.backends.hub_config import read_config, read_json
from transformer_viz.backends.huggingface.backend import HuggingFaceBackend
from transformer_viz.backends.huggingface.sites import ATTENTION
from transformer_viz.backends.huggingface.vocabulary import Vocabulary
from transformer_viz.checkpoint import load_tensors
from transformer_viz.errors import InputError

_MODEL_CLASSES = {
    "t5": "T5ForConditionalGeneration",
    "marian": "MarianMTModel",
    "bart": "BartForConditionalGeneration",
}
_PLAIN_OUTPUT = {"return_dict": True, "output_attentions": False, "output_hidden_states": False}
_LOADING = threading.Lock()  # transformers patches torch while it builds a model


def open_backend(source: str, target_language: str | None, device: torch.device) -> HuggingFaceBackend:
    """`source` is a model's id or folder."""
    folder = hub.locate(source)
    config, shape = read_config(folder, source)
    # Read here, so that nothing in the folder can steer transformers to a pickle.
    weights = {k: v for path in hub.weight_files(folder) for k, v in load_tensors(path).items()}
    generation_file = folder / "generation_config.json"
    settings = config | (read_json(generation_file) if generation_file.is_file() else {})
    with _LOADING:
        vocabulary = Vocabulary(_tokenizer(folder, source), settings, source, target_language)
        model = _model(config, weights, source)
    if vocabulary.size > shape.vocab_size + 1:  # BART's <mask> may lack a row
        raise InputError(f"The tokenizer of {source} has more tokens than its model.")
    return HuggingFaceBackend(model.to(device), shape, vocabulary)


def _tokenizer(folder: Path, name: str) -> Any:
    if not hub.has_vocabulary(folder):  # transformers would make up an empty one
        raise InputError(f"{name} has no tokenizer. Save it beside the model with save_pretrained.")
    try:
        with warnings.catch_warnings(action="ignore"):  # Marian's asks for a package that it never calls
            return transformers.AutoTokenizer.from_pretrained(
                folder, local_files_only=True, trust_remote_code=False
            )
    except Exception as error:  # tokenizers raises the bare class
        raise InputError(f"The tokenizer of {name} is damaged or unsupported: {_gist(error)}") from error


def _model(config: dict[str, Any], weights: dict[str, torch.Tensor], name: str) -> Any:
    model_class = getattr(transformers, _MODEL_CLASSES[config["model_type"]])
    transformers.logging.disable_progress_bar()
    try:
        with torch.random.fork_rng(devices=[]):  # opening a model leaves the caller's random numbers alone
            model, report = model_class.from_pretrained(
                None,
                config=model_class.config_class.from_dict(config | _PLAIN_OUTPUT),
                state_dict=weights,
                dtype=torch.float32,
                attn_implementation=ATTENTION,
                output_loading_info=True,
                ignore_mismatched_sizes=True,  # they come back in the report
            )
    except Exception as error:  # a bad setting raises whatever the line that reads it does
        raise InputError(f"{name} cannot be opened: {_gist(error)}") from error
    if report["missing_keys"] or report["mismatched_keys"]:
        raise InputError(f"The weights of {name} are not the model that its config.json describes.")
    return model.eval()


def _gist(error: Exception) -> str:
    return " ".join(str(error).split())[:200] or type(error).__name__

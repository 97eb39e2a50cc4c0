"""The checkpoint folder: settings in JSON, weights in safetensors, the vocabulary. Nothing is unpickled."""

import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from pathlib import Path

import safetensors.torch
import torch
from safetensors import SafetensorError
from torch import Tensor

from transformer_viz.core.errors import InputError
from transformer_viz.core.files import is_file, write_atomically
from transformer_viz.core.language import tr
from transformer_viz.core.settings import About, ModelConfig
from transformer_viz.data.tokenizer import Tokenizer
from transformer_viz.model import Transformer
from transformer_viz.model.twins.building import build_model

FORMAT_VERSION = 1
CONFIG_FILE = "config.json"
WEIGHTS_FILE = "model.safetensors"
TOKENIZER_FILE = "tokenizer.model"
CARD_FILE = "README.md"


@dataclass(frozen=True)
class Checkpoint:
    model: Transformer
    tokenizer: Tokenizer
    about: About

    def save(self, folder: Path, half: bool = False) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        config = {
            "format_version": FORMAT_VERSION,
            "model": asdict(self.model.config),
            "about": asdict(self.about),
        }
        write_atomically(folder / CONFIG_FILE, (json.dumps(config, indent=2) + "\n").encode())
        write_atomically(folder / TOKENIZER_FILE, self.tokenizer.proto)
        weights = self.model.state_dict()
        save_tensors(folder / WEIGHTS_FILE, {k: v.half() for k, v in weights.items()} if half else weights)

    @classmethod
    def open(cls, folder: Path) -> "Checkpoint":
        """The model comes in single precision, on the CPU, in evaluation mode."""
        config, about = read_config(folder)
        tokenizer = open_tokenizer(folder)
        if tokenizer.vocab_size != config.vocab_size:
            raise InputError(
                tr(
                    "{folder} is not the vocabulary that {config_file} describes.",
                    folder=folder / TOKENIZER_FILE,
                    config_file=CONFIG_FILE,
                )
            )

        weights = load_tensors(folder / WEIGHTS_FILE)
        mismatch = InputError(
            tr(
                "{folder} is not the model that {config_file} describes.",
                folder=folder / WEIGHTS_FILE,
                config_file=CONFIG_FILE,
            )
        )
        if sum(tensor.numel() for tensor in weights.values()) != config.saved_numbers:
            raise mismatch
        if not all(tensor.isfinite().all() for tensor in weights.values()):
            raise InputError(
                tr("{folder} is damaged: some weights are not finite numbers.", folder=folder / WEIGHTS_FILE)
            )
        with torch.random.fork_rng(devices=[]):  # opening a model leaves the caller's random numbers alone
            model = build_model(config)
        try:
            model.load_state_dict(weights)
        except RuntimeError as error:
            raise mismatch from error
        return cls(model.eval(), tokenizer, about)


def is_checkpoint(folder: Path) -> bool:
    return is_file(folder / CONFIG_FILE) and is_file(folder / WEIGHTS_FILE)


def read_config(folder: Path) -> tuple[ModelConfig, About]:
    path = folder / CONFIG_FILE
    try:
        config = json.loads(path.read_bytes())
        if "model_type" in config:
            raise InputError(tr("this is a Hugging Face model; open it as hf:{folder}", folder=folder))
        if config["format_version"] != FORMAT_VERSION:
            raise InputError(
                tr(
                    "format version {format_version!r} needs a newer transformer-viz.",
                    format_version=config["format_version"],
                )
            )
        return ModelConfig(**config["model"]), About(**config["about"])
    except InputError as error:
        raise InputError(f"{path}: {error}") from error
    except OSError as error:
        raise InputError(tr("Cannot read {path}: {reason}.", path=path, reason=error.strerror)) from error
    except KeyError as error:
        raise InputError(tr("{path} is damaged: it lacks {error}.", path=path, error=error)) from error
    except (TypeError, ValueError) as error:
        raise InputError(tr("{path} is damaged: {error}", path=path, error=error)) from error


def open_tokenizer(folder: Path) -> Tokenizer:
    try:
        return Tokenizer((folder / TOKENIZER_FILE).read_bytes())
    except (OSError, RuntimeError, ValueError) as error:
        raise InputError(tr("{folder} is missing or damaged.", folder=folder / TOKENIZER_FILE)) from error


def save_tensors(path: Path, tensors: Mapping[str, Tensor]) -> None:
    on_cpu = {name: tensor.detach().cpu().contiguous() for name, tensor in tensors.items()}
    write_atomically(path, safetensors.torch.save(on_cpu))


def load_tensors(path: Path) -> dict[str, Tensor]:
    """Copies, which leave the file unmapped: Windows cannot replace a file that is mapped."""
    try:
        return {name: tensor.clone() for name, tensor in safetensors.torch.load_file(path).items()}
    except (OSError, SafetensorError) as error:
        raise InputError(tr("{path} is missing, damaged or cut short.", path=path)) from error

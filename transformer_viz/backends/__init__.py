"""One way to open a model, ours or Hugging Face's."""

from os import PathLike
from pathlib import Path

import torch

from transformer_viz.backends.native import NativeBackend
from transformer_viz.backends.translator import Translator
from transformer_viz.checkpoint import Checkpoint, is_checkpoint
from transformer_viz.errors import InputError
from transformer_viz.files import SHIPPED_CHECKPOINTS

DEFAULT_MODEL = "en-de"
HUGGING_FACE_PREFIX = "hf:"


def load(
    model: str | PathLike[str] = DEFAULT_MODEL, *, target_language: str | None = None, device: str = "cpu"
) -> Translator:
    """Open a shipped model by name, a checkpoint folder, or `hf:ID_OR_FOLDER`.

    `target_language` is a code such as "fr", for a model that translates into several.
    """
    name = str(model)
    if name.startswith(HUGGING_FACE_PREFIX):
        from transformer_viz.backends.huggingface import open_backend  # transformers is slow to import

        source = name.removeprefix(HUGGING_FACE_PREFIX)
        return Translator(name, open_backend(source, target_language, find_device(device)))

    folder = find_checkpoint(model)
    checkpoint = Checkpoint.open(folder)
    if target_language not in (None, checkpoint.about.target_language):
        raise InputError(f"{name} does not translate into {target_language!r}.")
    checkpoint.model.to(find_device(device))
    return Translator(name, NativeBackend(checkpoint, folder))


def shipped_models() -> list[str]:
    return sorted(folder.name for folder in SHIPPED_CHECKPOINTS.glob("*") if is_checkpoint(folder))


def find_checkpoint(model: str | PathLike[str]) -> Path:
    """A shipped name wins over a folder of that name, which `./NAME` reaches."""
    if model in shipped_models():
        return SHIPPED_CHECKPOINTS / model
    if (folder := Path(model).expanduser()).is_dir():
        return folder
    raise InputError(f"{model} is neither a folder nor a shipped model ({', '.join(shipped_models())}).")


def find_device(name: str) -> torch.device:
    """`auto` is CUDA or MPS where present, and otherwise the CPU."""
    accelerator = torch.accelerator.current_accelerator(check_available=True) if name != "cpu" else None
    if name == "auto":
        return accelerator or torch.device("cpu")
    try:
        device = torch.device(name)
    except RuntimeError as error:
        raise InputError(f"{name!r} is not a device; try cpu, cuda, cuda:1, mps or auto.") from error
    if device.type != "cpu" and not (
        accelerator
        and accelerator.type == device.type
        and (device.index or 0) < torch.accelerator.device_count()
    ):
        raise InputError(f"There is no {name} device on this machine.")
    return device

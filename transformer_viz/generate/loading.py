"""One way to open a model, ours or Hugging Face's."""

from os import PathLike
from pathlib import Path
from typing import Literal, overload

import torch

from transformer_viz.backends.native import NativeBackend, NativeVocabulary
from transformer_viz.core.errors import InputError
from transformer_viz.core.files import SHIPPED_CHECKPOINTS
from transformer_viz.core.language import tr
from transformer_viz.data.languages import script_language
from transformer_viz.generate.chat import Chat
from transformer_viz.generate.classifier import Classifier
from transformer_viz.generate.filler import Filler
from transformer_viz.generate.generator import Generator
from transformer_viz.generate.model import Model
from transformer_viz.generate.translator import Translator
from transformer_viz.model.fast.kernels import store_by_columns
from transformer_viz.store.checkpoint import Checkpoint, is_checkpoint

DEFAULT_MODEL = "en-de"
HUGGING_FACE_PREFIX = "hf:"
Loaded = Translator | Generator | Filler | Classifier
_BY_SHAPE: dict[str, type[Loaded]] = {
    "encoder-decoder": Translator,
    "decoder": Generator,
    "encoder": Filler,
}


@overload
def load(
    model: Literal["en-de", "en-fr", "en-zh", "zh-en"] = ...,
    *,
    target_language: str | None = ...,
    source_language: str | None = ...,
    chat: bool = ...,
    device: str = ...,
) -> Translator: ...
@overload
def load(
    model: str | PathLike[str],
    *,
    target_language: str | None = ...,
    source_language: str | None = ...,
    chat: bool = ...,
    device: str = ...,
) -> Loaded: ...
def load(
    model: str | PathLike[str] = DEFAULT_MODEL,
    *,
    target_language: str | None = None,
    source_language: str | None = None,
    chat: bool = False,
    device: str = "cpu",
) -> Loaded:
    """Open a shipped model by name, a checkpoint folder, or `hf:ID_OR_FOLDER`.

    It is a `Translator`, a `Generator`, a `Filler` or a `Classifier`, by what it was made for. The languages
    are codes such as "fr", for a model that has several. With `chat`, a decoder reads every text through its
    chat template.
    """
    if not isinstance(model, str | PathLike):
        raise InputError("tv.load takes a name or a folder. For a PyTorch module, use tv.watch or tv.check.")
    name = str(model)
    opened: Loaded
    if name.startswith(HUGGING_FACE_PREFIX):
        from transformer_viz.backends.huggingface.opening import open_model  # transformers is slow to import

        backend, vocabulary = open_model(name.removeprefix(HUGGING_FACE_PREFIX), find_device(device))
        opened = (Classifier if backend.spec.labels else _BY_SHAPE[backend.spec.shape])(
            name, backend, vocabulary
        )
    else:
        checkpoint = Checkpoint.open(folder := find_checkpoint(model))
        store_by_columns(checkpoint.model.to(find_device(device)))
        opened = translator_of(checkpoint, name, folder)
    if source_language is not None:
        opened = opened.out_of(source_language)
    if target_language is not None:
        opened = opened.into(target_language)
    return Chat(opened) if chat else opened


def as_made(model: Model) -> Model:
    """In a chat, if it has a template for one. That is how the app and a report open a model."""
    return Chat(model) if model.info.has_chat_template else model


def load_translator(
    model: str | PathLike[str] = DEFAULT_MODEL, *, target_language: str | None = None, device: str = "cpu"
) -> Translator:
    """As `load`, for callers that have no use for another shape of model."""
    opened = load(model, target_language=target_language, device=device)
    if not isinstance(opened, Translator):
        raise InputError(
            f"{model} does not translate: it has only the {opened.info.shape}. Open it in the app."
        )
    return opened


def translator_of(checkpoint: Checkpoint, name: str, folder: Path | None = None) -> Translator:
    return Translator(name, NativeBackend(checkpoint, folder), NativeVocabulary(checkpoint.tokenizer))


def shipped_models() -> list[str]:
    return sorted(folder.name for folder in SHIPPED_CHECKPOINTS.glob("*") if is_checkpoint(folder))


def shipped_translator(source: str, target: str = "") -> str | None:
    """The one from `source`, into `target` if that is given. A shipped translator is named for its pair."""
    names = sorted(shipped_models(), key=lambda name: name != DEFAULT_MODEL)
    return next((name for name in names if name.startswith(f"{source}-{target}")), None)


def model_for(text: str) -> str:
    """The shipped model that reads the text's script."""
    return shipped_translator(script_language(text)) or DEFAULT_MODEL


def find_checkpoint(model: str | PathLike[str]) -> Path:
    """A shipped name wins over a folder of that name, which `./NAME` reaches."""
    if model in shipped_models():
        return SHIPPED_CHECKPOINTS / model
    if (folder := Path(model).expanduser()).is_dir():
        return folder
    shipped = ", ".join(shipped_models())
    raise InputError(
        tr("{model} is neither a folder nor a shipped model ({shipped}).", model=model, shipped=shipped)
    )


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

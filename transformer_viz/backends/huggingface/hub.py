"""Finding and fetching a Hugging Face model: its settings, vocabulary and weights, nothing else."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager
from fnmatch import fnmatchcase
from json import JSONDecodeError
from pathlib import Path
from typing import Any

import httpx2
from huggingface_hub import HfApi, hf_hub_download, try_to_load_from_cache
from huggingface_hub.errors import HfHubHTTPError, HFValidationError
from tqdm import tqdm

from transformer_viz.backends.huggingface.catalogue import may_unpickle
from transformer_viz.backends.huggingface.families import read_config, read_json
from transformer_viz.core.errors import InputError
from transformer_viz.core.language import tr

_VOCABULARIES = ("tokenizer.json", "spiece.model", "vocab.json", "vocab.txt")
PICKLED_WEIGHTS = "pytorch_model.bin"
_WEIGHTS_INDEX = "model.safetensors.index.json"
_SMALL_FILES = (
    *_VOCABULARIES,
    *("merges.txt", "source.spm", "target.spm", "tokenizer_config.json", "special_tokens_map.json"),
    *("added_tokens.json", "generation_config.json", _WEIGHTS_INDEX),
    *("chat_template.jinja", "sentencepiece.bpe.model", "tokenizer.model"),
)


def is_downloaded(id_or_folder: str) -> bool:
    """Whether the model opens without the network."""
    return _local_folder(id_or_folder) is not None


def locate(id_or_folder: str) -> Path:
    """The folder with the model's files, downloaded first if need be."""
    return _local_folder(id_or_folder) or download(id_or_folder)


def download_size(model_id: str) -> int:
    """The bytes of its weights. A model that could not be opened raises, having fetched config.json alone."""
    with _plain_errors(model_id):
        return sum(_sizes(model_id, _inspect(model_id)[2]))


def download(model_id: str, on_progress: Callable[[int, int], None] | None = None) -> Path:
    """Fetch a model into Hugging Face's cache.

    `on_progress(done, total)` counts bytes of weights, and is called in the caller's thread.
    """
    with _plain_errors(model_id):
        folder, files, weights = _inspect(model_id)
        for name in _SMALL_FILES:  # first, so that whole weights mean a whole model
            if name in files:
                hf_hub_download(model_id, name)
        if on_progress:
            _download_with_progress(model_id, weights, on_progress)
        else:
            for name in weights:
                hf_hub_download(model_id, name)
    return folder


def has_vocabulary(folder: Path) -> bool:
    return any((folder / name).is_file() for name in _VOCABULARIES)


def weight_files(folder: Path, id_or_folder: str) -> list[Path]:
    """Where the weights belong: in one file, or in the shards that an index names."""
    if (folder / "model.safetensors").is_file():
        return [folder / "model.safetensors"]
    if may_unpickle(id_or_folder) and (folder / PICKLED_WEIGHTS).is_file():
        return [folder / PICKLED_WEIGHTS]
    if not (folder / _WEIGHTS_INDEX).is_file():
        raise _no_safetensors(str(folder))
    shards = read_json(folder / _WEIGHTS_INDEX).get("weight_map", {}).values()
    return sorted({folder / Path(name).name for name in shards})


def _inspect(model_id: str) -> tuple[Path, list[str], list[str]]:
    """The model's folder in the cache, all its files, and those of its weights."""
    files = [file.rfilename for file in HfApi().model_info(model_id, timeout=15).siblings or ()]
    if "config.json" not in files:
        raise InputError(tr("{model} has no config.json, so it is not a transformers model.", model=model_id))
    folder = Path(hf_hub_download(model_id, "config.json")).parent
    read_config(folder, model_id)
    if not set(files) & set(_VOCABULARIES):
        raise InputError(tr("{model} has no tokenizer that can be read.", model=model_id))
    patterns = ["model.safetensors", "model-*-of-*.safetensors"]
    for pattern in [*patterns, PICKLED_WEIGHTS] if may_unpickle(model_id) else patterns:
        if weights := [name for name in files if fnmatchcase(name, pattern)]:
            return folder, files, weights
    raise _no_safetensors(model_id)


def _sizes(model_id: str, names: list[str]) -> list[int]:
    return [hf_hub_download(model_id, name, dry_run=True).file_size or 0 for name in names]


def _local_folder(id_or_folder: str) -> Path | None:
    try:
        if id_or_folder and (folder := Path(id_or_folder).expanduser()).is_dir():
            return folder
        config = try_to_load_from_cache(id_or_folder, "config.json")
        if not isinstance(config, str):
            return None
        folder = Path(config).parent
        whole = has_vocabulary(folder) and all(path.is_file() for path in weight_files(folder, id_or_folder))
        return folder if whole else None
    except (OSError, RuntimeError, ValueError):  # not a possible name, or no weights yet
        return None


def _download_with_progress(model_id: str, names: list[str], on_progress: Callable[[int, int], None]) -> None:
    sizes = _sizes(model_id, names)
    bars: list[tqdm] = []  # a file may get two: bytes received and bytes written

    class SilentBar(tqdm):
        def __init__(self, *args: Any, initial: int = 0, **kwargs: Any) -> None:
            super().__init__(initial=initial, disable=True)
            bars.append(self)

        def update(self, n: float | None = 1) -> None:
            self.n += n or 0

    for index, name in enumerate(names):
        bars.clear()
        pool = ThreadPoolExecutor(1)  # the client reports from threads of its own, where a page cannot draw
        job = pool.submit(hf_hub_download, model_id, name, tqdm_class=SilentBar)
        pool.shutdown(wait=False)
        while wait([job], timeout=0.2).not_done:
            done = min(int(max((bar.n for bar in bars), default=0)), sizes[index])
            on_progress(sum(sizes[:index]) + done, sum(sizes))
        job.result()
    on_progress(sum(sizes), sum(sizes))


@contextmanager
def _plain_errors(model_id: str) -> Iterator[None]:
    try:
        yield
    except HFValidationError as error:
        raise InputError(
            tr(
                "{model!r} is neither a folder nor a Hugging Face id such as google-t5/t5-small.",
                model=model_id,
            )
        ) from error
    except HfHubHTTPError as error:
        status = error.response.status_code
        refusal = tr("Hugging Face did not give out {model} (HTTP {status}).", model=model_id, status=status)
        lasting = status in (401, 403, 404)
        advice = tr("Check the id, and that you may use it.") if lasting else tr("Try again later.")
        raise InputError(f"{refusal} {advice}") from error
    except (httpx2.TransportError, ConnectionError, FileNotFoundError) as error:
        raise InputError(
            tr(
                "{model} is not downloaded yet, and Hugging Face cannot be reached. "
                "Connect to the internet once, or choose a shipped model.",
                model=model_id,
            )
        ) from error
    except JSONDecodeError as error:
        raise InputError(
            tr("A web page answered in place of Hugging Face. Sign in to the network, then try again.")
        ) from error
    except (OSError, RuntimeError) as error:  # Xet, which carries large files, raises the second
        raise InputError(tr("Downloading {model} failed: {error}", model=model_id, error=error)) from error


def _no_safetensors(name: str) -> InputError:
    return InputError(
        tr(
            "{model} has no safetensors weights, and pickled ones are opened for listed models alone. "
            "If you trust them, load the model and its tokenizer in transformers and save_pretrained both.",
            model=name,
        )
    )

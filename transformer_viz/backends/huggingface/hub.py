"""Finding and fetching a Hugging Face model: its settings, vocabulary and weights, nothing else."""

import threading
from collections.abc import Callable
from concurrent.futures import Future, wait
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

from huggingface_hub import HfApi, hf_hub_download, try_to_load_from_cache
from tqdm import tqdm

from transformer_viz.backends.huggingface.catalogue import may_unpickle
from transformer_viz.backends.huggingface.families import read_config, read_json
from transformer_viz.backends.huggingface.hub_errors import plain_errors
from transformer_viz.core.errors import InputError
from transformer_viz.core.language import tr

MAX_CONFIG_BYTES = 5_000_000  # it is fetched before the size is known; most take 1 kB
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
    """The bytes to fetch. A model that could not be opened raises, having fetched config.json alone."""
    return sum(_inspect(model_id)[1].values())


def download(model_id: str, on_progress: Callable[[int, int], None] | None = None) -> Path:
    """Fetch a model into Hugging Face's cache.

    `on_progress(done, total)` counts bytes, and is called in the caller's thread.
    """
    folder, sizes = _inspect(model_id)
    with plain_errors(model_id, begun=True):
        if on_progress:
            _download_with_progress(model_id, sizes, on_progress)
        else:
            for name in sizes:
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


def _inspect(model_id: str) -> tuple[Path, dict[str, int]]:
    """The model's folder in the cache, and the sizes of the files to fetch.

    The weights come last, so that whole weights mean a whole model.
    """
    with plain_errors(model_id):
        files = [file.rfilename for file in HfApi().model_info(model_id, timeout=15).siblings or ()]
        if "config.json" not in files:
            raise InputError(
                tr("{model} has no config.json, so it is not a transformers model.", model=model_id)
            )
        if _size(model_id, "config.json") > MAX_CONFIG_BYTES:
            megabytes = MAX_CONFIG_BYTES // 10**6
            raise InputError(
                tr("The config.json of {model} is over {megabytes} MB.", model=model_id, megabytes=megabytes)
            )
        folder = Path(hf_hub_download(model_id, "config.json")).parent
        read_config(folder, model_id)
        if not set(files) & set(_VOCABULARIES):
            raise InputError(tr("{model} has no tokenizer that can be read.", model=model_id))
        wanted = [name for name in _SMALL_FILES if name in files] + _weights_among(files, model_id)
        return folder, {name: _size(model_id, name) for name in wanted}


def _weights_among(files: list[str], model_id: str) -> list[str]:
    patterns = ["model.safetensors", "model-*-of-*.safetensors"]
    for pattern in [*patterns, PICKLED_WEIGHTS] if may_unpickle(model_id) else patterns:
        if weights := [name for name in files if fnmatchcase(name, pattern)]:
            return weights
    raise _no_safetensors(model_id)


def _size(model_id: str, name: str) -> int:
    return hf_hub_download(model_id, name, dry_run=True).file_size or 0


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


def _download_with_progress(
    model_id: str, sizes: dict[str, int], on_progress: Callable[[int, int], None]
) -> None:
    bars: list[tqdm] = []  # a file may get two: bytes received and bytes written

    class SilentBar(tqdm):
        def __init__(self, *args: Any, initial: int = 0, **kwargs: Any) -> None:
            super().__init__(initial=initial, disable=True)
            bars.append(self)

        def update(self, n: float | None = 1) -> None:
            self.n += n or 0

    def fetch(name: str, job: Future[object]) -> None:
        try:
            job.set_result(hf_hub_download(model_id, name, tqdm_class=SilentBar))
        except Exception as error:
            job.set_exception(error)

    done, total = 0, sum(sizes.values())
    for name, size in sizes.items():
        bars.clear()
        # The client reports from threads of its own, where a page cannot draw. A pool's thread that hangs
        # would keep the server from ending.
        job = Future[object]()
        threading.Thread(target=fetch, args=(name, job), daemon=True).start()
        while wait([job], timeout=0.2).not_done:
            on_progress(done + min(int(max((bar.n for bar in bars), default=0)), size), total)
        job.result()
        done += size
    on_progress(total, total)


def _no_safetensors(name: str) -> InputError:
    return InputError(
        tr(
            "{model} has no safetensors weights, and pickled ones are opened for listed models alone. "
            "If you trust them, load the model and its tokenizer in transformers and save_pretrained both.",
            model=name,
        )
    )

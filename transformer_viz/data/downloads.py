"""Fetching Multi30k, Tatoeba and WMT14 into the cache. Only a file that passes its check is kept."""

import hashlib
import io
import os
import zipfile
import zlib
from collections.abc import Callable
from http.client import HTTPException
from pathlib import Path
from urllib.request import Request, urlopen

from tqdm import tqdm

from transformer_viz.core.errors import InputError
from transformer_viz.core.files import cache_folder, write_atomically
from transformer_viz.data.cache import one_at_a_time
from transformer_viz.data.languages import LANGUAGES

MULTI30K_URL = "https://raw.githubusercontent.com/multi30k/dataset/a3d2e0d26b56f3846f66a952536ffed4e401d05a/data/task1/raw"
MULTI30K_SHA256 = {
    "test_2016_flickr.de.gz": "9204244e408ccb38d2a55cfcd344df15005fc42a07a6e55ca6c52b6ababb8cc8",
    "test_2016_flickr.en.gz": "611d361c6334bc7246101d48097c13cf5c4413c5befc793cc629934359d532d9",
    "test_2016_flickr.fr.gz": "6d326e188d259fb1d04ac19eae3af956559b3a0b93d7635e56c90987c40c8b90",
    "train.de.gz": "726e39b2fa9eb9ffb6dc763fb35a179f80fae06ffc5d28b6ace5faa883de28a6",
    "train.en.gz": "d79cfa999dd4c51d2cb42499b6796d5a882c3a8a961923c25a898c90f8bbd56f",
    "train.fr.gz": "622e75069e9f4c577425c4f277116ce66e63a2401c0a2312d90073cb12379a3c",
    "val.de.gz": "f0cba2f995189cf5770f29a8a9a537a3ad3f51657ad873405082ff6863a5e75a",
    "val.en.gz": "14f7d25ddd868909a9213e361768460edcacdd6ab9d1e77b92560dc10c10dc28",
    "val.fr.gz": "ca3106f1a72390591d25f6c45cb4cd39dec4cd3f123e099748a3ce5256c160e9",
}
TATOEBA_URL = "https://www.manythings.org/anki"
_MULTI30K_SPLITS = {"train": "train", "valid": "val", "test": "test_2016_flickr"}
WMT14_REPOSITORY = "wmt/wmt14"
WMT14_TRAINING_FILES = {"de": 3, "fr": 30}  # how many, beside English
_MAX_BYTES = 200 * 1024 * 1024


def multi30k_file(split: str, language: str) -> Path:
    name = f"{_MULTI30K_SPLITS[split]}.{language}.gz"
    if name not in MULTI30K_SHA256:
        raise InputError(f"multi30k has en, de and fr, not {language!r}.")

    def fault(content: bytes) -> str | None:
        return (
            None if hashlib.sha256(content).hexdigest() == MULTI30K_SHA256[name] else "its SHA-256 is wrong"
        )

    return _fetch(f"{MULTI30K_URL}/{name}", cache_folder() / "multi30k" / name, fault)


def tatoeba_file(language: str) -> Path:
    """English beside `language`. ManyThings replaces its zips in place, so only their CRCs are checked."""
    if language not in LANGUAGES or language == "en":
        others = ", ".join(code for code in LANGUAGES if code != "en")
        raise InputError(
            f"tatoeba pairs en with {others}, not with {language!r}. "
            f"For another language, get its zip from {TATOEBA_URL} and name that file."
        )
    code = LANGUAGES[language][0]

    def fault(content: bytes) -> str | None:
        try:
            zipfile.ZipFile(io.BytesIO(content)).read(f"{code}.txt")
        except (zipfile.BadZipFile, zlib.error, EOFError, KeyError):
            return f"it is not a whole zip that holds {code}.txt"
        return None

    return _fetch(f"{TATOEBA_URL}/{code}-eng.zip", cache_folder() / "tatoeba" / f"{code}-eng.zip", fault)


def wmt14_files(split: str, language: str) -> list[Path]:
    """English beside `language`. Validation is newstest2013, and the test newstest2014."""
    if language not in WMT14_TRAINING_FILES:
        raise InputError(f"wmt14 pairs en with de or fr, not with {language!r}.")
    count = WMT14_TRAINING_FILES[language] if split == "train" else 1
    stem = f"{language}-en/{'validation' if split == 'valid' else split}"
    folder = cache_folder() / "wmt14"
    names = [f"{stem}-{number:05}-of-{count:05}.parquet" for number in range(count)]
    for name in names:
        with one_at_a_time(folder / name):  # as torchrun's processes all ask for it
            if not (folder / name).is_file():
                _download_wmt14(name, folder)
    return [folder / name for name in names]


def _download_wmt14(name: str, folder: Path) -> None:
    """Hugging Face's client puts a file in its place only when it is whole."""
    import httpx2
    from huggingface_hub import hf_hub_download

    try:
        mirror = os.environ.get("HF_ENDPOINT", "").rstrip("/") or None
        hf_hub_download(
            WMT14_REPOSITORY, name, repo_type="dataset", local_dir=folder, endpoint=mirror, token=False
        )
    except (httpx2.HTTPError, ImportError, OSError, RuntimeError, ValueError) as error:
        cause = str(error.__cause__ or error).partition("\n")[0].rstrip(".")
        raise InputError(
            f"Cannot download {name} of Hugging Face's data set {WMT14_REPOSITORY}: {cause}. Try again, set "
            f"HF_ENDPOINT to a mirror, or get the file some other way and put it at {folder / name}."
        ) from error


def _fetch(url: str, path: Path, fault: Callable[[bytes], str | None]) -> Path:
    with one_at_a_time(path):
        if path.exists() and not fault(path.read_bytes()):
            return path
        way_out = f"Try again, or get the file some other way and put it at {path}."
        try:
            content = _download(url)
        except (OSError, HTTPException) as error:
            raise InputError(
                f"Cannot download {url}: {getattr(error, 'reason', error)}. {way_out}"
            ) from error
        if found := fault(content):
            raise InputError(f"The download of {url} was discarded: {found}. {way_out}")
        write_atomically(path, content)
    return path


def _download(url: str) -> bytes:
    content = bytearray()
    with (
        urlopen(
            Request(url, headers={"User-Agent": "transformer-viz", "Accept": "*/*"}), timeout=30
        ) as reply,
        tqdm(desc=url.rpartition("/")[2], total=reply.length, unit="B", unit_scale=True, disable=None) as bar,
    ):
        while len(content) < _MAX_BYTES and (chunk := reply.read(2**16)):
            content += chunk
            bar.update(len(chunk))
    return bytes(content)

"""Surveys of the shipped models, computed ahead by `python -m scripts.survey`. They hold numbers only."""

import hashlib
import json
from pathlib import Path

import pandas as pd

from transformer_viz.core.files import write_atomically
from transformer_viz.generate.model import Model
from transformer_viz.store.checkpoint import CONFIG_FILE, TOKENIZER_FILE, WEIGHTS_FILE
from transformer_viz.views.heads.sentences import SURVEYS, Sentences
from transformer_viz.views.heads.survey import Survey


def save_survey(survey: Survey, model: Model, folder: Path = SURVEYS) -> Path:
    assert model.info.folder, "Only a checkpoint folder has a checksum."
    assert survey.pruning is not None, "Only removal is worth saving."
    tables = {"heads": survey.heads, "pruning": survey.pruning}
    saved = {"checksum": _checksum(model.info.folder, survey.sentences)} | {
        name: json.loads(table.to_json(orient="split", index=False, double_precision=5))
        for name, table in tables.items()
    }
    path = folder / f"{model.info.folder.name}.json"
    write_atomically(path, json.dumps(saved, separators=(",", ":")).encode() + b"\n")
    return path


def saved_survey(model: Model, sentences: Sentences, folder: Path = SURVEYS) -> Survey | None:
    """The survey of exactly these weights on exactly these sentences, if one was saved."""
    if not model.info.folder or not (path := folder / f"{model.info.folder.name}.json").is_file():
        return None
    saved = json.loads(path.read_bytes())
    if saved["checksum"] != _checksum(model.info.folder, sentences):
        return None
    return Survey(sentences, pd.DataFrame(**saved["heads"]), pd.DataFrame(**saved["pruning"]))


def _checksum(checkpoint: Path, sentences: Sentences) -> str:
    settings = json.loads((checkpoint / CONFIG_FILE).read_bytes())["model"]
    inputs = [settings, sentences.sources, sentences.references]
    digest = hashlib.sha256(json.dumps(inputs, sort_keys=True).encode())
    for name in (WEIGHTS_FILE, TOKENIZER_FILE):
        digest.update((checkpoint / name).read_bytes())
    return digest.hexdigest()

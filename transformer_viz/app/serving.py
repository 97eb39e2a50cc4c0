"""What the operator allows. The command line leaves it in the environment for the pages to read."""

import json
import os
from collections.abc import Sequence
from ipaddress import ip_address
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import streamlit as st

VARIABLE = "TRANSFORMER_VIZ_SERVING"
RUNS_FOLDER = Path("runs")


def configure(
    checkpoints: Sequence[Path] = (), models: Sequence[str] = (), training: bool = False, device: str = "cpu"
) -> None:
    settings = {"checkpoints": [str(path) for path in checkpoints], "models": models, "training": training}
    os.environ[VARIABLE] = json.dumps(settings | {"device": device})


def on_loopback() -> bool:
    """Whether this visitor sits at the server's own machine.

    One who comes through a proxy does not. Nor does one without a Host, as after their connection has closed.
    """
    headers = st.context.headers
    return (
        is_loopback(st.get_option("server.address"))
        and is_loopback(urlsplit(f"//{headers.get('Host', '')}").hostname)
        and not any(header in headers for header in ("Forwarded", "X-Forwarded-For", "X-Real-Ip"))
    )


def training_allowed() -> bool:
    return on_loopback() or _settings().get("training", False)


def checkpoint_folders() -> list[Path]:
    """Where the user's checkpoints and runs are: each `--checkpoints`, and `./runs` on loopback."""
    folders = [Path(folder) for folder in _settings().get("checkpoints", ())]
    return [*folders, RUNS_FOLDER] if on_loopback() and RUNS_FOLDER not in folders else folders


def device() -> str:
    return _settings().get("device", "cpu")


def allowed_models() -> list[str]:
    return _settings().get("models", [])


def is_loopback(host: str | None) -> bool:
    try:
        return host == "localhost" or ip_address(host or "").is_loopback
    except ValueError:
        return False


def _settings() -> dict[str, Any]:
    return json.loads(os.environ.get(VARIABLE, "{}"))

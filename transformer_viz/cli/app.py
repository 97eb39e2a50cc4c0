"""Serve the app."""

import argparse
import socket
import sys
import threading
import webbrowser
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

from transformer_viz.cli.proxy import end_in_order_on_signals, serve_behind_caddy
from transformer_viz.core.errors import InputError
from transformer_viz.core.files import APP_ROOT
from transformer_viz.core.limits import MAX_SERVERS

_WILDCARDS = ("0.0.0.0", "::")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--port", type=int, default=8501, metavar="N", help="default: %(default)s")
    parser.add_argument(
        "--address",
        default="127.0.0.1",
        metavar="HOST",
        help="0.0.0.0 serves the network; default: %(default)s",
    )
    parser.add_argument(
        "--checkpoints",
        action="append",
        default=[],
        type=Path,
        metavar="DIR",
        help="list the checkpoints and runs in this folder; repeatable",
    )
    parser.add_argument(
        "--allow-model",
        action="append",
        default=[],
        metavar="M",
        help="list this folder or hf:ID, also for visitors from other machines; repeatable",
    )
    parser.add_argument(
        "--allow-training", action="store_true", help="let visitors from other machines start small runs"
    )
    parser.add_argument(
        "--device",
        default="cpu",
        help="where models run: cpu, cuda, cuda:1, mps or auto; default: %(default)s",
    )
    parser.add_argument(
        "--servers", type=int, metavar="N", help="for a class: N servers, one a core, behind the proxy Caddy"
    )


def run(arguments: argparse.Namespace) -> None:
    for folder in arguments.checkpoints:
        if not folder.is_dir():
            raise InputError(f"--checkpoints {folder} is not a folder.")
    if arguments.servers is not None and not 1 <= arguments.servers <= MAX_SERVERS:
        raise InputError(f"--servers must be from 1 to {MAX_SERVERS}, not {arguments.servers}.")
    if arguments.allow_model or arguments.device != "cpu":
        _check_models_and_device(arguments)
    _check_free(arguments.address, arguments.port)
    host = socket.gethostname() if arguments.address in _WILDCARDS else arguments.address
    url = f"http://[{host}]:{arguments.port}" if ":" in host else f"http://{host}:{arguments.port}"
    if arguments.servers:
        serve_behind_caddy(arguments.servers, arguments.address, arguments.port, url, _passed_on(arguments))
    else:
        _serve(arguments, host, url)


def _check_models_and_device(arguments: argparse.Namespace) -> None:
    # Here, since it imports torch, which the server otherwise does once it listens.
    from transformer_viz.generate.loading import HUGGING_FACE_PREFIX, find_checkpoint, find_device

    for model in arguments.allow_model:
        if not model.startswith(HUGGING_FACE_PREFIX):
            find_checkpoint(model)
    find_device(arguments.device)


def _passed_on(arguments: argparse.Namespace) -> list[str]:
    return [
        *(f"--checkpoints={folder}" for folder in arguments.checkpoints),
        *(f"--allow-model={model}" for model in arguments.allow_model),
        *(["--allow-training"] if arguments.allow_training else []),
        f"--device={arguments.device}",
    ]


def _serve(arguments: argparse.Namespace, host: str, url: str) -> None:
    import streamlit as st  # slow to import, and --help needs none of it
    from starlette.middleware import Middleware

    from transformer_viz.app import serving
    from transformer_viz.app.static_files import CompressedStaticFiles
    from transformer_viz.cli.starting import ImportsMeanwhile, skip_component_search

    @asynccontextmanager
    async def lifespan(_: object) -> AsyncIterator[None]:
        if not st.get_option("server.headless"):
            threading.Thread(target=webbrowser.open, args=[url], daemon=True).start()
        yield

    serving.configure(
        arguments.checkpoints, arguments.allow_model, arguments.allow_training, arguments.device
    )
    options = {
        "server.address": arguments.address,
        "server.port": arguments.port,
        "browser.serverAddress": host,
        "browser.gatherUsageStats": False,
    }
    end_in_order_on_signals()
    skip_component_search()
    sys.argv = [str(APP_ROOT / "app.py")]  # the other options are in .streamlit/, which is sought beside this
    middleware = [Middleware(CompressedStaticFiles), Middleware(ImportsMeanwhile)]
    st.App(sys.argv[0], lifespan=lifespan, middleware=middleware).run(config=options)


def _check_free(address: str, port: int) -> None:
    if not 1 <= port <= 65_535:
        raise InputError(f"--port must be from 1 to 65535, not {port}.")
    try:
        socket.create_server(
            (address, port), family=socket.AF_INET6 if ":" in address else socket.AF_INET
        ).close()
    except OSError as error:
        cause = str(error.strerror).partition(" (while")[0].lower()
        raise InputError(
            f"Cannot serve on {address}:{port}: {cause}. Try another --port or --address."
        ) from error

"""`--servers N`: several servers on loopback, behind Caddy. One Python process can use only one core."""

import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path

from transformer_viz.core.errors import InputError

CADDYFILE = Path(__file__).with_name("Caddyfile")
_LOOPBACK = "127.0.0.1"
_RESTART_SECONDS = 2
# Closing the terminal sends SIGHUP, which Caddy ignores. Windows has none.
_ENDINGS = [each for each in signal.Signals if each.name in ("SIGTERM", "SIGHUP", "SIGQUIT")]


def serve_behind_caddy(count: int, address: str, port: int, url: str, options: Sequence[str]) -> None:
    """Until interrupted. Each server is this command with `options`, and one that dies is started again."""
    if not (caddy := shutil.which("caddy")):
        raise InputError("--servers needs the proxy Caddy on the PATH. On Debian: apt install caddy")
    end_in_order_on_signals()
    ports, processes = _free_ports(count), dict[int, subprocess.Popen[bytes]]()

    def start_server(port: int) -> None:
        processes[port] = subprocess.Popen(
            [sys.executable, "-m", "transformer_viz", "--address", _LOOPBACK, "--port", str(port), *options],
            env=os.environ | {"STREAMLIT_SERVER_HEADLESS": "true"},
            stdout=subprocess.DEVNULL,  # it would advertise its own port
        )

    with tempfile.TemporaryDirectory() as scratch:
        try:
            for each in ports:
                start_server(each)
            for each in ports:
                _await_listening(processes[each], each)
            servers = " ".join(f"{_LOOPBACK}:{each}" for each in ports)
            settings = {"ADDRESS": address, "PORT": str(port), "SERVERS": servers}
            processes[port] = subprocess.Popen(
                [caddy, "run", "--config", str(CADDYFILE), "--adapter", "caddyfile"],
                # Caddy saves its settings, over those of any other Caddy that this user runs.
                env=os.environ | settings | {"XDG_CONFIG_HOME": scratch, "XDG_DATA_HOME": scratch},
            )
            print(f"Serving {url} through Caddy, from {servers}. Ctrl-C ends it.", flush=True)
            while processes[port].poll() is None:
                for each in ports:
                    if processes[each].poll() is not None:
                        print(f"warning: the server on port {each} ended; restarting it.", file=sys.stderr)
                        start_server(each)
                time.sleep(_RESTART_SECONDS)
            raise InputError("Caddy has ended, so the servers were stopped too.")
        finally:
            _stop(list(processes.values()))


def end_in_order_on_signals() -> None:
    """So that the processes which this one started end with it."""
    for ending in _ENDINGS:
        if signal.getsignal(ending) != signal.SIG_IGN:  # as under nohup
            signal.signal(ending, _end)


def _end(*_: object) -> None:
    for (
        ending
    ) in _ENDINGS:  # the terminal and its shell each send one, and the second would cut `_stop` short
        signal.signal(ending, signal.SIG_IGN)
    sys.exit()


def _free_ports(count: int) -> list[int]:
    with ExitStack() as held:
        return [
            held.enter_context(socket.create_server((_LOOPBACK, 0))).getsockname()[1] for _ in range(count)
        ]


def _await_listening(server: subprocess.Popen[bytes], port: int) -> None:
    while server.poll() is None:
        with socket.socket() as client:
            if client.connect_ex((_LOOPBACK, port)) == 0:
                return
        time.sleep(0.1)
    raise InputError(f"The server on port {port} did not start.")


def _stop(processes: list[subprocess.Popen[bytes]]) -> None:
    for process in processes:
        process.terminate()
    for process in processes:
        try:
            process.wait(5)
        except subprocess.TimeoutExpired:
            process.kill()
            process.wait()

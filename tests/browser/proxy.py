"""Serving the app as `--servers N` does. Tests and benchmarks share this."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import psutil

from tests.browser.driver import Server, serve


@dataclass(frozen=True)
class Proxy(Server):
    @property
    def behind(self) -> list[Server]:
        """Those that are alive."""
        children = [
            one for one in psutil.Process(self.pid).children() if one.status() != psutil.STATUS_ZOMBIE
        ]
        return [
            Server(f"http://127.0.0.1:{command[command.index('--port') + 1]}", one.pid)
            for one in children
            if "--port" in (command := one.cmdline())
        ]


@contextmanager
def serve_behind_proxy(servers: int, *arguments: object, cwd: Path | None = None) -> Iterator[Proxy]:
    with serve("--servers", servers, *arguments, cwd=cwd) as server:
        command = psutil.Process(server.pid)
        try:
            yield Proxy(server.url, server.pid)
        finally:
            command.terminate()  # killed outright, it could not end the others
            command.wait()

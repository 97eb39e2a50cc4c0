import socket
import subprocess
import sys

import pytest

from transformer_viz.app import serving
from transformer_viz.cli import main


def test_a_busy_port_is_one_message(capsys):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert main(["--port", str(taken.getsockname()[1])]) == 1
    message = capsys.readouterr().err
    assert message.count("\n") == 1 and "already in use" in message and "--port" in message


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--checkpoints", "nowhere"], "nowhere is not a folder"),
        (["--allow-model", "nothing"], "nothing is neither a folder"),
        (["--device", "abacus"], "not a device"),
        (["--port", "70000"], "65535"),
        (["--servers", "0"], "from 1 to 64"),
    ],
)
def test_a_bad_argument_is_one_message(capsys, arguments, cause):
    assert main(arguments) == 1
    assert cause in capsys.readouterr().err


def test_several_servers_need_caddy(capsys, monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setattr("transformer_viz.cli.app._check_free", lambda address, port: None)
    assert main(["--servers", "2"]) == 1
    assert "apt install caddy" in capsys.readouterr().err


def test_by_default_it_serves_loopback_and_tells_nobody(monkeypatch):
    options = {}
    monkeypatch.setattr("streamlit.App.run", lambda app, config: options.update(config))
    monkeypatch.setattr("sys.argv", [])
    monkeypatch.setattr("signal.signal", lambda *_: None)
    monkeypatch.setattr("transformer_viz.cli.app._check_free", lambda address, port: None)
    monkeypatch.setenv(serving.VARIABLE, "{}")
    assert main(["--allow-model", "hf:some/model", "--device", "auto"]) == 0
    assert options["server.address"] == options["browser.serverAddress"] == "127.0.0.1"
    assert options["browser.gatherUsageStats"] is False
    assert serving.allowed_models() == ["hf:some/model"] and serving.device() == "auto"


@pytest.mark.parametrize("option", ["--help", "--version"])
def test_help_imports_nothing_heavy(option):
    command = [sys.executable, "-X", "importtime", "-m", "transformer_viz", option]
    result = subprocess.run(command, capture_output=True, text=True, check=True)
    imported = {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}
    assert result.stdout and "argparse" in imported
    assert not imported & {"torch", "numpy", "streamlit", "pandas"}

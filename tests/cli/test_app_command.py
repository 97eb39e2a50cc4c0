import socket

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
    flags = []
    monkeypatch.setattr("streamlit.web.cli.main", lambda arguments, **_: flags.extend(arguments))
    monkeypatch.setattr("transformer_viz.cli.app._check_free", lambda address, port: None)
    monkeypatch.setenv(serving.VARIABLE, "{}")
    assert main(["--allow-model", "hf:some/model"]) == 0
    assert {
        "--server.address=127.0.0.1",
        "--browser.serverAddress=127.0.0.1",
        "--browser.gatherUsageStats=False",
        "--server.showEmailPrompt=False",
    } <= set(flags)
    assert serving.allowed_models() == ["hf:some/model"]

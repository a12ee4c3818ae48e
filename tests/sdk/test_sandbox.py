"""Codex's real sandbox is in `tests/mcp/test_real_clients.py`."""

import errno

import pytest

from gapreel_sdk.errors import GapreelError
from gapreel_sdk.home import Home
from gapreel_sdk.launch import start_daemon
from gapreel_sdk.wire import Wire


def test_codexs_variable_alone_is_no_sandbox(tmp_path, monkeypatch):
    monkeypatch.setenv("CODEX_SANDBOX_NETWORK_DISABLED", "1")
    with pytest.raises(GapreelError, match="No daemon is running"):
        Wire(Home(tmp_path)).connect()


def test_a_folder_that_codex_keeps_read_only_is_blamed_on_its_sandbox(tmp_path, monkeypatch):
    def refuse(_):
        raise OSError(errno.EROFS, "Read-only file system")

    monkeypatch.setenv("CODEX_THREAD_ID", "1")
    monkeypatch.setattr(Home, "create", refuse)
    with pytest.raises(GapreelError, match=r"Codex's sandbox.*MCP tools"):
        start_daemon(Home(tmp_path), lambda: False)

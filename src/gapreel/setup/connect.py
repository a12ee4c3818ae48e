"""Gapreel's MCP server in each client's user settings."""

from __future__ import annotations

import shlex
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from gapreel.setup import clients, launcher
from gapreel.setup.client import Client, Server
from gapreel.setup.user import User
from gapreel_sdk.errors import GapreelError

State = Literal["connected", "stale", "missing", "foreign", "not_installed", "failed", "plugin"]


@dataclass(frozen=True)
class Connection:
    client: str
    label: str
    state: State
    binary: str | None
    detail: str | None
    changed: bool


@dataclass(frozen=True)
class Connections:
    command: str
    args: list[str]
    clients: list[Connection]
    notices: list[str]


_Step = Callable[[Client, State, Server | None, str], bool]


def status(user: User, client: str | None = None) -> Connections:
    """Of one client, or of all. One client's trouble is its state, never an exception."""
    return _each(user, client, lambda *_: False)


def install(user: User, client: str | None = None) -> Connections:
    return _each(user, client, _add)


def uninstall(user: User, client: str | None = None) -> Connections:
    return _each(user, client, _remove)


def _add(client: Client, state: State, server: Server | None, command: str) -> bool:
    if state == "missing":
        client.add_server(command)
    elif state == "stale":
        client.mend_server(command)
    return state in ("missing", "stale")


def _remove(client: Client, state: State, server: Server | None, command: str) -> bool:
    if not (server and server.is_ours):
        return False
    client.remove_server()
    return True


def _each(user: User, name: str | None, step: _Step) -> Connections:
    chosen = [clients.find(user, each) for each in (clients.CLIENTS if name is None else [name])]
    command = launcher.command(user)
    found = [_take(client, command, step) for client in chosen]
    notices = [
        client.caution
        for client, now in zip(chosen, found, strict=True)
        if client.caution and now.changed and now.state == "connected"
    ]
    return Connections(command, ["mcp"], found, notices)


def _take(client: Client, command: str, step: _Step) -> Connection:
    binary, changed = client.binary, False
    if not binary:
        return Connection(client.name, client.label, "not_installed", None, client.absence, False)
    try:
        before = client.server()
        if step is not _remove:
            client.check_settings()
        state, detail = _judge(client, before, command)
        if step(client, state, before, command):
            after = client.server()
            state, detail = _judge(client, after, command)
            changed = after != before
    except (GapreelError, OSError) as error:
        state, detail = "failed", GapreelError.from_exception(error).message
    return Connection(client.name, client.label, state, binary, detail, changed)


def _judge(client: Client, server: Server | None, command: str) -> tuple[State, str | None]:
    if client.has_plugin():
        place = launcher.for_plugin(client.user)
        if not (place and launcher.works(place)):
            return "plugin", "The plugin has no working launcher: run `gapreel launcher install`."
        if server and server.is_ours:
            return "plugin", "There is a second entry, which `gapreel connect uninstall` removes."
        return "plugin", None
    if not server:
        return "missing", None
    if not server.is_ours:
        # Not its arguments or address, which may hold a key.
        return "foreign", "An entry named gapreel runs something other than `gapreel mcp`."
    if server.command != command:
        return "stale", f"It runs {shlex.quote(server.command)}."
    return ("stale", server.flaw) if server.flaw else ("connected", None)

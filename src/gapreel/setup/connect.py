"""Gapreel's MCP server in each client's user settings."""

from __future__ import annotations

import shlex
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


_Aim = Literal["status", "install", "uninstall"]


def status(user: User, client: str | None = None) -> Connections:
    """Of one client, or of all. One client's trouble is its state, never an exception."""
    return _each(user, client, "status")


def install(user: User, client: str | None = None) -> Connections:
    return _each(user, client, "install")


def uninstall(user: User, client: str | None = None) -> Connections:
    return _each(user, client, "uninstall")


def _each(user: User, name: str | None, aim: _Aim) -> Connections:
    chosen = [clients.find(user, each) for each in (clients.CLIENTS if name is None else [name])]
    command = launcher.command(user)
    found = [_take(client, command, aim) for client in chosen]
    notices = [
        client.caution
        for client, now in zip(chosen, found, strict=True)
        if client.caution and now.changed and now.state == "connected"
    ]
    return Connections(command, ["mcp"], found, notices)


def _take(client: Client, command: str, aim: _Aim) -> Connection:
    binary, changed = client.binary, False
    if not binary:
        return Connection(client.name, client.label, "not_installed", None, client.absence, False)
    try:
        before = client.server()
        if aim != "uninstall":
            client.check_settings()
        state, detail = judge(client, before, command)
        if aim == "install" and state in ("missing", "stale"):
            (client.add_server if state == "missing" else client.mend_server)(command)
        elif aim == "uninstall" and before and before.is_ours:
            client.remove_server()
        else:
            return Connection(client.name, client.label, state, binary, detail, False)
        after = client.server()
        state, detail = judge(client, after, command)
        changed = after != before
    except (GapreelError, OSError) as error:
        state, detail = "failed", GapreelError.from_exception(error).message
    return Connection(client.name, client.label, state, binary, detail, changed)


def judge(client: Client, server: Server | None, command: str) -> tuple[State, str | None]:
    if client.has_plugin():
        if not launcher.works(launcher.for_plugin(client.user)):
            return "plugin", "The plugin has no working launcher: run `gapreel launcher install`."
        if server and server.is_ours:
            return "plugin", "There is a second entry, which `gapreel connect uninstall` removes."
        return "plugin", client.plugin_lack()
    if not server:
        return "missing", None
    if not server.is_ours:
        # Not its arguments or address, which may hold a key.
        return "foreign", "An entry named gapreel runs something other than `gapreel mcp`."
    if server.command != command:
        return "stale", f"It runs {shlex.quote(server.command)}."
    return ("stale", server.flaw) if server.flaw else ("connected", None)

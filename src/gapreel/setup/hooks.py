"""Gapreel's hooks in a client's settings. The clients share one layout:

{"hooks": {EVENT: [GROUP, …]}}, where a group is {"matcher": …, "hooks": [HANDLER, …]}
"""

from __future__ import annotations

import shlex
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import takewhile
from typing import Any

from gapreel.setup import clients, launcher
from gapreel.setup.client import Client, Position, Scope, dig
from gapreel.setup.json_file import JsonFile, Value
from gapreel.setup.user import User
from gapreel_sdk.errors import GapreelError

_OF_TOOLS = ("PreToolUse", "PostToolUse", "PostToolUseFailure", "PermissionRequest")
# Holds a place in the list: where a hook is trusted by its position, no later one may move up.
_VACANT: dict[str, Any] = {"hooks": []}


@dataclass(frozen=True)
class HooksChange:
    client: str
    scope: Scope
    path: str
    command: str | None
    events: list[str]
    """Those that now have the hook, or from which it was removed."""
    changed: bool
    notices: list[str]


def install(
    user: User, name: str, scope: Scope = "project", *, always: bool = False, force: bool = False
) -> HooksChange:
    client = clients.find(user, name)
    if not force and client.has_plugin():
        raise GapreelError(
            "setup_refused",
            f"Gapreel's plugin is enabled in {client.label}, and has the same hooks.",
            "Keep to the plugin, or add --force to have both.",
        )
    command = line(launcher.command(user), name, always=always)
    file = client.settings(client.hooks_file(scope))
    if not any(installed(client, scope)):
        file.receipt.start_afresh()
    for event in client.events:
        groups = file.container("hooks", event, is_list=True)
        present = [each for group in groups.children() for each in _ours(client, group)]
        for handler in present:
            if (old := handler.get("command")) and old.data != command:
                old.assign(command)
        if present:
            continue
        vacant = [each for each in groups.children() if each.data == _VACANT]
        if vacant and client.review:
            file.receipt.found.empties[_vacancy(event)] = vacant[0].render()
            vacant[0].assign(group_for(event, command))
        else:
            groups.add(group_for(event, command))
    changed = file.save_installed()
    notices = [client.review] if changed and client.review else []
    return HooksChange(name, scope, str(file.path), command, [*client.events], changed, notices)


def uninstall(user: User, name: str, scope: Scope = "project") -> HooksChange:
    client = clients.find(user, name)
    file = client.settings(client.hooks_file(scope))
    events, notices = [], []
    if table := file.find("hooks"):
        for event in table.names():
            groups = table.get(event)
            if not (groups and any(_ours(client, group) for group in groups.children())):
                continue
            events.append(event)
            if _take_out(client, groups, file.receipt.found.empties.get(_vacancy(event))):
                again = f"trust it again in {client.label}"
                notices.append(f"A {event} hook shared Gapreel's group; {again}.")
            file.tidy("hooks", event)
    return HooksChange(name, scope, str(file.path), None, events, file.save_uninstalled(), notices)


def installed(client: Client, scope: Scope) -> Iterator[tuple[str, str]]:
    """The event and the command of each of our hooks."""
    file = client.settings(client.hooks_file(scope))
    for event in client.events:
        yield from ((event, command.data) for command in _commands(client, file, event))


def line(program: str, name: str, *, always: bool) -> str:
    return shlex.join([program, "hook", name, *["--always"] * always])


def spellings(client: Client) -> dict[str, list[str]]:
    """How the commands of our hooks are spelt in the user's file, for each event that has any."""
    file = client.settings(client.hooks_file("user"))
    found = {event: _commands(client, file, event) for event in client.events}
    return {event: [each.render() for each in lines] for event, lines in found.items() if lines}


def positions(client: Client, events: list[str]) -> list[Position]:
    file = client.settings(client.hooks_file("user"))
    return [
        (event, place, handlers.children().index(handler))
        for event in events
        for place, group in enumerate(_groups(file, event))
        for handler in _ours(client, group)
        if (handlers := group.get("hooks"))
    ]


def restore(client: Client, earlier: dict[str, list[str]]) -> None:
    """Give these events their earlier `spellings`. One that had none loses our hooks."""
    file = client.settings(client.hooks_file("user"))
    for event, lines in earlier.items():
        for command, spelling in zip(_commands(client, file, event), lines, strict=False):
            command.respell(spelling)
        if not lines and (groups := file.find("hooks", event, is_list=True)):
            _take_out(client, groups, file.receipt.found.empties.get(_vacancy(event)))
            file.tidy("hooks", event)
    file.save_uninstalled()


def _groups(file: JsonFile, event: str) -> list[Value]:
    groups = file.find("hooks", event, is_list=True)
    return groups.children() if groups else []


def _commands(client: Client, file: JsonFile, event: str) -> list[Value]:
    handlers = (each for group in _groups(file, event) for each in _ours(client, group))
    return [command for handler in handlers if (command := handler.get("command"))]


def group_for(event: str, command: str) -> dict[str, Any]:
    # A client may warn of a longer timeout where the user is waiting to get away.
    timeout = 3 if event in ("SessionEnd", "Interrupt") else 10
    handler = {"type": "command", "command": command, "timeout": timeout}
    return {"matcher": "*", "hooks": [handler]} if event in _OF_TOOLS else {"hooks": [handler]}


def _vacancy(event: str) -> str:
    """The name in a receipt of the vacant group whose place we took."""
    return f"hooks.{event}.vacant"


def _take_out(client: Client, groups: Value, vacant: str | None) -> bool:
    """Remove our handlers from one event. True if that costs another hook its trust."""
    emptied, moved = [], False
    for group in groups.children():
        ours, handlers = _ours(client, group), group.get("hooks")
        if not (ours and handlers):
            continue
        before = handlers.children()
        handlers.remove(*ours)
        after = handlers.children()
        moved = moved or after != before[: len(after)]
        if not after:
            emptied.append(group)
    if not client.review:
        groups.remove(*emptied)
        return False
    for group in emptied:
        group.assign(_VACANT)
    if vacant and emptied:
        emptied.pop(0).respell(vacant)
    trailing = takewhile(lambda group: group in emptied, reversed(groups.children()))
    groups.remove(*trailing)
    return moved


def _ours(client: Client, group: Value) -> list[Value]:
    """Only a line that an installer could have written. One that the user wrapped is theirs."""

    def is_ours(line: object) -> bool:
        program, *rest = (launcher.words(line) if isinstance(line, str) else None) or [""]
        forms = (["hook", client.name], ["hook", client.name, "--always"])
        return launcher.is_gapreel(program) and rest in forms

    handlers = group.get("hooks")
    listed = handlers.children() if handlers and handlers.is_list else []
    return [handler for handler in listed if is_ours(dig(handler.data, "command"))]

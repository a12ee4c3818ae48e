"""Gapreel's hooks among a client's JSON settings, in the layout that most clients share:

{"hooks": {EVENT: [GROUP, …]}}, where a group is {"matcher": …, "hooks": [HANDLER, …]}
"""

from __future__ import annotations

from collections.abc import Iterator
from itertools import takewhile
from typing import Any

from gapreel.setup import launcher
from gapreel.setup.client import Client, HookLayout, Position, dig
from gapreel.setup.json_file import JsonFile, Value

_OF_TOOLS = ("PreToolUse", "PostToolUse", "PostToolUseFailure", "PermissionRequest")
# Holds a place in the list: where a hook is trusted by its position, no later one may move up.
_VACANT: dict[str, Any] = {"hooks": []}


class HookGroups(HookLayout):
    """Its parts are the events."""

    @classmethod
    def group_for(cls, event: str, command: str) -> dict[str, Any]:
        """A client with other events, or other units of time, overrides this."""
        # A client may warn of a longer timeout where the user is waiting to get away.
        timeout = 3 if event in ("SessionEnd", "Interrupt") else 10
        handler = {"type": "command", "command": command, "timeout": timeout}
        return {"matcher": "*", "hooks": [handler]} if event in _OF_TOOLS else {"hooks": [handler]}

    def installed(self) -> Iterator[tuple[str, str]]:
        file = self._read()
        for event in self.client.events:
            yield from ((event, command.data) for command in self._commands(file, event))

    def install(self, command: str) -> bool:
        file = self._read()
        if not any(self.installed()):
            file.receipt.start_afresh()
        for event in self.client.events:
            groups = file.container("hooks", event, is_list=True)
            present = self._commands(file, event)
            for old in present:
                if old.data != command:
                    old.assign(command)
            if present:
                continue
            vacant = [each for each in groups.children() if each.data == _VACANT]
            if vacant and self.client.review:
                file.receipt.found.empties[_vacancy(event)] = vacant[0].render()
                vacant[0].assign(self.group_for(event, command))
            else:
                groups.add(self.group_for(event, command))
        return file.save_installed()

    def uninstall(self) -> tuple[list[str], list[str]]:
        file, events, notices = self._read(), [], []
        table = file.find("hooks")
        for event in table.names() if table else ():
            groups = table and table.get(event)
            if groups and any(_ours(self.client, group) for group in groups.children()):
                events.append(event)
                if self._remove(file, event, groups):
                    again = f"trust it again in {self.client.label}"
                    notices.append(f"A {event} hook shared Gapreel's group; {again}.")
        file.save_uninstalled()
        return events, notices

    def spellings(self) -> dict[str, list[str]]:
        file = self._read()
        found = {event: self._commands(file, event) for event in self.client.events}
        return {event: [each.render() for each in lines] for event, lines in found.items() if lines}

    def restore(self, earlier: dict[str, list[str]]) -> None:
        file = self._read()
        for event, lines in earlier.items():
            for command, spelling in zip(self._commands(file, event), lines, strict=False):
                command.respell(spelling)
            if not lines and (groups := file.find("hooks", event, is_list=True)):
                self._remove(file, event, groups)
        file.save_uninstalled()

    def positions(self, parts: list[str]) -> list[Position]:
        file = self._read()
        return [
            (event, place, handlers.children().index(handler))
            for event in parts
            for place, group in enumerate(_groups(file, event))
            for handler in _ours(self.client, group)
            if (handlers := group.get("hooks"))
        ]

    def _read(self) -> JsonFile:
        return self.client.settings(self.path)

    def _commands(self, file: JsonFile, event: str) -> list[Value]:
        handlers = (each for group in _groups(file, event) for each in _ours(self.client, group))
        return [command for handler in handlers if (command := handler.get("command"))]

    def _remove(self, file: JsonFile, event: str, groups: Value) -> bool:
        moved = _take_out(self.client, groups, file.receipt.found.empties.get(_vacancy(event)))
        file.tidy("hooks", event)
        return moved


def _groups(file: JsonFile, event: str) -> list[Value]:
    groups = file.find("hooks", event, is_list=True)
    return groups.children() if groups else []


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

"""Gapreel's hooks in a file of their own, for a client that loads each file of a folder."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from pathlib import Path

from gapreel.setup import files
from gapreel.setup.client import Client, HookLayout
from gapreel.setup.receipts import Receipt


class OwnFile(HookLayout):
    """A file that is all Gapreel's, such as a JSON file in a folder of hooks, or a plugin.

    `text` makes the file for a command. `command_in` finds the command in such a file, and gives
    None for anyone else's.
    """

    def __init__(
        self,
        client: Client,
        path: Path,
        text: Callable[[str], str],
        command_in: Callable[[str], str | None],
    ) -> None:
        super().__init__(client, path)
        self._text, self._command_in = text, command_in

    def installed(self) -> Iterator[tuple[str, str]]:
        if (old := files.read(self.path)) and (command := self._command_in(old)):
            yield from ((event, command) for event in self.client.events)

    def is_current(self, command: str) -> bool:
        if (old := files.read(self.path)) and not self._command_in(old):
            raise files.unusable(self.path, "is not Gapreel's, whose hooks need that name")
        return old == self._text(command)

    def install(self, command: str) -> bool:
        if self.is_current(command):
            return False
        with Receipt(self.client.user, self.path).installing():
            files.write(self.path, self._text(command))
        return True

    def uninstall(self) -> tuple[list[str], list[str]]:
        if events := [event for event, _ in self.installed()]:
            Receipt(self.client.user, self.path).leave("", is_empty=True)
        return events, []

    def spellings(self) -> dict[str, list[str]]:
        return {"file": [files.read(self.path)]} if any(self.installed()) else {}

    def restore(self, earlier: dict[str, list[str]]) -> None:
        for texts in earlier.values():
            if texts:
                files.write(self.path, texts[0])
            else:
                self.uninstall()

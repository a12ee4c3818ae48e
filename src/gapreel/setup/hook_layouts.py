"""Where a client keeps Gapreel's hooks: among its other settings, or in a file of their own.

A client's `install.py` chooses one in `Client.hooks`, or writes a third.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from gapreel.setup import files
from gapreel.setup.receipts import Receipt

if TYPE_CHECKING:
    from gapreel.setup.client import Client, Position


class HookLayout(ABC):
    def __init__(self, client: Client, path: Path) -> None:
        self.client, self.path = client, path

    @abstractmethod
    def installed(self) -> Iterator[tuple[str, str]]:
        """The event and the command of each of our hooks."""

    @abstractmethod
    def install(self, command: str) -> bool:
        """Whether there was anything to write."""

    @abstractmethod
    def uninstall(self) -> tuple[list[str], list[str]]:
        """The events that had our hooks, and notices."""

    @abstractmethod
    def spellings(self) -> dict[str, list[str]]:
        """Our text that `install` may replace, for each part of the file that has any."""

    @abstractmethod
    def restore(self, earlier: dict[str, list[str]]) -> None:
        """Give these parts their earlier `spellings`. One that had none is removed."""

    def is_current(self, command: str) -> bool:
        return set(self.installed()) == {(event, command) for event in self.client.events}

    def positions(self, parts: list[str]) -> list[Position]:
        """Of our hooks in these parts, for a client that trusts a hook by its position."""
        return []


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

"""Gapreel's entry among the MCP servers of a client's JSON file."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Mapping
from contextlib import AbstractContextManager, nullcontext
from types import MappingProxyType
from typing import ClassVar

from gapreel.setup.client import SERVER, Client, Server, Spellings, dig
from gapreel.setup.json_file import JsonFile, Value


class JsonServers(Client):
    """It edits the file, because a client's own command respells all of it."""

    servers_key: ClassVar[str] = "mcpServers"
    new_file_mode: ClassVar[int] = 0o600
    preamble: ClassVar[Mapping[str, str]] = MappingProxyType({})
    """What the client would add to a new file by itself, so that an undo could not remove it."""

    @abstractmethod
    def server_entry(self, command: str) -> dict[str, object]: ...

    def _server_in(self, entry: object) -> Server:
        return Server.of(entry)

    def _mendable(self, entry: Value) -> dict[str, Value | None]:
        """Its `command`, and its switch `enabled` if the client has one."""
        return {"command": entry.get("command")}

    def _editing(self) -> AbstractContextManager[JsonFile]:
        return nullcontext(self.settings(self.server_file))

    def server(self) -> Server | None:
        entry = dig(self.settings(self.server_file).data, self.servers_key, SERVER)
        return None if entry is None else self._server_in(entry)

    def add_server(self, command: str) -> None:
        with self._editing() as file:
            file.receipt.start_afresh()
            for name, value in () if file.path.exists() else self.preamble.items():
                file.container().add(value, name)
            servers = file.container(self.servers_key)
            (servers.get(SERVER) or servers.add(None, SERVER)).assign(self.server_entry(command))
            file.save_installed(mode=self.new_file_mode)

    def mend_server(self, command: str) -> None:
        with self._editing() as file:
            for name, value in self._values(file).items():
                if value:
                    value.assign({"command": command, "enabled": True}[name])
            file.save_installed()

    def remove_server(self) -> None:
        with self._editing() as file:
            servers = file.container(self.servers_key)
            if entry := servers.get(SERVER):
                servers.remove(entry)
                file.tidy(self.servers_key)
                is_ours = self.preamble and file.receipt.found.was_missing
                if is_ours and file.root.data == self.preamble:
                    file.root.remove(*file.root.children())
                    file.tidy()
                file.save_uninstalled()
        if not file.path.exists():
            file.receipt.close()  # Again, since a lock kept the folder from being removed.

    def server_spellings(self) -> Spellings:
        values = self._values(self.settings(self.server_file))
        return {name: value.render() if value else None for name, value in values.items()}

    def respell_server(self, spellings: Spellings) -> None:
        with self._editing() as file:
            for name, value in self._values(file).items():
                if value:
                    value.respell(spellings.get(name) or value.render())
            file.save_installed()

    def _values(self, file: JsonFile) -> dict[str, Value | None]:
        entry = file.find(self.servers_key, SERVER)
        return self._mendable(entry) if entry else {}

"""Gapreel's entry among the `mcpServers` of a client's JSON file."""

from __future__ import annotations

from abc import abstractmethod
from contextlib import AbstractContextManager, nullcontext

from gapreel.setup.client import SERVER, Client, Server, Spellings, dig
from gapreel.setup.json_file import JsonFile


class JsonServers(Client):
    """It edits the file, because a client's own command respells all of it."""

    @abstractmethod
    def server_entry(self, command: str) -> dict[str, object]: ...

    def _editing(self) -> AbstractContextManager[JsonFile]:
        return nullcontext(self.settings(self.server_file))

    def server(self) -> Server | None:
        entry = dig(self.settings(self.server_file).data, "mcpServers", SERVER)
        return None if entry is None else Server.of(entry)

    def add_server(self, command: str) -> None:
        with self._editing() as file:
            file.receipt.start_afresh()
            servers = file.container("mcpServers")
            (servers.get(SERVER) or servers.add(None, SERVER)).assign(self.server_entry(command))
            file.save_installed(mode=0o600)

    def mend_server(self, command: str) -> None:
        with self._editing() as file:
            if line := file.container("mcpServers", SERVER).get("command"):
                line.assign(command)
            file.save_installed()

    def remove_server(self) -> None:
        with self._editing() as file:
            servers = file.container("mcpServers")
            if entry := servers.get(SERVER):
                servers.remove(entry)
                file.tidy("mcpServers")
                file.save_uninstalled()
        if not file.path.exists():
            file.receipt.close()  # Again, since a lock kept the folder from being removed.

    def server_spellings(self) -> Spellings:
        entry = self.settings(self.server_file).find("mcpServers", SERVER)
        line = entry and entry.get("command")
        return {"command": line.render() if line else None}

    def respell_server(self, spellings: Spellings) -> None:
        with self._editing() as file:
            if line := file.container("mcpServers", SERVER).get("command"):
                line.respell(spellings["command"] or line.render())
            file.save_installed()

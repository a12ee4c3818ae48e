"""What each run of `init` changed, oldest first, so that `init --undo` can walk it backwards.

An entry is stored before its piece is written, so even a run that was killed can be undone.
"""

from __future__ import annotations

import json
import stat
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from pathlib import Path

from gapreel.setup import clients, files, receipts
from gapreel.setup.pieces import HooksPiece, LauncherPiece, Notes, Piece, ServerPiece, SkillPiece
from gapreel.setup.receipts import Receipt
from gapreel.setup.user import User
from gapreel_sdk.errors import GapreelError

_VERSION = 1


@dataclass
class Entry:
    kind: str
    client: str | None
    path: str
    variables: dict[str, str]
    """Those that chose the client's folder, which may be unset by the time of the undo."""
    folders: dict[str, int]
    """Those around the file that were there, with their modes."""
    receipts: dict[str, str | None]
    """What the installers' own receipts held."""
    before: Notes
    after: Notes | None = None

    def piece(self, user: User) -> Piece:
        user = replace(user, environment={**user.environment, **self.variables})
        if self.client and self.kind in (ServerPiece.kind, HooksPiece.kind):
            client = clients.find(user, self.client)
            return ServerPiece(client) if self.kind == ServerPiece.kind else HooksPiece(client)
        kind = LauncherPiece if self.kind == LauncherPiece.kind else SkillPiece
        return kind(user, Path(self.path))


class InitLog:
    def __init__(self, user: User) -> None:
        self._user = user
        self._path = receipts.state_folder(user) / "init.json"
        try:
            stored = json.loads(files.read(self._path) or "null")
            if stored and stored["version"] != _VERSION:
                raise ValueError("another version of Gapreel wrote it")
            self.entries = [Entry(**each) for each in stored["entries"]] if stored else []
        except (ValueError, KeyError, TypeError) as error:
            raise GapreelError(
                "setup_refused",
                f"{self._path}, the list of what `gapreel init` changed, cannot be read ({error}).",
                "Delete it. Each installer's own `uninstall` still removes its piece.",
            ) from None

    def install(self, piece: Piece, client: str | None) -> None:
        """All of the piece, or none of it."""
        variables = {}
        if client and (name := clients.CLIENTS[client].harness.folder_variable):
            chosen = self._user.environment.get(name)
            variables[name] = str(self._user.project / chosen) if chosen else ""
        around = (folder for folder in (piece.path, *piece.path.parents) if folder.is_dir())
        entry = Entry(
            piece.kind,
            client,
            str(piece.path),
            variables,
            {str(folder): stat.S_IMODE(folder.stat().st_mode) for folder in around},
            {str(receipt.path): receipt.text for receipt in piece.receipts()},
            piece.note(),
        )
        self.entries.append(entry)
        try:
            self._save()
            piece.install()
            entry.after = piece.note()
            self._save()
        except BaseException:
            with suppress(GapreelError, OSError):
                self.undo(entry)
            raise

    def undo(self, entry: Entry) -> None:
        piece = entry.piece(self._user)
        kept = [Receipt(self._user, Path(path), follow=False) for path in entry.receipts]
        folders = [folder for folder in entry.folders if Path(folder).is_dir()]
        piece.undo(entry.before, entry.after or piece.note())
        for receipt in kept:
            # One that has gone was closed by an `uninstall`, and has nothing left to tell of.
            if receipt.is_kept:
                receipt.put_back_text(entry.receipts[str(receipt.path)])
        for folder in (piece.path, *piece.path.parents):
            if str(folder) not in entry.folders:
                with suppress(OSError):
                    folder.rmdir()
        # An earlier installer's receipt can call a folder Gapreel's to remove.
        for folder in map(Path, sorted(folders, key=len)):
            if not folder.exists():
                folder.mkdir()
                folder.chmod(entry.folders[str(folder)])
        self.entries = [each for each in self.entries if each is not entry]
        self._save()

    def _save(self) -> None:
        receipt = Receipt(self._user, self._path)
        if not self.entries:
            receipt.put_back()
            return
        stored = {"version": _VERSION, "entries": [*map(asdict, self.entries)]}
        with receipt.installing():
            files.replace(self._path, json.dumps(stored), mode=0o600)

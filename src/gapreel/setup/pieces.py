"""The pieces that `init` installs. Each notes what it replaces, and can put that back.

The installers' own `uninstall` would not do for an undo: it also removes what was there before.
"""

from __future__ import annotations

import stat
from abc import ABC, abstractmethod
from contextlib import suppress
from pathlib import Path
from typing import Any, ClassVar

from gapreel.setup import connect, files, hooks, launcher, removal, skill
from gapreel.setup.client import SERVER, Client
from gapreel.setup.receipts import Receipt
from gapreel.setup.user import User
from gapreel_sdk.errors import GapreelError

Notes = dict[str, Any]
"""Plain JSON, with none of the user's settings but Gapreel's own lines in them."""


class Piece(ABC):
    kind: ClassVar[str]

    def __init__(self, user: User, path: Path) -> None:
        self.user, self.path = user, path

    @abstractmethod
    def content(self, command: str) -> str:
        """What goes in the file, in words. `command` is what clients are to run."""

    @abstractmethod
    def is_current(self, command: str) -> bool:
        """Raises if it cannot be installed."""

    @abstractmethod
    def note(self) -> Notes: ...

    @abstractmethod
    def install(self) -> None: ...

    @abstractmethod
    def undo(self, before: Notes, after: Notes) -> None:
        """What someone else has changed since `after` stays."""

    def receipts(self) -> list[Receipt]:
        return [Receipt(self.user, self.path)]


class LauncherPiece(Piece):
    kind = "launcher"

    def content(self, command: str) -> str:
        return f"a script that runs {launcher.target()}"

    def is_current(self, command: str) -> bool:
        return launcher.is_current(self.path)

    def note(self) -> Notes:
        written = launcher.written_at(self.path)
        is_used = removal.verb_that_frees(self.user, self.path) is not None
        return {"path": str(written), "file": _whole(written), "is_used": is_used}

    def install(self) -> None:
        launcher.install(self.user, self.path.parent)

    def undo(self, before: Notes, after: Notes) -> None:
        written = Path(before["path"])
        if written.is_symlink() or not launcher.find(self.user, self.path.parent):
            return  # An upgrade has put its own entry point there.
        if not (before["file"] or before["is_used"]):
            removal.refuse_if_used(self.user, self.path)
        _put_back(written, before["file"])

    def receipts(self) -> list[Receipt]:
        return [Receipt(self.user, launcher.written_at(self.path), follow=False)]


class SkillPiece(Piece):
    kind = "skill"
    _NAMES = ("SKILL.md", skill.STAMP)

    def content(self, command: str) -> str:
        return "the skill, which tells an agent how to check its work"

    def is_current(self, command: str) -> bool:
        return skill.examine(self.path).state in ("current", "foreign")

    def note(self) -> Notes:
        return {name: _whole((self.path / name).resolve()) for name in self._NAMES}

    def install(self) -> None:
        skill.install_at(self.user, self.path)

    def undo(self, before: Notes, after: Notes) -> None:
        if skill.examine(self.path).state == "foreign" or not (self.path / skill.STAMP).exists():
            return
        for name in self._NAMES:
            _put_back((self.path / name).resolve(), before[name])
        if not before["SKILL.md"]:
            removal.sweep_skill_links(self.user)

    def receipts(self) -> list[Receipt]:
        return [Receipt(self.user, self.path / name) for name in self._NAMES]


class ServerPiece(Piece):
    kind = "server"

    def __init__(self, client: Client) -> None:
        super().__init__(client.user, client.server_file)
        self.client = client

    def content(self, command: str) -> str:
        server = f"the MCP server `{SERVER}`, which runs {command} mcp"
        return ". ".join(filter(None, (server, self.client.server_extras)))

    def is_current(self, command: str) -> bool:
        self.client.check_settings()
        state, detail = connect.judge(self.client, self.client.server(), command)
        if state == "foreign":
            raise GapreelError(
                "setup_refused", f"{detail} It is in {self.path}.", "Rename or remove that entry."
            )
        return state == "connected"

    def note(self) -> Notes:
        return self.client.server_spellings() if self.client.server() else {}

    def install(self) -> None:
        write = self.client.mend_server if self.client.server() else self.client.add_server
        write(launcher.command(self.user))

    def undo(self, before: Notes, after: Notes) -> None:
        if not ((server := self.client.server()) and server.is_ours):
            return
        if not before:
            self.client.remove_server()
        elif changed := {
            key: before[key]
            for key, now in self.note().items()
            if key in before and before[key] != now == after[key]
        }:
            self.client.respell_server(changed)


class HooksPiece(Piece):
    kind = "hooks"

    def __init__(self, client: Client) -> None:
        self.client, self._layout = client, client.hooks("user")
        super().__init__(client.user, self._layout.path)

    def content(self, command: str) -> str:
        return f"{len(self.client.events)} hooks, which run {self._line(command)}"

    def is_current(self, command: str) -> bool:
        return self._layout.is_current(self._line(command))

    def note(self) -> Notes:
        return {"hooks": self._layout.spellings(), "trust": self.client.trust_notes()}

    def install(self) -> None:
        # The plugin's hooks keep no timeline, and an event that comes twice is recorded once.
        hooks.install(self.user, self.client.name, "user", always=True, force=True)

    def undo(self, before: Notes, after: Notes) -> None:
        # The trust goes first, while the hooks still show which of it is theirs.
        now = self._layout.spellings()
        events = [
            event
            for event, lines in now.items()
            if lines != before["hooks"].get(event)
            and (event not in before["hooks"] or lines == after["hooks"].get(event))
        ]
        self.client.restore_trust(before["trust"], self._layout.positions(events))
        self._layout.restore({event: before["hooks"].get(event, []) for event in events})

    def _line(self, command: str) -> str:
        return hooks.line(command, self.client.name, always=True)


def _whole(path: Path) -> Notes | None:
    """A link, or a file of Gapreel's own."""
    if path.is_symlink():
        return {"link": str(path.readlink())}
    with suppress(FileNotFoundError):
        mode = stat.S_IMODE(path.stat().st_mode)
        return {"text": path.read_bytes().decode("utf-8", "surrogateescape"), "mode": mode}
    return None


def _put_back(path: Path, whole: Notes | None) -> None:
    if _whole(path) == whole:
        return
    if whole and "text" in whole:
        files.write(path, whole["text"])
        path.chmod(whole["mode"])
        return
    path.unlink(missing_ok=True)
    if whole:
        path.symlink_to(whole["link"])

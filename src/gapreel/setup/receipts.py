"""What an installer found at a path, kept so that uninstalling can leave the same behind.

The file alone cannot tell whether it, its folders or an empty table in it were there before.
Receipts are not in the data folder, which may be another one by the time of the uninstall.
None holds any of the user's settings.
"""

from __future__ import annotations

import hashlib
import json
import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path

from gapreel.setup import files
from gapreel.setup.user import User
from gapreel_sdk.errors import GapreelError

_VERSION = 1


@dataclass
class Found:
    path: str
    version: int = _VERSION
    was_missing: bool = False
    made_folders: list[str] = field(default_factory=list)
    """Those around the file or the receipt that any of the installers had to make."""
    empties: dict[str, str] = field(default_factory=dict)
    """How each empty object or list that was filled had been spelt, by its place in the file."""
    link: str | None = None
    text: str | None = None
    mode: int = 0o666
    """These three describe an earlier file of Gapreel's own, which was replaced whole."""


class Receipt:
    """Without a writable HOME none is kept, and uninstalling may leave something empty behind."""

    def __init__(self, user: User, path: Path, *, follow: bool = True) -> None:
        self.path = path.resolve() if follow else path.parent.resolve() / path.name
        self._user = user
        folder, name = _folder(user), hashlib.sha256(os.fsencode(self.path)).hexdigest()[:32]
        self._file = folder and folder / f"{name}.json"
        stored = self._file and _load(self._file)
        self.is_kept = bool(stored)
        self.found = stored or Found(str(self.path))

    def start_afresh(self) -> None:
        """For a file that holds nothing of Gapreel's, whatever an old receipt says of it."""
        self.found, self.is_kept = Found(str(self.path)), False

    @contextmanager
    def installing(self) -> Iterator[None]:
        """Write the file within this. If that fails, what was made for it is removed."""
        if not os.path.lexists(self.path):
            self.found.was_missing = True
        around = {*self.path.parents, *(self._file.parents if self._file else ())}
        # Installers share folders, and whichever is uninstalled last has to remove them.
        made = {name for other in kept(self._user) for name in other.made_folders}
        self.found.made_folders = sorted(
            str(folder) for folder in around if str(folder) in made or not os.path.lexists(folder)
        )
        if self._file:
            with suppress(OSError):
                files.replace(self._file, json.dumps(asdict(self.found)), mode=0o600)
        try:
            yield
        except BaseException:
            if not self.is_kept:
                self.close()
            raise
        self.is_kept = True

    def note_replaced(self) -> None:
        """Remember the file or link that is about to be replaced whole, unless we put it there."""
        if self.is_kept:
            return
        if self.path.is_symlink():
            self.found.link = str(self.path.readlink())
        elif self.path.is_file():
            self.found.text = self.path.read_bytes().decode("utf-8", "surrogateescape")
            self.found.mode = stat.S_IMODE(self.path.stat().st_mode)

    def put_back(self) -> None:
        """Undo the writing of a whole file."""
        found = self.found
        if found.text is not None:
            files.write(self.path, found.text)
            self.path.chmod(found.mode)
        else:
            self.path.unlink(missing_ok=True)
            if found.link and (self.path.parent / found.link).exists():
                self.path.symlink_to(found.link)
        self.close()

    def leave(self, text: str, *, is_empty: bool, encoding: str = "utf-8") -> None:
        """Write what remains of a file from which Gapreel's part has been taken."""
        if is_empty and self.found.was_missing:
            self.path.unlink(missing_ok=True)
        else:
            files.write(self.path, text, encoding=encoding)
        self.close()

    @property
    def text(self) -> str | None:
        """The receipt itself, as it is stored."""
        return files.read(self._file) if self._file and self.is_kept else None

    def put_back_text(self, text: str | None) -> None:
        """Make it an earlier receipt again, or close it if there was none."""
        self.close()
        if text and self._file:
            files.replace(self._file, text, mode=0o600)

    def close(self) -> None:
        """Drop the receipt, and each folder that was made and is empty again."""
        if self._file:
            with suppress(OSError):
                self._file.unlink()
        for folder in sorted(self.found.made_folders, key=len, reverse=True):
            with suppress(OSError):
                Path(folder).rmdir()


def kept(user: User) -> list[Found]:
    folder = _folder(user)
    return list(filter(None, map(_load, folder.glob("*.json")))) if folder else []


def state_folder(user: User) -> Path:
    return user.folder("XDG_STATE_HOME", ".local/state") / "gapreel"


def _folder(user: User) -> Path | None:
    try:
        return (state_folder(user) / "receipts").resolve()
    except GapreelError:
        return None


def _load(file: Path) -> Found | None:
    with suppress(OSError, ValueError, TypeError):
        if (found := Found(**json.loads(file.read_bytes()))).version == _VERSION:
            return found
    return None

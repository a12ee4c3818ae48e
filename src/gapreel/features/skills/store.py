"""The skills in `~/.agents/skills`: reading them, and installing one through the gate."""

from __future__ import annotations

import hashlib
import os
import threading
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from gapreel.features.skills import gate
from gapreel.features.skills.document import (
    ASSET,
    SKILL_FILE,
    Provenance,
    check_name,
    read_document,
)
from gapreel.setup import files as disk
from gapreel.setup import skill as own
from gapreel.setup.user import User
from gapreel_sdk.errors import GapreelError

Change = Literal["new", "same", "replaces"]

_INSTALLING = threading.Lock()


@dataclass(frozen=True)
class Installed:
    name: str
    """Its folder's."""
    folder: Path
    text: str = ""
    description: str = ""
    provenance: Provenance | None = None
    """None if it was not made from a recording."""
    edited: bool = False
    """Whether SKILL.md differs from what Gapreel wrote there."""
    flaw: str | None = None
    """Why it cannot be read."""

    @property
    def revision(self) -> str:
        """The same for a text that was only saved with other line ends."""
        lines = "\n".join(self.text.removeprefix("\ufeff").strip().splitlines())
        return hashlib.sha256(lines.encode(errors="replace")).hexdigest()[:16]


def installed(user: User) -> list[Installed]:
    """Every skill there, whoever made it, by name. Blocks."""
    return [_read(folder) for folder in own.stored(user)]


def find(user: User, name: str) -> Installed:
    """Blocks."""
    for folder in own.stored(user):
        if folder.name == name:
            return _read(folder)
    raise GapreelError(
        "not_found", f"There is no skill {name[:80]!r}.", "See `gapreel skill list`."
    )


def examine(user: User, files: Mapping[str, str], *, overwrite: bool) -> tuple[Path, Change]:
    """Where these files would go and what that would change. Raises if they may not. Blocks."""
    name = check_name(read_document(files[SKILL_FILE]).name)
    gate.refuse(gate.findings(files, user))
    folder = own.store(user) / name
    if name != own.NAME and (not os.path.lexists(folder) or _is_empty(folder)):
        return folder, "new"
    if name == own.NAME or folder.is_symlink() or not (folder / own.STAMP).is_file():
        message = f"The name {name} is taken by a skill that was not made from a recording."
        raise GapreelError("invalid_request", message, "Choose another name.")
    if all(disk.read(folder / path) == text for path, text in files.items()):
        return folder, "same"
    if not overwrite:
        edited = ", and has been edited" if _read(folder).edited else ""
        step = "Choose another name, or replace it with --force (`overwrite`)."
        message, details = f"{folder} exists already{edited}.", {"existing_path": str(folder)}
        raise GapreelError("invalid_request", message, step, details=details)
    return folder, "replaces"


def install(
    user: User, files: Mapping[str, str], *, overwrite: bool = False
) -> tuple[Path, Change]:
    """`files` are by relative path. A handler calls `InstalledSkills.install`, which asks the
    user first. Blocks."""
    with _INSTALLING:
        folder, change = examine(user, files, overwrite=overwrite)
        if change != "same":
            # Clients see a skill once it has its SKILL.md, so that comes last.
            contents = {own.STAMP: own.stamp(files[SKILL_FILE]), **files}
            for path in sorted(contents, key=SKILL_FILE.__eq__):
                disk.replace(folder / path, contents[path])
            for earlier in folder.glob("assets/*"):
                path = earlier.relative_to(folder).as_posix()
                if ASSET.fullmatch(path) and path not in files:
                    earlier.unlink()
        return folder, change


def rewrite(skill: Installed, change: Callable[[str], str]) -> tuple[list[Path], bool]:
    """Change the text of its files. Gives those that changed, and whether all could. Blocks."""
    changed, is_whole = [], True
    with _INSTALLING:
        for path in sorted(skill.folder.rglob("*")):
            try:
                if path.name == own.STAMP or not path.is_file():
                    continue
                if (new := change(text := disk.read(path))) != text:
                    disk.write(path, new)
                    changed.append(path)
                    if path == skill.folder / SKILL_FILE and not skill.edited:
                        disk.replace(skill.folder / own.STAMP, own.stamp(new))
            except (GapreelError, OSError):
                is_whole = False
    return changed, is_whole


def _is_empty(folder: Path) -> bool:
    return folder.is_dir() and not folder.is_symlink() and not any(folder.iterdir())


def _read(folder: Path) -> Installed:
    name, shown = _legible(folder.name), Path(_legible(str(folder)))
    try:
        text, stamp = disk.read(folder / SKILL_FILE), disk.read(folder / own.STAMP)
        document = read_document(text, strict=False)
    except (GapreelError, OSError) as error:
        return Installed(name, shown, flaw=_legible(GapreelError.from_exception(error).message))
    edited = bool(stamp) and own.is_edited(text, stamp)
    if made := document.provenance:
        recordings = tuple(map(_legible, made.recordings))
        made = replace(made, origin=_legible(made.origin), recordings=recordings)
    return Installed(name, shown, text, _legible(document.description), made, edited)


def _legible(text: str) -> str:
    """A folder's name or a YAML escape may be no Unicode, which must not spoil a whole answer."""
    return text.encode(errors="replace").decode()

"""Gapreel's own skill, copied to where agents look for skills."""

from __future__ import annotations

import hashlib
import os
from contextlib import nullcontext, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from gapreel.setup import clients, files
from gapreel.setup.receipts import Receipt
from gapreel.setup.user import User
from gapreel_sdk.errors import GapreelError
from gapreel_sdk.version import __version__

NAME = "gapreel"
# Two lines: the release that wrote the copy, and the digest that shows whether it was edited.
STAMP = ".gapreel-skill-version"

State = Literal["current", "stale", "missing", "foreign"]


@dataclass(frozen=True)
class Copy:
    client: str
    path: str
    state: State
    detail: str | None = None
    changed: bool = False


@dataclass(frozen=True)
class Skill:
    version: str
    copies: list[Copy]


def store(user: User) -> Path:
    """Where the skills that belong to no one client live."""
    return user.home / ".agents" / "skills"


def stored(user: User) -> list[Path]:
    """The folders of the skills there."""
    with suppress(FileNotFoundError, NotADirectoryError):
        folders = (each for each in store(user).iterdir() if not each.name.startswith("."))
        return sorted(folder for folder in folders if os.path.lexists(folder / "SKILL.md"))
    return []


def status(user: User) -> Skill:
    text = _shipped()
    return Skill(__version__, [_examine(name, folder, text) for name, folder in _folders(user)])


def install(user: User) -> Skill:
    """Write the missing and stale copies. A foreign one is reported and left."""
    text, copies = _shipped(), []
    for name, folder in _folders(user):
        copy = _examine(name, folder, text)
        copies.append(_write(user, copy, text) if copy.state in ("missing", "stale") else copy)
    return Skill(__version__, copies)


def examine(folder: Path) -> Copy:
    return _examine("", folder, _shipped())


def install_at(user: User, folder: Path) -> None:
    if (copy := examine(folder)).state in ("missing", "stale"):
        _write(user, copy, _shipped())


def uninstall(user: User) -> Skill:
    """Remove the unedited copies. Files that the user has put beside one stay."""
    text, copies = _shipped(), []
    for name, folder in _folders(user):
        copy = _examine(name, folder, text)
        if copy.state in ("current", "stale") or (
            copy.state == "missing" and (folder / STAMP).exists()
        ):
            receipts = [Receipt(user, folder / each) for each in ("SKILL.md", STAMP)]
            for receipt in receipts:
                receipt.put_back()
            if not any(receipt.is_kept for receipt in receipts):
                with suppress(OSError):
                    folder.rmdir()
            copy = Copy(name, str(folder), "missing", changed=True)
        copies.append(copy)
    return Skill(__version__, copies)


def refresh(user: User) -> list[Copy]:
    """Renew the stale copies, and return them. For the daemon's start, so it never raises."""
    renewed = []
    with suppress(GapreelError, OSError):
        text = _shipped()
        for name, folder in _folders(user):
            with suppress(GapreelError, OSError):
                if (copy := _examine(name, folder, text)).state == "stale":
                    renewed.append(_write(user, copy, text))
    return renewed


def _folders(user: User) -> list[tuple[str, Path]]:
    own = (kind for kind in clients.CLIENTS.values() if not kind.harness.warns_of_twin_skills)
    homes = {kind.harness.name: kind(user).folder / "skills" for kind in own}
    return [(name, home / NAME) for name, home in {**homes, "agents": store(user)}.items()]


def _examine(client: str, folder: Path, shipped: str) -> Copy:
    copy = Copy(client, str(folder), "foreign")
    if os.path.lexists(folder) and not folder.is_dir():
        return replace(copy, detail="It is not a folder.")
    try:
        text, stamped = files.read(folder / "SKILL.md"), files.read(folder / STAMP)
    except GapreelError as error:
        return replace(copy, detail=error.message)
    if not text and (stamped or not folder.exists() or not any(folder.iterdir())):
        return replace(copy, state="missing")
    if not stamped.strip():
        return replace(copy, detail="Gapreel did not put it there.")
    if text != shipped and is_edited(text, stamped):
        return replace(copy, detail="It has been edited.")
    if (text, stamped) != (shipped, stamp(shipped)):
        return replace(copy, state="stale", detail=f"It is from {stamped.split()[0][:40]}.")
    return replace(copy, state="current")


def _write(user: User, copy: Copy, text: str) -> Copy:
    # In the order that leaves a copy which is still known as ours if only the first is written.
    contents = [(STAMP, stamp(text)), ("SKILL.md", text)]
    for name, content in contents if copy.state == "missing" else reversed(contents):
        receipt = Receipt(user, Path(copy.path, name))
        with receipt.installing() if copy.state == "missing" else nullcontext():
            files.write(receipt.path, content)
    return Copy(copy.client, copy.path, "current", changed=True)


def stamp(text: str) -> str:
    return f"{__version__}\n{_digest(text)}\n"


def is_edited(text: str, stamped: str) -> bool:
    return _digest(text) not in stamped.split()[1:]


def _digest(text: str) -> str:
    return f"sha256:{hashlib.sha256(text.encode()).hexdigest()}"


def _shipped() -> str:
    """A wheel has it beside this module; a checkout has it at the top."""
    here = Path(__file__).parent
    for folder in (here / "shipped", here.parents[2] / "skill" / "gapreel"):
        if text := files.read(folder / "SKILL.md"):
            return text
    raise GapreelError(
        "not_installed", "This copy of Gapreel lacks its skill.", "Install Gapreel again."
    )

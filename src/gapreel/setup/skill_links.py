"""Linking the skills in `~/.agents/skills` to where each harness looks for its own."""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from gapreel.harnesses.base.harness import every_harness
from gapreel.setup import clients, skill
from gapreel.setup.receipts import Receipt
from gapreel.setup.user import User
from gapreel_sdk.errors import GapreelError

State = Literal["linked", "copy", "missing", "foreign", "failed", "removed"]


@dataclass(frozen=True)
class SkillsFolder:
    name: str
    label: str
    folder: Path
    """Of its skills."""
    installed: bool
    reads_shared_skills: bool


@dataclass(frozen=True)
class Link:
    client: str
    skill: str
    path: str
    state: State
    detail: str | None = None
    changed: bool = False


def harnesses(user: User) -> list[SkillsFolder]:
    """One is installed if its program is, or if its folder holds more than skills."""
    found = []
    for each in (each for each in every_harness().values() if each.folder):
        folder = user.folder_of(each)
        kind = clients.CLIENTS.get(each.name)
        has_program = kind(user).binary if kind else any(map(user.program, each.programs))
        # `skill install` makes the folder whether or not the harness is there.
        installed = bool(has_program) or any(path.name != "skills" for path in folder.glob("*"))
        shares = each.reads_shared_skills
        skills = skill.store(user) if each.warns_of_twin_skills else folder / "skills"
        found.append(SkillsFolder(each.name, each.label, skills, installed, shares))
    return found


def unseen(user: User, harness: SkillsFolder) -> list[Link]:
    stored = [] if harness.reads_shared_skills else skill.stored(user)
    links = [_examine(harness, each) for each in stored]
    return [link for link in links if link.state in ("missing", "foreign")]


def link(user: User, names: Sequence[str] = ()) -> list[Link]:
    """Make the missing links, and remove those to skills that have gone. All else is left."""
    stored = {folder.name: folder for folder in skill.stored(user)}
    if unknown := [name for name in names if name not in stored]:
        message = f"There is no skill {unknown[0][:80]!r} in {skill.store(user)}."
        raise GapreelError("not_found", message, "See `gapreel skill list`.")
    if not (present := [harness for harness in harnesses(user) if harness.installed]):
        *others, last = (harness.label for harness in harnesses(user))
        message = f"None of {', '.join(others)} and {last} is installed."
        raise GapreelError("not_installed", message, "Install one, or put it on PATH.")
    links = []
    for harness in present:
        links += [_link(user, harness, stored[name]) for name in dict.fromkeys(names or stored)]
        links += [] if names else sweep(user, harness)
    return links


def _examine(harness: SkillsFolder, folder: Path) -> Link:
    path = harness.folder / folder.name
    found = Link(harness.name, folder.name, str(path), "foreign")
    if not os.path.lexists(path):
        return replace(found, state="missing")
    if os.path.realpath(path) == os.path.realpath(folder):
        return replace(found, state="linked")
    if folder.name == skill.NAME and os.path.lexists(path / skill.STAMP):
        return replace(found, state="copy", detail="`skill install` keeps it.")
    kind = "link to another place" if path.is_symlink() else "folder" if path.is_dir() else "file"
    return replace(found, detail=f"A {kind} has that name.")


def _link(user: User, harness: SkillsFolder, folder: Path) -> Link:
    found = _examine(harness, folder)
    if found.state != "missing":
        return found
    try:
        with Receipt(user, Path(found.path), follow=False).installing():
            harness.folder.mkdir(parents=True, exist_ok=True)
            Path(found.path).symlink_to(folder, target_is_directory=True)
    except OSError as error:
        detail = f"{error.strerror}: {error.filename2 or error.filename}"
        return replace(found, state="failed", detail=detail)
    return replace(found, state="linked", changed=True)


def sweep(user: User, harness: SkillsFolder, pattern: str = "*") -> list[Link]:
    """Remove the links to skills that have gone."""
    store, removed = skill.store(user), []
    for path in sorted(each for each in harness.folder.glob("*") if each.match(pattern)):
        source = store / path.name
        if path.is_symlink() and path.readlink() == source and not os.path.lexists(source):
            Receipt(user, path, follow=False).put_back()
            gone = Link(harness.name, path.name, str(path), "removed", "Its skill has gone.", True)
            removed.append(gone)
    return removed

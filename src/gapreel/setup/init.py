"""Connecting every installed agent in one go, and undoing that."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from gapreel.setup import clients, files, launcher, skill
from gapreel.setup.client import Client
from gapreel.setup.init_log import InitLog
from gapreel.setup.pieces import HooksPiece, LauncherPiece, Piece, ServerPiece, SkillPiece
from gapreel.setup.user import User
from gapreel_sdk.errors import GapreelError

State = Literal["pending", "written", "current", "undone", "failed"]


@dataclass
class Change:
    piece: str
    client: str | None
    """None for what all clients share."""
    path: str
    content: str
    state: State = "pending"
    problem: str | None = None
    next: str | None = None

    def fail(self, failure: GapreelError | OSError) -> None:
        error = GapreelError.from_exception(failure)
        self.state, self.problem, self.next = "failed", error.message, error.next


@dataclass
class Plan:
    """Making one writes nothing."""

    user: User
    clients: list[Client]
    steps: list[tuple[Piece, Change]] = field(default_factory=list)

    @property
    def changes(self) -> list[Change]:
        return [change for _, change in self.steps]

    def add(self, piece: Piece, client: Client | None, command: str) -> Change:
        name = client.name if client else None
        change = Change(piece.kind, name, str(piece.path), piece.content(command))
        try:
            if piece.is_current(command):
                change.state = "current"
            elif piece.path.is_file() and piece.kind != LauncherPiece.kind:
                files.refuse_if_read_only(piece.path)
        except (GapreelError, OSError) as error:
            change.fail(error)
        self.steps.append((piece, change))
        return change


def plan(user: User, names: Sequence[str] = ()) -> Plan:
    """For the named clients, or for all that are installed."""
    made = Plan(user, _installed(user, names))
    command = launcher.command(user)
    if sys.platform != "win32":
        place = launcher.own_place(user)
        if made.add(LauncherPiece(user, place), None, command).state != "failed":
            command = str(place)
    # The plugin has the server and the skill.
    bare = [client for client in made.clients if not _has_plugin(client)]
    for client in made.clients:
        if client in bare:
            made.add(ServerPiece(client), client, command)
        made.add(HooksPiece(client), client, command)
        if client in bare and not client.harness.warns_of_twin_skills:
            made.add(SkillPiece(user, client.folder / "skills" / skill.NAME), client, command)
    if bare:
        made.add(SkillPiece(user, skill.store(user) / skill.NAME), None, command)
    return made


def carry_out(made: Plan) -> None:
    """A piece that fails is noted in its change, and the rest go on."""
    log = InitLog(made.user)
    for piece, change in made.steps:
        if change.state == "pending":
            try:
                log.install(piece, change.client)
            except (GapreelError, OSError) as error:
                change.fail(error)
            else:
                change.state = "written"


def undo(user: User, names: Sequence[str] = (), *, dry_run: bool = False) -> list[Change]:
    """For the named clients, or for all. What they share goes with the last of them."""
    for name in names:
        clients.find(user, name)
    log, changes = InitLog(user), dict[str, Change]()
    chosen = log.entries
    if names and any(entry.client not in (None, *names) for entry in chosen):
        chosen = [entry for entry in chosen if entry.client in names]
    # The launcher goes last, since the rest run it.
    newest_first = chosen[::-1]
    for entry in sorted(newest_first, key=lambda entry: entry.kind == LauncherPiece.kind):
        change = changes.setdefault(entry.path, Change(entry.kind, entry.client, entry.path, ""))
        if dry_run or change.state == "failed":
            continue
        if entry.kind == LauncherPiece.kind and any(c.problem for c in changes.values()):
            continue  # What could not be undone may still run it.
        try:
            log.undo(entry)
        except (GapreelError, OSError) as error:
            change.fail(error)
        else:
            change.state = "undone"
    return list(changes.values())


def left_to_the_user(made: Plan) -> Iterator[str]:
    written = [change for change in made.changes if change.state == "written"]
    for client in made.clients:
        own = {change.piece for change in written if change.client == client.name}
        with suppress(GapreelError, OSError):  # Its changes have told of that.
            if client.review and (HooksPiece.kind in own or not any(client.trust_notes().values())):
                yield client.review
            if setting := client.hooks_switched_off():
                yield f"{client.label} records nothing until you remove {setting}."
    touched = {change.client for change in written}
    if labels := [client.label for client in made.clients if client.name in touched]:
        yield f"Restart {', '.join(labels)} if open: an agent reads its settings as it starts."
    for piece, change in made.steps:
        folder = piece.path.parent
        is_there = isinstance(piece, LauncherPiece) and change.state != "failed"
        if is_there and not _is_on_path(made.user, folder):
            yield f"Add {folder} to your PATH, to have `gapreel` in every terminal."
    if labels:
        yield (
            "The first time that an agent calls one of Gapreel's tools, you are asked what it may "
            "do: answer in `gapreel approvals watch` or `gapreel open`. Hooks need no approval."
        )


def _installed(user: User, names: Sequence[str]) -> list[Client]:
    chosen = [clients.find(user, name) for name in dict.fromkeys(names or clients.CLIENTS)]
    absent = [client for client in chosen if not client.binary]
    if absent and (names or absent == chosen):
        said = " ".join(f"{client.label}: {client.absence}" for client in absent)
        raise GapreelError(
            "not_installed",
            f"{'An agent was not' if names else 'No agent was'} found. {said}",
            "Install one, then run `gapreel init`. `gapreel run -- COMMAND` needs no set-up.",
        )
    return [client for client in chosen if client not in absent]


def _has_plugin(client: Client) -> bool:
    with suppress(GapreelError, OSError):  # The piece in that file tells of it.
        return client.has_plugin()
    return False


def _is_on_path(user: User, folder: Path) -> bool:
    return os.path.realpath(folder) in map(os.path.realpath, user.search_path)

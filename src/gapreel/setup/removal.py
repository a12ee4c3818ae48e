"""Removing the launcher and the skill, on which other installed things may depend."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from gapreel.setup import clients, hooks, launcher, skill, skill_links
from gapreel.setup.client import Client
from gapreel.setup.receipts import Receipt
from gapreel.setup.user import User
from gapreel_sdk.errors import GapreelError


@dataclass(frozen=True)
class RemovedLauncher:
    path: str | None
    changed: bool
    restored: bool
    """Whether what the launcher had replaced is back at its path."""


def remove_launcher(user: User, folder: Path | None = None) -> RemovedLauncher:
    if not (path := launcher.find(user, folder)):
        return RemovedLauncher(None, False, False)
    receipt = Receipt(user, path)
    if not receipt.is_kept:
        receipt = Receipt(user, path, follow=False)
    if not (receipt.found.link or receipt.found.text):
        refuse_if_used(user, path)
    receipt.put_back()
    return RemovedLauncher(str(path), True, path.exists())


def remove_skill(user: User) -> skill.Skill:
    """With the links that `skill link` made to it."""
    done = skill.uninstall(user)
    sweep_skill_links(user)
    return done


def sweep_skill_links(user: User) -> None:
    for harness in skill_links.harnesses(user):
        skill_links.sweep(user, harness, skill.NAME)


def refuse_if_used(user: User, path: Path) -> None:
    if used := verb_that_frees(user, path):
        label, verb = used
        message = f"{label} still runs {path}, and would fail without it."
        raise GapreelError("setup_refused", message, f"Run `{verb}` first.")


def verb_that_frees(user: User, path: Path) -> tuple[str, str] | None:
    """If a client runs the launcher at `path`: its label, and the verb that ends that."""
    for kind in clients.CLIENTS.values():
        if verb := _verb_that_frees(kind(user), path):
            return kind.harness.label, verb
    return None


def _verb_that_frees(client: Client, path: Path) -> str | None:
    with suppress(GapreelError, OSError):  # Settings that cannot be read run nothing.
        if (server := client.server()) and server.command == str(path):
            return f"gapreel connect uninstall --client {client.name}"
    for scope in ("user", "project"):
        with suppress(GapreelError, OSError):
            lines = [line for _, line in hooks.installed(client, scope)]
            if any(launcher.words(line)[0] == str(path) for line in lines):
                return f"gapreel hooks uninstall {client.name}{' --user' * (scope == 'user')}"
    return None

"""Installing and removing Gapreel's hooks, in whichever layout a client keeps them."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

from gapreel.processes.shell_line import program_word, shell_line
from gapreel.setup import clients, launcher
from gapreel.setup.client import Client, Scope
from gapreel.setup.user import User
from gapreel_sdk.errors import GapreelError


@dataclass(frozen=True)
class HooksChange:
    client: str
    scope: Scope
    path: str
    command: str | None
    events: list[str]
    """Those that now have the hook, or from which it was removed."""
    changed: bool
    notices: list[str]


def install(
    user: User, name: str, scope: Scope = "project", *, always: bool = False, force: bool = False
) -> HooksChange:
    client = clients.find(user, name)
    if not force and client.has_plugin():
        raise GapreelError(
            "setup_refused",
            f"Gapreel's plugin is enabled in {client.label}, and has the same hooks.",
            "Keep to the plugin, or add --force to have both.",
        )
    command = line(launcher.command(user), name, always=always)
    layout = client.hooks(scope)
    changed = layout.install(command)
    notices = [client.review] if changed and client.review else []
    return HooksChange(name, scope, str(layout.path), command, [*client.events], changed, notices)


def uninstall(user: User, name: str, scope: Scope = "project") -> HooksChange:
    layout = clients.find(user, name).hooks(scope)
    events, notices = layout.uninstall()
    return HooksChange(name, scope, str(layout.path), None, events, bool(events), notices)


def installed(client: Client, scope: Scope) -> Iterator[tuple[str, str]]:
    """The event and the command of each of our hooks."""
    return client.hooks(scope).installed()


def line(program: str, name: str, *, always: bool) -> str:
    return shell_line([program_word(program), "hook", name, *["--always"] * always])

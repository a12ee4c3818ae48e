"""Whether a client would run Gapreel's hooks in a project, and if not, why."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from gapreel.setup import clients, hooks, launcher
from gapreel.setup.client import Client, Hook, Scope
from gapreel.setup.user import User
from gapreel_sdk.errors import GapreelError


@dataclass(frozen=True)
class Problem:
    message: str
    next: str


@dataclass(frozen=True)
class HooksReport:
    client: str
    hooks: list[Hook]
    problems: list[Problem]
    """Empty when every hook would run."""
    notices: list[str]


def examine(user: User, name: str, scope: Scope = "project") -> HooksReport:
    """A project also gets the user's hooks, and both get the plugin's."""
    client = clients.find(user, name)
    found = _installed(client, scope)
    install = f"Run `gapreel hooks install {name}{' --user' * (scope == 'user')}`."
    if not found:
        step = f"Run `gapreel init` to record every session. {install[:-1]} for the hooks alone."
        absent = Problem(f"{client.label} has no Gapreel hooks here.", step)
        return HooksReport(name, [], [absent], [])

    problems, notices = [], []
    if setting := client.hooks_switched_off():
        problems.append(Problem(f"All hooks are switched off by {setting}.", "Remove the setting."))
    events = {hook.event for hook in found}
    if lacking := [event for event in client.events if event not in events]:
        problems.append(Problem(f"There is no hook for {', '.join(lacking)}.", install))
    problems += _unrunnable(client, found)
    if len(sources := sorted({hook.source for hook in found})) > 1:
        notices.append(f"Hooks are installed more than once ({', '.join(sources)}); one is enough.")
    if client.review:
        found, lacks_trust, warnings = _with_trust(client, found)
        problems += lacks_trust
        notices += warnings
    return HooksReport(name, found, problems, notices)


def _installed(client: Client, scope: Scope) -> list[Hook]:
    # In the home folder, a client's project file may be the user's file.
    scopes: dict[Path, Scope] = {client.hooks_file(scope): scope, client.hooks_file("user"): "user"}
    found = [
        Hook(event, source, str(path), command)
        for path, source in scopes.items()
        for event, command in hooks.installed(client, source)
    ]
    if client.has_plugin():
        found += [Hook(event, "plugin", None, None) for event in client.events]
    return found


def _unrunnable(client: Client, found: list[Hook]) -> Iterator[Problem]:
    for source, command in dict.fromkeys((hook.source, hook.command) for hook in found):
        if command is None:
            if not launcher.works(launcher.for_plugin(client.user)):
                step = "Run `gapreel launcher install`."
                yield Problem("The plugin has no working launcher.", step)
            continue
        program, *words = launcher.words(command)
        if not launcher.works(client.user.program(program)):
            flags = " --user" * (source == "user") + " --always" * ("--always" in words)
            step = f"Run `gapreel hooks install {client.name}{flags}`."
            yield Problem(f"The hooks run {program}, which no longer works.", step)


def _with_trust(client: Client, found: list[Hook]) -> tuple[list[Hook], list[Problem], list[str]]:
    try:
        if not client.binary:
            raise GapreelError("not_installed", client.absence, f"Install {client.label}.")
        judged, warnings = client.with_trust(found)
    except (GapreelError, OSError) as error:
        cause = GapreelError.from_exception(error)
        unknown = Problem(f"The hooks' trust is unknown. {cause.message}", cause.next)
        return [replace(hook, trust="unknown") for hook in found], [unknown], []
    lacking = [hook for hook in judged if hook.trust != "trusted"]
    reasons = "; ".join(dict.fromkeys(hook.detail or "" for hook in lacking))
    message = f"{len(lacking)} of {len(judged)} hooks lack trust: {reasons}."
    return judged, [Problem(message, client.review or "")] if lacking else [], warnings

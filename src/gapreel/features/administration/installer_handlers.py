"""The installers, for the window. They work on the user's own settings, never a project's."""

from __future__ import annotations

import asyncio
import threading
from collections.abc import Callable
from functools import partial

from gapreel.features import services as s
from gapreel.features.handlers import handles
from gapreel.processes.shell_line import program_word
from gapreel.setup import connect, hooks, hooks_doctor, launcher, removal, skill, skill_links
from gapreel.setup.clients import CLIENTS
from gapreel_sdk import arguments as a
from gapreel_sdk import operations as o
from gapreel_sdk import results as r
from gapreel_sdk.errors import GapreelError

_Finding = tuple[str, str | None]
_EDITING = threading.Lock()


@handles(o.SETUP_STATUS)
async def status(_: a.Nothing, user: s.User) -> r.SetupParts:
    # The launcher is first, since a client that was connected before it is then out of date.
    looks: list[tuple[str, str | None, Callable[[], _Finding]]] = [
        ("launcher", None, partial(_launcher, user))
    ]
    for client in CLIENTS:
        looks.append(("connect", client, partial(_connection, user, client)))
        looks.append(("hooks", client, partial(_hooks, user, client)))
    looks.append(("skill", None, partial(_skill, user)))
    parts = await asyncio.gather(*(asyncio.to_thread(_part, *look) for look in looks))
    return r.SetupParts(items=parts)


@handles(o.SETUP_CHANGE)
async def change(asked: a.SetupChange, user: s.User) -> r.Result:
    await asyncio.to_thread(_change, user, asked)
    return r.Result()


def _change(user: s.User, asked: a.SetupChange) -> None:
    with _EDITING:
        match asked.part, asked.client, asked.remove:
            case "connect", str(client), remove:
                [done] = (connect.uninstall if remove else connect.install)(user, client).clients
                if done.state not in (("missing",) if remove else ("connected", "plugin")):
                    message = f"{done.label}: {done.detail or done.state}"
                    raise GapreelError("setup_refused", message, "Mend that, and try again.")
            case "hooks", str(client), True:
                hooks.uninstall(user, client, "user")
            case "hooks", str(client), False:
                present = hooks.installed(CLIENTS[client](user), "user")
                always = any("--always" in launcher.words(command) for _, command in present)
                hooks.install(user, client, "user", always=always)
            case "skill", None, False:
                skill.install(user)
            case "skill", None, True:
                removal.remove_skill(user)
            case "launcher", None, True:
                removal.remove_launcher(user, user.home / ".local" / "bin")
            case "launcher", None, False:
                # One click should not change anything for the machine's other users.
                launcher.install(user, user.home / ".local" / "bin")
            case "link", None, False if asked.skill:
                _link(user, asked.skill)
            case _:
                raise GapreelError(
                    "invalid_request",
                    "connect and hooks take a client, link takes a skill, and the rest neither.",
                    "Correct the arguments.",
                )


def _link(user: s.User, name: str) -> None:
    links = skill_links.link(user, [name])
    if left := [each for each in links if each.state in ("foreign", "failed")]:
        message = " ".join(f"It is not linked as {each.path}. {each.detail}" for each in left)
        raise GapreelError("setup_refused", message, "Mend that, and run `gapreel skill link`.")


def _part(part: str, client: str | None, look: Callable[[], _Finding]) -> r.SetupPart:
    try:
        state, detail = look()
    except (GapreelError, OSError) as failure:
        error = GapreelError.from_exception(failure)
        state, detail = "failed", f"{error.message} {error.next}"
    label = CLIENTS[client].harness.label if client else None
    return r.SetupPart(part=part, client=client, label=label, state=state, detail=detail)


def _connection(user: s.User, client: str) -> _Finding:
    [found] = connect.status(user, client).clients
    caution = CLIENTS[client].caution if found.state in ("connected", "stale") else None
    return found.state, " ".join(filter(None, (found.detail, caution))) or None


def _hooks(user: s.User, client: str) -> _Finding:
    report = hooks_doctor.examine(user, client, "user")
    if not report.hooks:
        return "missing" if CLIENTS[client](user).binary else "not_installed", None
    detail = " ".join(f"{each.message} {each.next}" for each in report.problems) or None
    wanted = program_word(launcher.command(user))
    present = hooks.installed(CLIENTS[client](user), "user")
    if others := {launcher.words(command)[0] for _, command in present} - {wanted}:
        return "stale", detail or f"They run {min(others)}, not {wanted}."
    untrusted = any(hook.trust not in (None, "trusted") for hook in report.hooks)
    if untrusted and len(report.problems) == 1:
        return "untrusted", detail
    if all(hook.source == "plugin" for hook in report.hooks):
        return "plugin", detail
    return "stale" if report.problems else "current", detail


def _skill(user: s.User) -> _Finding:
    copies = skill.status(user).copies
    states = {copy.state for copy in copies}
    left = ", ".join(copy.path for copy in copies if copy.state == "foreign")
    state = next(each for each in ("stale", "missing", "foreign", "current") if each in states)
    return state, f"Left as it is, being edited or not Gapreel's: {left}." if left else None


def _launcher(user: s.User) -> _Finding:
    if not (path := launcher.for_plugin(user)):
        return "missing", None
    return "current" if launcher.works(path) else "stale", str(path)

"""`gapreel doctor`: what works on this machine, and how to mend the rest. It starts no daemon."""

from __future__ import annotations

import json
import os
import shutil
import subprocess
import sys
from contextlib import suppress
from typing import TYPE_CHECKING, Annotated, Literal, NamedTuple

from gapreel.cli.config import strays
from gapreel.cli.door import Door, confirm, printable, to_stderr, verb
from gapreel.cli.options import Option
from gapreel.cli.setup import own_user
from gapreel.cli.styles import styled
from gapreel_sdk.errors import GapreelError
from gapreel_sdk.sandbox import refuse_if_sandboxed
from gapreel_sdk.settings import MIN_FREE_GB, PORT, SETTINGS, least_free_bytes
from gapreel_sdk.version import __version__
from gapreel_sdk.wire import HOST

if TYPE_CHECKING:
    from gapreel.setup.skill_links import SkillsFolder
    from gapreel.setup.user import User


_SIGNS = {"ok": ("✓", "green"), "unavailable": ("!", "yellow"), "broken": ("✗", "red")}


class Finding(NamedTuple):
    name: str
    state: Literal["ok", "unavailable", "broken"]
    """`unavailable` leaves Gapreel of use; `broken` does not."""
    detail: str
    next: str | None = None


@verb("doctor")
def doctor(
    door: Door,
    record: Annotated[
        bool, Option("--record", help="Film a test card through each source, and report.")
    ] = False,
    yes: Annotated[
        bool, Option("--yes", "-y", help="With --record, film the screen without asking.")
    ] = False,
) -> None:
    """Check this machine. Exits with 1 if Gapreel cannot record here, or films wrongly."""
    # In a sandbox, every check would blame something else.
    refuse_if_sandboxed()
    findings = _trial(door, yes) if record else _survey(door)
    healthy = all(finding.state != "broken" for finding in findings)
    data = {"healthy": healthy, "checks": [finding._asdict() for finding in findings]}
    door.answer(data, lambda _: _show(findings))
    raise SystemExit(0 if healthy else 1)


def _trial(door: Door, may_film_screen: bool) -> list[Finding]:
    import signal
    import tempfile

    from gapreel.cli.bug_report import anonymous, system

    to_stderr(
        "Windows with a test card will open; leave them in view. If your desktop asks what to "
        "share, choose the card or its screen. All that is filmed is deleted at once.\n"
    )
    if not (may_film_screen or door.as_json) and sys.stdin and sys.stdin.isatty():
        may_film_screen = confirm("Film your whole screen too, for a few seconds?", sys.stderr)
    # The folder is ours, so it goes even if the process that films crashes or we are told to end.
    for name in ("SIGTERM", "SIGHUP"):
        if number := getattr(signal, name, None):
            signal.signal(number, signal.default_int_handler)
    with tempfile.TemporaryDirectory(prefix="gapreel-", ignore_cleanup_errors=True) as scratch:
        found = _findings_of("gapreel.daemon.trial", scratch, *["--screen"] * may_film_screen)
    return [
        Finding("system", "ok", system()),
        *(f._replace(detail=anonymous(f.detail), next=f.next and anonymous(f.next)) for f in found),
    ]


def _survey(door: Door) -> list[Finding]:
    checks = {"data folder": _data_folder, "settings": _settings, "daemon": _daemon}
    findings = []
    for name, check in checks.items():
        try:
            findings.append(check(door))
        except (GapreelError, OSError) as failure:
            error = GapreelError.from_exception(failure)
            findings.append(Finding(name, "broken", error.message, error.next))
    findings += _findings_of("gapreel.daemon.checkup")
    findings.append(_agents())
    findings += _harnesses()
    return findings


def _show(findings: list[Finding]) -> None:
    for finding in findings:
        sign = styled(*_SIGNS[finding.state])
        print(f"{sign} {finding.name:<12} {printable(finding.detail)}")
        if finding.next:
            print(f"  {'':<12} {printable(finding.next)}")


def _data_folder(door: Door) -> Finding:
    name, path = "data folder", door.home.path
    nearest = next(folder for folder in (path, *path.parents) if folder.exists())
    if not (nearest.is_dir() and os.access(nearest, os.W_OK | os.X_OK)):
        mend = "Correct its permissions, or set GAPREEL_HOME to another place."
        return Finding(name, "broken", f"{nearest} is not a folder that you can write to.", mend)
    disk, chosen_gb = shutil.disk_usage(nearest), None
    # The next check tells of settings that cannot be read.
    with suppress(GapreelError, OSError):
        chosen_gb = MIN_FREE_GB.read(door.home)
    detail = f"{path}, {disk.free / 1e9:.1f} GB free"
    if disk.free < least_free_bytes(chosen_gb, disk.total):
        mend = f"Nothing is filmed until you free some space or lower {MIN_FREE_GB.name}."
        return Finding(name, "unavailable", detail, mend)
    return Finding(name, "ok", detail)


def _settings(door: Door) -> Finding:
    for setting in SETTINGS.values():
        setting.read(door.home)
    if unknown := strays(door):
        return Finding("settings", "unavailable", " ".join(unknown), "See `gapreel config list`.")
    stored = door.home.settings.exists()
    return Finding("settings", "ok", str(door.home.settings) if stored else "the defaults")


def _daemon(door: Door) -> Finding:
    import socket

    from gapreel_sdk.launch import daemon_lives

    restart = "Run `gapreel daemon stop`; the next recording starts a new one."
    if not daemon_lives(door.home):
        if port := PORT.read(door.home):
            try:
                socket.create_server((HOST, port)).close()
            except OSError:
                mend = "Free it, or choose another with GAPREEL_PORT."
                return Finding("daemon", "broken", f"Port {port} cannot be had.", mend)
        return Finding("daemon", "ok", "not running; `gapreel daemon start` starts it")
    if not door.wire.answers():
        return Finding("daemon", "broken", "It is running but does not answer.", restart)
    status = door.call("gapreel_status")
    detail = " ".join(
        [f"version {status['version']} on port {status['port']}.", *status["notices"]]
    )
    if status["version"] != __version__:
        return Finding("daemon", "unavailable", f"{detail} This client is {__version__}.", restart)
    return Finding("daemon", "ok", detail)


def _findings_of(module: str, *arguments: str) -> list[Finding]:
    command = [sys.executable, "-P", "-m", module, *arguments]
    done = subprocess.run(command, capture_output=True, encoding="utf-8", errors="replace")
    findings = [Finding(**json.loads(line)) for line in done.stdout.splitlines()]
    if done.returncode:
        last = done.stderr.strip().rpartition("\n")[2]
        detail = f"The check ended with code {done.returncode}. {last}"
        mend = "Install Gapreel again, in a fresh virtual environment."
        findings.append(Finding("capture", "broken", detail, mend))
    return findings


def _agents() -> Finding:
    from gapreel.setup.init import plan

    try:
        made = plan(own_user())
    except (GapreelError, OSError) as failure:
        error = GapreelError.from_exception(failure)
        return Finding("agents", "unavailable", error.message, error.next)
    told, steps = [], []
    for client in made.clients:
        lacking = [c for c in made.changes if c.client == client.name and c.state != "current"]
        pieces = f" (to write: {', '.join(change.piece for change in lacking)})"
        told.append(f"{client.label} is {f'not connected{pieces}' if lacking else 'connected'}.")
        steps += [f"{change.problem} {change.next}" for change in lacking if change.problem]
    if any(change.state == "pending" for change in made.changes):
        steps.append("Run `gapreel init`.")
    mend = " ".join(dict.fromkeys(steps)) or None
    return Finding("agents", "unavailable" if mend else "ok", " ".join(told), mend)


def _harnesses() -> list[Finding]:
    from gapreel.setup import skill_links

    try:
        user = own_user()
        harnesses = skill_links.harnesses(user)
    except (GapreelError, OSError) as failure:
        error = GapreelError.from_exception(failure)
        return [Finding("harnesses", "unavailable", error.message, error.next)]
    return [_harness(user, harness) for harness in harnesses]


def _harness(user: User, harness: SkillsFolder) -> Finding:
    if not harness.installed:
        return Finding(harness.name, "ok", "not installed")
    told, steps = [], []
    for look in (_hooks, _server, _skills):
        try:
            detail, mends = look(user, harness)
        except (GapreelError, OSError) as failure:
            error = GapreelError.from_exception(failure)
            detail, mends = error.message, [error.next]
        told.append(detail)
        steps += mends
    mend = " ".join(dict.fromkeys(steps)) or None
    detail = " ".join(filter(None, told))
    return Finding(harness.name, "unavailable" if mend else "ok", detail, mend)


def _hooks(user: User, harness: SkillsFolder) -> tuple[str, list[str]]:
    from gapreel.setup import clients, hooks_doctor

    if harness.name not in clients.CLIENTS:
        return f"Gapreel has no hooks for {harness.label}.", []
    report = hooks_doctor.examine(user, harness.name)
    sources = ", ".join(sorted({hook.source for hook in report.hooks}))
    told = " ".join(problem.message for problem in report.problems)
    return told or f"Hooks work ({sources}).", [problem.next for problem in report.problems]


def _server(user: User, harness: SkillsFolder) -> tuple[str, list[str]]:
    from gapreel.setup import clients

    if harness.name not in clients.CLIENTS:
        return "", []
    client = clients.find(user, harness.name)
    if client.has_plugin():
        return client.plugin_lack() or "", []
    if (server := client.server()) and server.is_ours and server.flaw:
        mend = f"Run `gapreel connect install --client {client.name}`."
        return f"Its MCP entry is stale: {server.flaw}", [mend]
    return "", []


def _skills(user: User, harness: SkillsFolder) -> tuple[str, list[str]]:
    from gapreel.setup import skill, skill_links

    if not (unseen := skill_links.unseen(user, harness)):
        count = len(skill.stored(user))
        return f"It sees every skill ({count})." if count else "There are no skills yet.", []
    taken = [f"Move {link.path} away." for link in unseen if link.state == "foreign"]
    names = ", ".join(link.skill for link in unseen)
    return f"It cannot see these skills: {names}.", [*taken, "Run `gapreel skill link`."]

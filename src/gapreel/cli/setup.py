"""`gapreel hook`, and the installers, which need no daemon: `hooks`, `connect` and the rest.

Each verb imports its installer, so that other verbs do not pay for it.
"""

from __future__ import annotations

import os
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from gapreel.cli import show
from gapreel.cli.door import Data, Door, printable, verb
from gapreel.cli.options import Argument, Option
from gapreel.harnesses import names_with
from gapreel_sdk.errors import GapreelError

if TYPE_CHECKING:
    from collections.abc import Callable

    from gapreel.setup.user import User


_CLIENTS = " or ".join(names_with("install")) + "."
ClientArgument = Annotated[str, Argument(help=_CLIENTS)]
ClientOption = Annotated[str | None, Option(metavar="NAME", help=_CLIENTS)]
AllOption = Annotated[bool, Option("--all", help="Every installed client; the default.")]
UserOption = Annotated[bool, Option("--user", help="In your own settings, not this folder's.")]


@verb("hook", takes_extra_words=True)
def hook(
    door: Door,
    client: Annotated[str, Argument(help=" or ".join(names_with("hooks")) + ".")] = "",
    always: Annotated[
        bool, Option("--always", help="Keep a timeline of every session of the agent.")
    ] = False,
) -> None:
    """Record an agent's hook event from stdin. It prints nothing and always exits 0."""
    # This is for help and the reference: `entry` runs a hook without coming here.
    from gapreel.cli.hook import run_hook

    run_hook([client, *["--always"] * always])


@verb("hooks install")
def install_hooks(
    door: Door,
    client: ClientArgument,
    user: UserOption = False,
    force: Annotated[bool, Option("--force", help="Even with the plugin enabled.")] = False,
    always: Annotated[bool, Option("--always", help="Keep a timeline of every session.")] = False,
) -> None:
    """Add the hooks to a client's settings, or bring them up to date."""
    from gapreel.setup.hooks import install

    done = install(own_user(), client, "user" if user else "project", always=always, force=force)
    said = "installed in" if done.changed else "were already in"
    _say(door, asdict(done), f"{len(done.events)} hooks {said} {done.path}", f"{done.command}")


@verb("hooks uninstall")
def uninstall_hooks(door: Door, client: ClientArgument, user: UserOption = False) -> None:
    """Remove Gapreel's hooks, and no others."""
    from gapreel.setup.hooks import uninstall

    done = uninstall(own_user(), client, "user" if user else "project")
    said = f"{len(done.events)} hooks removed from" if done.changed else "No Gapreel hooks in"
    _say(door, asdict(done), f"{said} {done.path}")


@verb("hooks doctor")
def examine_hooks(door: Door, client: ClientArgument, user: UserOption = False) -> None:
    """Check that a client would run the hooks here, and show its trust in each."""
    from gapreel.setup.hooks_doctor import examine

    report = examine(own_user(), client, "user" if user else "project")
    rows = [(h.event, h.source, h.trust or "-", h.detail or h.command or "") for h in report.hooks]
    failure = None
    if report.problems:
        failure = GapreelError(
            "setup_refused" if report.hooks else "not_installed",
            " ".join(problem.message for problem in report.problems),
            " ".join(dict.fromkeys(problem.next for problem in report.problems)),
        )

    def table(_: Data) -> None:
        if rows:
            show.rows(("event", "from", "trust", "detail"), rows)

    conclude(door, asdict(report), table, failure)


@verb("connect status")
def show_connections(door: Door, client: ClientOption = None, every: AllOption = False) -> None:
    """Show whether each client has the MCP server."""
    from gapreel.setup.connect import status

    door.answer(asdict(status(own_user(), _chosen(client, every))), _connections)


@verb("connect install")
def add_connections(door: Door, client: ClientOption = None, every: AllOption = False) -> None:
    """Add the MCP server to the clients' user settings, or bring it up to date."""
    from gapreel.setup.connect import install

    data = asdict(install(own_user(), _chosen(client, every)))
    conclude(door, data, _connections, _unconnected(data, "failed", "foreign"))


@verb("connect uninstall")
def remove_connections(door: Door, client: ClientOption = None, every: AllOption = False) -> None:
    """Remove the MCP server from the clients."""
    from gapreel.setup.connect import uninstall

    data = asdict(uninstall(own_user(), _chosen(client, every)))
    conclude(door, data, _connections, _unconnected(data, "failed"))


@verb("launcher install")
def install_launcher(
    door: Door,
    folder: Annotated[
        Path | None,
        Option("--dir", help="Default: /usr/local/bin if writable, else ~/.local/bin."),
    ] = None,
) -> None:
    """Write the script that the plugin, the hooks and the MCP entry run."""
    from gapreel.setup.launcher import install

    done = install(own_user(), folder)
    said = f"{done.path} {'now' if done.changed else 'already'} runs {done.target}"
    _say(door, asdict(done), said)


@verb("launcher uninstall")
def uninstall_launcher(
    door: Door,
    folder: Annotated[
        Path | None, Option("--dir", help="Default: ~/.local/bin, else /usr/local/bin.")
    ] = None,
) -> None:
    """Remove the launcher, and put back what it replaced."""
    from gapreel.setup.removal import remove_launcher

    done = remove_launcher(own_user(), folder)
    said = f"{done.path} {'is what it was before' if done.restored else 'was removed'}"
    _say(door, asdict(done), said if done.changed else "There is no launcher.")


@verb("skill install")
def install_skill(door: Door) -> None:
    """Copy Gapreel's skill to where agents look for skills."""
    from gapreel.setup.skill import install

    done, failure = install(own_user()), None
    if left := [copy.path for copy in done.copies if copy.state == "foreign"]:
        failure = GapreelError(
            "setup_refused",
            f"Left as it is, being edited or not Gapreel's: {', '.join(left)}.",
            "To have Gapreel's own copy there, move that one away and run this again.",
        )
    conclude(door, asdict(done), _copies, failure)


@verb("skill uninstall")
def uninstall_skill(door: Door) -> None:
    """Remove the copies of Gapreel's own skill that nobody has edited."""
    from gapreel.setup.removal import remove_skill

    door.answer(asdict(remove_skill(own_user())), _copies)


@verb("skill status")
def show_skill(door: Door) -> None:
    """Show the state of each copy of Gapreel's skill."""
    from gapreel.setup.skill import status

    door.answer(asdict(status(own_user())), _copies)


def own_user() -> User:
    from gapreel.setup.user import User

    return User(dict(os.environ), Path.cwd())


def _chosen(client: str | None, every: bool) -> str | None:
    if client is not None and every:
        raise GapreelError("invalid_request", "--client and --all were both given.", "Give one.")
    return client


def _unconnected(data: Data, *bad_states: str) -> GapreelError | None:
    code, step = "setup_refused", "Mend or remove what is named, and run this again."
    bad = [client for client in data["clients"] if client["state"] in bad_states]
    if all(client["state"] == "not_installed" for client in data["clients"]):
        code, step, bad = "not_installed", "Install a client, or say where it is.", data["clients"]
    message = " ".join(f"{client['label']}: {client['detail']}" for client in bad)
    return GapreelError(code, message, step) if bad else None


def conclude(
    door: Door, data: Data, table: Callable[[Data], None], failure: GapreelError | None
) -> None:
    """A failure carries the whole answer, since part of the work may have been done."""
    if not failure or not door.as_json:
        door.answer(data, table)
    if failure:
        failure.details.update(data)
        raise failure


def _say(door: Door, data: Data, *lines: str) -> None:
    door.answer(data, lambda _: print(*map(printable, lines), sep="\n"))


def _connections(data: Data) -> None:
    rows = [((c["label"], c["state"], c["detail"] or ""), "") for c in data["clients"]]
    show.table(("client", "state", "detail"), rows)
    print(printable(f"server: {data['command']} {' '.join(data['args'])}"))


def _copies(data: Data) -> None:
    rows = [((c["path"], c["state"], c["detail"] or ""), "") for c in data["copies"]]
    show.table(("folder", "state", "detail"), rows)

"""`gapreel init`: show what connecting the agents writes, ask, write it, and say what is next."""

from __future__ import annotations

import sys
from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated

from gapreel.cli.door import Door, confirm, printable, tell, to_stderr, verb
from gapreel.cli.options import Option
from gapreel.cli.setup import conclude, own_user
from gapreel.harnesses import names_with
from gapreel_sdk.errors import GapreelError

if TYPE_CHECKING:
    from gapreel.setup.init import Change, Plan

_SIGNS = {"pending": "+", "written": "✓", "current": "=", "undone": "✓", "failed": "✗"}
_NEXT = """\
Use your agent as always. Then:
  gapreel review        whether the last thing that you asked for really works
  gapreel pr comment    the review and the reel, on this branch's pull request"""


@verb("init")
def init(
    door: Door,
    yes: Annotated[bool, Option("--yes", "-y", help="Do not ask.")] = False,
    dry_run: Annotated[bool, Option("--dry-run", help="Only show the files.")] = False,
    client: Annotated[
        list[str] | None,
        Option(metavar="NAME", help=f"Only this agent: {', '.join(names_with('install'))}."),
    ] = None,
    undo: Annotated[bool, Option("--undo", help="Put every file back as it was.")] = False,
) -> None:
    """Find the installed agents, and connect them so that every session is recorded."""
    try:
        if undo:
            _undo(door, client or [], dry_run)
        else:
            _connect(door, client or [], yes, dry_run)
    except KeyboardInterrupt:
        again = "gapreel init --undo" if undo else "gapreel init"
        back = "" if undo else ", or `gapreel init --undo` to go back"
        tell(f"Interrupted. No file is half written. Run `{again}` to finish{back}.")
        raise SystemExit(130) from None


def _connect(door: Door, names: list[str], yes: bool, dry_run: bool) -> None:
    from gapreel.setup.init import carry_out, left_to_the_user, plan

    made = plan(own_user(), names)
    pending = any(change.state == "pending" for change in made.changes)
    if not door.as_json:
        _show_plan(door, made, pending)
    if pending and not dry_run:
        if not yes:
            _ask(door)
        carry_out(made)
    written = sum(change.state == "written" for change in made.changes)
    failure = _failure(made.changes, "gapreel init")
    to_do = [] if dry_run else list(left_to_the_user(made))
    cautions = [
        each.caution for each in made.clients if each.caution and _got_server(made, each.name)
    ]

    def show(_: object) -> None:
        if dry_run and pending:
            print("This was a dry run: nothing was written.")
            return
        if written:
            print(f"Wrote {written} of {len(made.changes)}. `gapreel init --undo` puts all back.")
        else:
            print("Nothing was changed." if failure else "All is in place. Nothing was changed.")
        _say(*cautions)
        if to_do:
            _say("", "Left for you to do:", *(f"  - {line}" for line in to_do))
        if not failure:
            print(f"\n{_NEXT}")

    data = {
        "clients": [each.name for each in made.clients],
        "changes": [*map(asdict, made.changes)],
        "changed": bool(written),
        "recordings": str(door.home.path),
        "to_do": to_do,
    }
    conclude(door, data, show, failure)


def _got_server(made: Plan, name: str) -> bool:
    return any((c.piece, c.client, c.state) == ("server", name, "written") for c in made.changes)


def _show_plan(door: Door, made: Plan, pending: bool) -> None:
    labels = {None: "For every agent"} | {each.name: each.label for each in made.clients}
    for name, label in labels.items():
        if changes := [change for change in made.changes if change.client == name]:
            print(label)
        for change in changes:
            detail = "cannot be written; see below" if change.problem else change.content
            _say(f"  {_SIGNS[change.state]} {change.path}")
            _say(*[f"      {detail}"] * (change.state != "current"))
    if pending:
        _say(
            "",
            "Every session of these agents will be recorded, in every project: your prompts, the",
            "agent's answers, its commands and their output, and its changes to your files. The",
            "screen is not filmed. Secrets that Gapreel recognises are masked. It is all kept in",
            f"  {door.home.path}",
            "and leaves this machine only if you send it. Agents are granted nothing.",
        )
    print(flush=True)


def _ask(door: Door) -> None:
    if door.as_json or not (sys.stdin and sys.stdin.isatty()):
        raise GapreelError(
            "invalid_request",
            "Nothing was written: there is no terminal on which to ask you.",
            "Run `gapreel init --yes`, or see the files first with `gapreel init --dry-run`.",
        )
    try:
        if confirm("Write the files marked +?", sys.stderr):
            return
    except KeyboardInterrupt:
        to_stderr("\n")
    to_stderr("Nothing was written.\n")
    raise SystemExit(1)


def _undo(door: Door, names: list[str], dry_run: bool) -> None:
    from gapreel.setup.init import undo

    changes = undo(own_user(), names, dry_run=dry_run)
    undone = any(change.state == "undone" for change in changes)

    def show(_: object) -> None:
        _say(*(f"{_SIGNS[change.state]} {change.path}" for change in changes))
        if not changes:
            print("There is nothing of `gapreel init` to undo.")
        elif dry_run:
            print("This was a dry run: these would be put back.")
        elif undone:
            _say(
                "Put back as before `gapreel init`, keeping later edits. Restart open agents.",
                f"Your recordings stay in {door.home.path}; `gapreel rec delete` removes one.",
            )

    data = {"changes": [*map(asdict, changes)], "changed": undone}
    data["recordings"] = str(door.home.path)
    conclude(door, data, show, _failure(changes, "gapreel init --undo"))


def _failure(changes: list[Change], again: str) -> GapreelError | None:
    if not (failed := [change for change in changes if change.state == "failed"]):
        return None
    problems = dict.fromkeys(change.problem or "" for change in failed)
    steps = dict.fromkeys(change.next or "" for change in failed)
    return GapreelError(
        "setup_refused", " ".join(problems), f"{' '.join(steps)} Then run `{again}`."
    )


def _say(*lines: str) -> None:
    for line in lines:
        print(printable(line))

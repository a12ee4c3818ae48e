"""`gapreel issues`: problems that agents and scripts have reported."""

from __future__ import annotations

from typing import Annotated, Literal

import typer

from gapreel.cli import show
from gapreel.cli.door import Door, verb

verbs = typer.Typer(help="Problems reported by agents and scripts, kept on this machine.")


@verb(verbs, "list")
def listing(
    door: Door, all: Annotated[bool, typer.Option("--all", help="Resolved ones too.")] = False
) -> None:
    """List open reports, the latest first."""
    data = door.call("issue_list", all=all)
    columns = ("issue_id", "kind", "count", "state", "reporter", "summary")
    rows = [([issue[name] for name in columns], "") for issue in data["items"]]
    door.answer(data, lambda _: show.table(columns, rows) if rows else print("No reports."))


@verb(verbs)
def report(
    door: Door,
    summary: Annotated[str, typer.Argument(help="One line, of at most 200 characters.")],
    kind: Annotated[Literal["bug", "wrong-result", "slow", "ux", "other"], typer.Option()] = "bug",
    details: Annotated[str | None, typer.Option(help="At most 4,000 characters.")] = None,
    tool: Annotated[str | None, typer.Option(help="The operation concerned.")] = None,
    error_code: Annotated[str | None, typer.Option(help="The code that it gave.")] = None,
    recording_id: Annotated[str | None, typer.Option("--recording", metavar="ID")] = None,
) -> None:
    """Report a problem, and print its id."""
    data = door.call(
        "report_issue",
        kind=kind,
        summary=summary,
        details=details,
        tool=tool,
        error_code=error_code,
        recording_id=recording_id,
    )
    door.answer(data, lambda _: print(data["issue_id"]))


@verb(verbs)
def resolve(door: Door, issue_id: str) -> None:
    """Mark a report as dealt with."""
    door.answer(door.call("issue_resolve", issue_id=issue_id), lambda _: print("resolved"))


@verb(verbs)
def reopen(door: Door, issue_id: str) -> None:
    """Mark a resolved report as open again."""
    door.answer(door.call("issue_reopen", issue_id=issue_id), lambda _: print("open"))

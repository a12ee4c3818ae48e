"""`gapreel rec export` and `rec delete`."""

from __future__ import annotations

import sys
from pathlib import Path
from typing import Annotated, Any, Literal

from gapreel.cli import show
from gapreel.cli.door import Door, confirm, printable, screen, tell, verb
from gapreel.cli.options import Option
from gapreel.cli.package_copy import prepare_folder
from gapreel.cli.reel import fetch_reel, parse_bytes, prepare_destination, reel_path
from gapreel.durations import length
from gapreel_sdk.errors import GapreelError


@verb("rec export")
def export(
    door: Door,
    format: Annotated[
        Literal["mp4", "gif"] | None, Option(help="Default: gif for -o NAME.gif, else mp4.")
    ] = None,
    max_bytes: Annotated[
        str | None,
        Option(metavar="SIZE", help="Lower the quality to fit a size such as 10MB."),
    ] = None,
    output: Annotated[
        Path | None,
        Option("--output", "-o", metavar="PATH", help="Also write the reel, or the package, here."),
    ] = None,
    **asked: Any,
) -> None:
    """Make a recording's reel, and print its path."""
    limit = None if max_bytes is None else parse_bytes(max_bytes)
    if output:
        output = prepare_folder(output) if asked["package"] else prepare_destination(output, format)
    data = fetch_reel(door, output, format=format, max_bytes=limit, **asked)
    if asked["stills"] and data.get("poster_path") and not door.as_json:
        tell(f"poster: {data['poster_path']}")
        tell(f"contact sheet: {data['contact_sheet_path']}")
    door.answer(data, lambda _: print(reel_path(data)))


@verb("rec delete")
def delete(
    door: Door,
    yes: Annotated[bool, Option("--yes", "-y", help="Do not ask on a terminal.")] = False,
    *,
    recording_id: str,
) -> None:
    """Delete a recording and its exports for good. On a terminal, it asks first."""
    if not yes and (shown := screen()) and sys.stdin and sys.stdin.isatty():
        # From here on it goes by its id, since `last` may be another by the time of the answer.
        recording_id, description = _describe(door, recording_id)
        print(f"{recording_id}: {printable(description)}", file=shown)
        if not confirm("Delete it and its exports for good?", shown):
            raise GapreelError(
                "approval_denied",
                f"{recording_id} was not deleted.",
                "To delete it, answer y or add --yes.",
                "safe",
            )
    data = door.call("rec_delete", recording_id=recording_id)
    door.answer(data, lambda _: print(f"deleted {data['recording_id']}"))


def _describe(door: Door, recording_id: str) -> tuple[str, str]:
    """A recording's id, and words to know it by. One that cannot be read has an id too."""
    try:
        data = door.call("rec_get", recording_id=recording_id, limit=1)
    except GapreelError as error:
        if "recording_id" not in error.details:
            raise
        return error.details["recording_id"], error.message
    facts = (
        data["project"],
        f"started {show.moment(data['started_at'])}",
        length(data["duration_ms"]),
    )
    return data["recording_id"], f'"{data["label"]}" ({", ".join(filter(None, facts))})'

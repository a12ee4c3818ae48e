"""`gapreel play`."""

from __future__ import annotations

import os
import shlex
from pathlib import Path
from typing import Annotated

from gapreel.cli.door import Door, tell, verb
from gapreel.cli.options import Argument, Option
from gapreel.cli.reel import fetch_reel, reel_path


@verb("play")
def play(
    door: Door,
    recording_id: Annotated[
        str, Argument(metavar="ID", help="A recording's id. Default: `last`.")
    ] = "last",
    turn: Annotated[
        str | None, Option(metavar="N", help="Only this turn: its number from 1, or last.")
    ] = None,
) -> None:
    """Play a recording's reel in your video player or browser. It is made first, if need be."""
    from gapreel.window.opening import was_shown

    reel = fetch_reel(door, None, start=True, recording_id=recording_id, turn=turn)
    path = reel_path(reel)
    # Over SSH, a player here would be seen by nobody, and a browser there has no such file.
    connection = os.environ.get("SSH_CONNECTION", "").split()
    opened = not connection and was_shown(Path(path).as_uri(), os.environ)
    door.answer({**reel, "opened": opened}, lambda _: print(path))
    if opened or door.as_json:
        return
    if len(connection) == 4:
        tell(f"To watch it, run this on your own machine: {_copy_command(connection, path)}")
    else:
        tell("No player could be opened here. Copy that MP4 to a machine that has a display.")


def _copy_command(connection: list[str], path: str) -> str:
    """`connection` is the client's address and port, then this machine's."""
    host, port = connection[2:]
    host = f"[{host}]" if ":" in host else host
    user = f"{name}@" if (name := os.environ.get("USER")) else ""
    return shlex.join(["scp", *(["-P", port] * (port != "22")), f"{user}{host}:{path}", "."])

"""`gapreel tui`. Textual is loaded only once the verb runs."""

from __future__ import annotations

import gc
import os
import sys
from typing import Annotated

from gapreel.cli.door import Door, verb
from gapreel.cli.options import Argument
from gapreel_sdk.errors import GapreelError


@verb("tui")
def tui(
    door: Door,
    recording_id: Annotated[
        str | None, Argument(metavar="ID", help="Open this recording, or `last`.")
    ] = None,
) -> None:
    """Browse recordings, reviews, tapes and skills in the terminal."""
    has_terminal = all(stream and stream.isatty() for stream in (sys.stdin, sys.stdout, sys.stderr))
    if door.as_json or not has_terminal or os.environ.get("TERM") == "dumb":
        raise GapreelError(
            "invalid_request",
            "`gapreel tui` needs a terminal that it can draw on, and gives no JSON.",
            "In a script or a pipe, use `gapreel rec list` and `gapreel review`.",
        )
    door.wire.connect(start=True).close()
    if recording_id:
        found = door.call("rec_get", recording_id=recording_id, limit=1, details=False)
        recording_id = found["recording_id"]
    # The imports make only objects that stay, and collecting among them slows every start.
    gc.disable()
    from gapreel.tui.app import Browser

    gc.freeze()
    gc.enable()
    app = Browser(door.home, door.session, recording_id)
    app.run()
    raise SystemExit(app.return_code or 0)

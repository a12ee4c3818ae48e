"""`gapreel open` and `reindex`."""

from __future__ import annotations

import os
from typing import Annotated

from gapreel.cli.door import Data, Door, presents, tell, verb
from gapreel.cli.options import Option


@verb("open")
def open_window(
    door: Door,
    link: Annotated[bool, Option("--link", help="Only print the one-time link.")] = False,
    *,
    recording_id: str | None,
) -> None:
    """Open the window in your browser, signed in."""
    from gapreel.window.opening import was_shown

    data = door.call("window_link", start=True, recording_id=recording_id)
    opened = not link and was_shown(data["url"], os.environ)
    address = data["url"].partition("#")[0]
    door.answer({**data, "opened": opened}, lambda _: print(address if opened else data["url"]))
    if not (opened or link or door.as_json):
        tell("No browser could be opened here. The link works once, within five minutes.")


@presents("catalog_reindex")
def _reindexed(data: Data) -> None:
    lines = [f"unreadable: {recording_id}" for recording_id in data["unreadable"]]
    if (skills := data.get("skills")) and any(skills.values()):
        lines.append(f"skills: {', '.join(f'{name} {n:,}' for name, n in skills.items())}")
    print(f"{data['recordings']} indexed", *lines, sep="\n")

"""The recordings that a tape or a skill came from."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from gapreel.cli.door import Data
from gapreel.cli.review import Line, under
from gapreel.tui import looks
from gapreel.tui.daemon import Daemon
from gapreel_sdk.errors import GapreelError

_MOST_EVENTS = 10_000


def part(heading: str, lines: Iterable[Line]) -> Iterator[Line]:
    if found := list(lines):
        yield from under(heading, found)
        yield Line("")


def source_line(summary: Data) -> Line:
    verdict, style = looks.badge(summary)
    text = f"{verdict}  {' '.join(summary['label'].split())}  ({summary['recording_id']})"
    return Line(text, style, link=("recording", summary["recording_id"]))


async def recording_line(daemon: Daemon, recording_id: str) -> Line:
    try:
        found = await daemon.call("rec_get", recording_id=recording_id, limit=1, details=False)
    except GapreelError as error:
        if error.code == "daemon_unreachable":
            raise
        why = "is gone" if error.code == "not_found" else f"cannot be read: {error.message}"
        return Line(f"{recording_id} {why}", "yellow")
    return source_line(found)


async def sources_of_tape(daemon: Daemon, tape: Data) -> list[Data]:
    """A tape names no recording, so these are all with its day, agent, commit and calls."""
    run, fork, found = tape["run"], tape.get("fork"), []
    shared = min(fork["boundary"], _MOST_EVENTS) if fork else 1
    for summary in await _recordings_of(daemon, run.get("date") or ""):
        if summary["state"] == "unreadable" or summary["actions"] < run["tool_calls"]:
            continue
        try:
            made = await daemon.call(
                "inspect_tape", recording_id=summary["recording_id"], limit=max(shared, 1)
            )
        except GapreelError as error:
            if error.code == "daemon_unreachable":
                raise
            continue
        theirs = made["tape"]
        if fork:  # Its fingerprint and its results are those after the fault.
            is_same = _calls(theirs["events"]) == _calls(tape["events"][:shared])
        else:
            is_same = theirs["run"].get("fingerprint") == run.get("fingerprint")
        if is_same and all(theirs["run"].get(key) == run.get(key) for key in ("agent", "commit")):
            found.append(summary)
    return found


def _calls(events: list[Data]) -> list[object]:
    return [(event.get("tool"), event.get("names"), event.get("event")) for event in events]


async def _recordings_of(daemon: Daemon, day: str) -> list[Data]:
    """The library is sorted by time, so a day is found by halving it."""
    low, high = 0, (await daemon.call("rec_list", limit=1))["total"]
    while low < high:
        middle = (low + high) // 2
        items = (await daemon.call("rec_list", offset=middle, limit=1))["items"]
        is_later = items and items[0]["started_at"][:10] > day
        low, high = (middle + 1, high) if is_later else (low, middle)
    found: list[Data] = []
    while True:
        items = (await daemon.call("rec_list", offset=low + len(found), limit=100))["items"]
        same = [item for item in items if item["started_at"][:10] == day]
        found += same
        if len(same) < 100:
            return found

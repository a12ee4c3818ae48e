"""`gapreel rec`: recording by hand, reading the library, and importing."""

from __future__ import annotations

import re
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any

from gapreel.cli import show
from gapreel.cli.door import Data, Door, presents, printable, tell, verb
from gapreel.cli.import_all import import_all
from gapreel.cli.options import Argument, Option
from gapreel.cli.reel import (
    OutputOption,
    fetch_reel,
    offer_reel,
    prepare_destination,
    show_progress,
    tell_reel,
)
from gapreel.cli.review import show_verdict, tell_brief, tell_verdict, verdict_style
from gapreel.cli.step import show_details
from gapreel.durations import length
from gapreel_sdk.errors import GapreelError
from gapreel_sdk.review_wording import count_of

_LINES_AT_ONCE = 100_000
_STEPS_AT_ONCE = 1000
_STEP_ALONE = re.compile(r"evt-[0-9]+|[0-9]{1,3}")
"""No recording's id can be so short."""
_SIGNS = {
    "ok": ("✓", "green"),
    "failed": ("✗", "red"),
    "unfinished": ("…", "yellow"),
    "info": ("◆", "blue"),
    "warning": ("◆", "yellow"),
    "critical": ("◆", "red"),
}
_OBSERVED = ("stream", "hook", "browser", "verify")
_WITNESSES = dict.fromkeys(_OBSERVED, "observed") | {"import": "imported"}


@verb("rec list")
def search(door: Door, *, query: str | None, **asked: Any) -> None:
    """List recordings, newest first, or search their labels and notes."""
    door.answer(door.call("rec_list", query=query or None, **asked), _listing)


@verb("rec import")
def import_transcript(
    door: Door,
    path: Annotated[
        Path | None,
        Argument(help="A session's .jsonl file, or a .gapreel file or its zip."),
    ] = None,
    output: OutputOption = None,
    every: Annotated[
        bool, Option("--all", help="Take all of this project's sessions that are new.")
    ] = False,
    **asked: Any,
) -> None:
    """Make a recording of a past session or a pack, review it, and print the recording's id."""
    if every:
        client = asked.pop("client")
        if path or output or any(asked.values()):
            raise GapreelError(
                "invalid_request",
                "--all takes no path, and no option but --client.",
                "Run `gapreel rec import --all` in the project's folder.",
            )
        import_all(door, client)
        return
    destination = output and prepare_destination(output)
    show_progress("importing (Ctrl-C cancels)")
    try:
        data = door.call("rec_import", start=True, path=path and str(path.expanduser()), **asked)
    finally:
        show_progress("")
    recording_id, reel = data["recording_id"], None
    if not door.as_json:
        for line in _imported(data):
            tell(line)
        if review := data.get("review"):
            tell_brief(review)
        else:
            tell_verdict(data)
    if destination or door.as_json:
        reel = fetch_reel(door, destination, recording_id=recording_id)
    if not reel:
        offer_reel(recording_id)
    elif not door.as_json:
        tell_reel(reel)
    door.answer({**data, "artifact": reel and reel["artifact"]}, lambda _: print(recording_id))


@presents("capture_targets")
def targets(data: Data) -> None:
    found = [each for kind in ("screens", "windows", "apps", "tabs") for each in data[kind]]
    rows = [(f"{t['kind']}:{t['ref']}", f"{t['width']}x{t['height']}", t["title"]) for t in found]
    rows.append(("terminal", "", "Drawn by the daemon; needs no display"))
    rows.append(("none", "", "Only the steps"))
    show.rows(("--target", "size", "title"), rows)


@presents("rec_status", "rec_attach")
def recording_status(data: Data) -> None:
    if data["state"] == "idle":
        print("idle")
        return
    feed = data["feed"]
    print(
        f"recording {data['recording_id']} for {length(data['duration_ms'])}: "
        f"{feed['frames']} frames, {feed['dropped']} dropped"
    )
    for action in data["open_actions"]:
        print(f"  open: {action['id']} {printable(action['label'])}")


@presents("rec_stop")
def stopped(data: Data) -> None:
    print(
        f"stopped {data['recording_id']} after {length(data['duration_ms'])}",
        *show.holes(data),
        sep="\n",
    )
    if data.get("artifact"):
        print(data["artifact"]["path"])


def _imported(data: Data) -> list[str]:
    said = {"created": "imported", "updated": "imported again, since it has grown:"}
    actions = count_of(data["actions"], "action")
    return [
        f"{said.get(data['change'], 'already imported:')} {data['transcript_path']}",
        f"{data['label']} ({actions} in {length(data['duration_ms'])}, "
        f"{show.moment(data['started_at'])}, project {data['project'] or 'unknown'})",
        *show.holes(data),
    ]


def _listing(data: Data) -> None:
    def row(item: Data) -> tuple[Sequence[object], str]:
        state = "damaged" if item.get("damaged") else item["state"]
        verdict = item.get("verdict") or "-"
        facts = (length(item["duration_ms"]), state, item["actions"], item["failures"])
        cells = item["recording_id"], verdict, show.moment(item["started_at"]), *facts
        style = verdict_style(verdict, item.get("changed_files"))
        label = "(from a file) " * bool(item.get("from_file")) + item["label"]
        if not for_a_person:
            return (*cells, label), style
        label = label if state == "stopped" else f"({state}) {label}"
        return (show.short_id(cells[0]), verdict, cells[2][5:], facts[0], facts[2], label), style

    # At 80 columns, whole ids and every column would leave no room for the label.
    for_a_person = sys.stdout.isatty()
    if not data["items"]:
        print("No recordings match. Make one with `gapreel demo` or `gapreel run -- <command>`.")
        return
    headings = ("id", "verdict", "started", "length", "state", "actions", "failures", "label")
    brief = ("id", "verdict", "started", "length", "steps", "label")
    show.table(brief if for_a_person else headings, map(row, data["items"]))
    show.more(data)


@presents("rec_get")
def recording(data: Data) -> None:
    def row(event: Data) -> tuple[Sequence[object], str]:
        at = length(event.get("start_ms") or event.get("at_ms") or 0)
        took = length(event["end_ms"] - event["start_ms"]) if "end_ms" in event else ""
        if event["kind"] == "gap":
            return ("", at, "", "", f"  waited {took}"), "dim"
        if event["kind"] == "diagnostic":
            text = f"! {event['message']} {event['url'] or ''}"
            return ("", at, "", "observed", text), "yellow"
        sign, colour = _SIGNS.get(event.get("status") or event.get("severity", ""), ("·", ""))
        text = event.get("label") or event.get("note", "")
        known = _WITNESSES.get(event.get("source", ""), "claimed")
        return (event.get("id", ""), at, took, known, f"{sign} {text}"), colour

    show_verdict(data)
    print(printable(data["label"]))
    facts = (data["recording_id"], data["target"], data["state"], length(data["duration_ms"]))
    print(*facts, sep=", ")
    print(data["path"], *show.holes(data), "", sep="\n")
    show.table(("id", "at", "took", "source", "  step"), map(row, data["events"]))
    show.more(data)


@verb("rec show")
def show_step(
    door: Door,
    step: Annotated[
        str | None, Argument(help="Such as evt-007, 7 or last. Without it, all are listed.")
    ] = None,
    *,
    recording_id: str | None,
) -> None:
    """Show one step's input, output and result, or list a recording's steps."""
    if step is None and recording_id and _STEP_ALONE.fullmatch(recording_id):
        recording_id, step = None, recording_id
    named = "last" if recording_id is None else recording_id
    if step is not None:
        door.answer(door.call("rec_step", recording_id=named, step=step), show_details)
        return
    data = door.call("rec_get", recording_id=named, limit=_STEPS_AT_ONCE, details=False)
    door.answer(data, _steps)


def _steps(data: Data) -> None:
    recording(data | {"next_offset": None})
    short = show.short_id(data["recording_id"])
    if data["next_offset"] is not None:
        print(f"There are more: gapreel rec get {short} --offset {data['next_offset']}")
    if any(event.get("id") for event in data["events"]):
        print(f"\nFor a step's input and output: gapreel rec show {short} STEP")


@verb("rec output")
def output(door: Door, **asked: Any) -> None:
    """Print the terminal's masked text, with what scrolled away."""
    data = door.call("rec_output", limit=_LINES_AT_ONCE, **asked)
    while offset := data["next_offset"]:
        more = door.call("rec_output", offset=offset, limit=_LINES_AT_ONCE, **asked)
        data = more | {"lines": data["lines"] + more["lines"]}
    door.answer(data, lambda data: print(*map(printable, data["lines"]), sep="\n"))


@presents("rec_frames")
def frames(data: Data) -> None:
    print(*(frame["path"] for frame in data["frames"]), sep="\n")

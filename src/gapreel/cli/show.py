"""Answers as a person reads them."""

from __future__ import annotations

import os
from collections.abc import Iterable, Sequence
from datetime import datetime
from pathlib import Path
from typing import Any

from gapreel.cli.door import printable

Data = dict[str, Any]
_SIGNS = {
    "ok": ("✓", "green"),
    "failed": ("✗", "red"),
    "unfinished": ("…", "yellow"),
    "info": ("◆", "blue"),
    "warning": ("◆", "yellow"),
    "critical": ("◆", "red"),
}
_WITNESSES = dict.fromkeys(("stream", "hook", "browser"), "observed") | {"import": "imported"}


def length(ms: int) -> str:
    if ms < 60_000:
        return f"{ms / 1000:.1f} s"
    minutes, seconds = divmod(round(ms / 1000), 60)
    return (
        f"{minutes // 60} h {minutes % 60} min" if minutes >= 60 else f"{minutes} min {seconds} s"
    )


def short_path(path: str) -> str:
    """From the working folder, if it lies in that."""
    return path.removeprefix(f"{Path.cwd()}{os.sep}")


def table(headings: Sequence[str], rows: Iterable[tuple[Sequence[object], str]]) -> None:
    """Rows come with a style. On a terminal the last column is shortened to fit."""
    from rich.cells import cell_len, set_cell_size
    from rich.console import Console
    from rich.text import Text

    lines = [(headings, "bold"), *(([printable(str(c)) for c in row], s) for row, s in rows)]
    widths = [max(cell_len(row[n]) for row, _ in lines) for n in range(len(headings) - 1)]
    console = Console()
    for row, style in lines:
        text = Text("  ".join([*map(set_cell_size, row, widths), row[-1]]), style)
        if console.is_terminal:
            text.truncate(console.width, overflow="ellipsis")
        console.print(text, soft_wrap=True)


def status(data: Data) -> None:
    permissions, capture = data["permissions"], data["capture"]
    print(f"Gapreel {data['version']} on 127.0.0.1:{data['port']}, process {data['pid']}")
    print(f"data     {data['home']}")
    print(f"capture  {' '.join([capture['state'], *capture['recording_ids']])}")
    if stopped := data.get("stopped"):
        print(f"control  stopped for {', '.join(stopped)}, until `gapreel resume`")
    print(f"screen   {printable(permissions['reason'] or permissions['screen'])}")
    for each in data["browser"]["browsers"]:
        tabs = f"{each['tabs']} tab{'' if each['tabs'] == 1 else 's'}"
        facts = [each["product"], *(["headless"] if each["headless"] else []), tabs]
        print(printable(f"browser  {each['browser']}: {', '.join(facts)}"))


def targets(data: Data) -> None:
    found = [each for kind in ("screens", "windows", "apps", "tabs") for each in data[kind]]
    table(
        ("--target", "size", "title"),
        [
            *(
                ((f"{t['kind']}:{t['ref']}", f"{t['width']}x{t['height']}", t["title"]), "")
                for t in found
            ),
            (("terminal", "", "Drawn by the daemon; needs no display"), ""),
            (("none", "", "A timeline without pictures"), ""),
        ],
    )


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


def holes(data: Data) -> list[str]:
    return [
        f"missing at {length(hole['start_ms'])}: {printable(hole['reason'])}"
        for hole in data["health"]["missing"]
    ]


def stopped(data: Data) -> None:
    print(
        f"stopped {data['recording_id']} after {length(data['duration_ms'])}",
        *holes(data),
        sep="\n",
    )
    if data.get("artifact"):
        print(data["artifact"]["path"])


def imported(data: Data) -> list[str]:
    said = {"created": "imported", "updated": "imported again, since it has grown:"}
    began = datetime.fromisoformat(data["started_at"]).astimezone()
    actions = f"{data['actions']:,} action{'' if data['actions'] == 1 else 's'}"
    return [
        f"{said.get(data['change'], 'already imported:')} {data['transcript_path']}",
        f"{data['label']} ({actions} in {length(data['duration_ms'])}, "
        f"{began:%Y-%m-%d %H:%M}, project {data['project'] or 'unknown'})",
        *holes(data),
    ]


def listing(data: Data) -> None:
    if not data["items"]:
        print("No recordings match. Make one with `gapreel demo` or `gapreel run -- <command>`.")
        return

    def row(item: Data) -> tuple[Sequence[object], str]:
        began = datetime.fromisoformat(item["started_at"]).astimezone()
        state = "damaged" if item.get("damaged") else item["state"]
        facts = (length(item["duration_ms"]), state, item["actions"], item["failures"])
        return (item["recording_id"], f"{began:%Y-%m-%d %H:%M}", *facts, item["label"]), ""

    headings = ("id", "started", "length", "state", "actions", "failures", "label")
    table(headings, map(row, data["items"]))
    more(data)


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

    print(printable(data["label"]))
    print(
        f"{data['recording_id']}, {data['target']}, {data['state']}, {length(data['duration_ms'])}"
    )
    print(data["path"], *holes(data), "", sep="\n")
    table(("id", "at", "took", "source", "  step"), map(row, data["events"]))
    more(data)


def more(data: Data) -> None:
    if data["next_offset"] is not None:
        print(f"There are more: add --offset {data['next_offset']}.")

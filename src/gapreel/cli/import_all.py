"""`gapreel rec import --all`: a little at a time, so that it can tell how far it is."""

from __future__ import annotations

from collections import Counter

from gapreel.cli import show
from gapreel.cli.door import Data, Door, tell
from gapreel.cli.reel import show_progress

_EACH_CALL_MS = 500
_MOST_PATHS = 200
_CHANGES = {
    "created": "imported",
    "updated": "updated",
    "unchanged": "imported before",
    "recorded": "recorded live",
    "empty": "empty",
    "denied": "in denied folders",
    "failed": "failed",
}


def import_all(door: Door, client: str | None) -> None:
    show_progress("looking for this project's sessions")
    try:
        whole = door.call("rec_import_all", start=True, client=client, for_ms=0)
    finally:
        show_progress("")
    done, left = whole["sessions"], whole["remaining"]
    try:
        while left and not whole["is_full"]:
            total = len(done) + len(left)
            show_progress(f"importing {len(done) + 1:,} of {total:,} (Ctrl-C keeps what is done)")
            part = door.call("rec_import_all", paths=left[:_MOST_PATHS], for_ms=_EACH_CALL_MS)
            done += part["sessions"]
            del left[: len(part["sessions"])]
            whole["is_full"] = part["is_full"]
            whole["notices"] += part["notices"]
    except BaseException:
        show_progress("")
        _tell_outcome(whole)
        tell("To go on, run the same command again.")
        raise
    show_progress("")
    door.answer(whole, _show)
    if left or any(each["change"] == "failed" for each in done):
        raise SystemExit(1)


def _show(whole: Data) -> None:
    new = (each for each in whole["sessions"] if each["change"] in ("created", "updated"))
    show.lines(each["recording"]["recording_id"] for each in new if each.get("recording"))
    if whole["sessions"] or whole["remaining"]:
        _tell_outcome(whole)
    if any(each.get("recording") for each in whole["sessions"]):
        tell("To see their verdicts: gapreel rec list")


def _tell_outcome(whole: Data) -> None:
    for each in whole["sessions"]:
        if error := each.get("error"):
            path = each["transcript_path"]
            tell(error if path in error else f"{path}: {error}")
    counts = Counter(each["change"] for each in whole["sessions"])
    parts = [f"{counts[change]:,} {words}" for change, words in _CHANGES.items() if counts[change]]
    parts += [f"{len(whole['remaining']):,} left"] * bool(whole["remaining"])
    tell(f"Sessions: {', '.join(parts)}.")

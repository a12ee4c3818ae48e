"""How verdicts, reviews and patches look. Each verdict has a sign and a word beside its colour."""

from __future__ import annotations

import re
from collections.abc import Iterator

from gapreel.cli.door import Data
from gapreel.cli.review import Line, diff_lines, review_lines, verdict_style
from gapreel.tui.drawing import Span
from gapreel_sdk.review_wording import is_neutral

VERDICTS = {"failed": "✗", "incomplete": "…", "unchecked": "?", "doubtful": "!", "passed": "✓"}
_MOST_FILES = 10
_HUNK = re.compile(r"@@ -(\d{1,12})(?:,\d+)? \+(\d{1,12})")


def badge(summary: Data) -> Span:
    """Of a recording. One that goes on has no verdict yet that could be relied on."""
    verdict, changed = summary.get("verdict"), summary.get("changed_files")
    if summary["state"] == "recording":
        return "● live", "cyan"
    if not verdict:
        return f"- {summary['state']}", "yellow"
    sign = "-" if is_neutral(verdict, changed) else VERDICTS.get(verdict, "?")
    return f"{sign} {verdict}", verdict_style(verdict, changed)


def standing(summary: Data, review: Data | None = None) -> Line:
    """The verdict and its reason: the review's if there is one, which may be of one turn."""
    judged = review or summary
    verdict = judged.get("verdict")
    if not verdict:
        return Line(f"NO VERDICT: the recording is {summary['state']}", "bold yellow")
    changed = len(review["changes"]["files"]) if review else summary.get("changed_files")
    turn = f" (turn {judged['turn']})" if judged.get("turn") else ""
    style, so_far = verdict_style(verdict, changed), ""
    if summary["state"] == "recording":
        style, so_far = "cyan" if verdict == "passed" else style, " SO FAR"
    return Line(f"{verdict.upper()}{so_far}{turn}: {judged['reason']}", f"bold {style}")


def findings(summary: Data, review: Data) -> Iterator[Line]:
    """The command line's review below its verdict, with room between the parts."""
    without_patches = [file | {"patch": None} for file in review["changes"]["files"]]
    lines = review_lines(review | {"changes": review["changes"] | {"files": without_patches}})
    next(lines)
    is_borne_out = review["verdict"] == "passed" and summary["state"] != "recording"
    if summary.get("damaged"):
        yield Line("Its journal or video is no longer as it was written.", "yellow", "Damaged  ")
    is_first, listed = True, 0
    for line in lines:
        is_file = bool(line.link and line.link[0] == "file")
        listed += is_file
        # A long list of files would push the checks out of sight.
        if not (line.text or line.heading) or (is_file and listed > _MOST_FILES):
            continue
        if is_file and listed == _MOST_FILES < len(without_patches):
            line = line._replace(text=f"and {len(without_patches) - listed + 1:,} more")
        if line.heading.strip() and not is_first:
            yield Line("")
        is_first = False
        yield of_check(line, is_borne_out=is_borne_out)


def of_check(line: Line, *, is_borne_out: bool) -> Line:
    """A check that passed after a test was deleted, say, must not be green."""
    is_pass = line.style == "green" and line.link and line.link[0] == "step"
    return line._replace(style="") if is_pass and not is_borne_out else line


def patch_lines(patch: str) -> Iterator[Line]:
    """Each has its number in the new file or, if it was removed, in the old one."""
    numbers = None
    for line in diff_lines(patch):
        sign, number = line.text[:1], ""
        if hunk := _HUNK.match(line.text):
            numbers = {"-": int(hunk[1]), "+": int(hunk[2])}
        elif numbers and sign != "\\":
            number = str(numbers["-" if sign == "-" else "+"])
            numbers["-"] += sign != "+"
            numbers["+"] += sign != "-"
        yield line._replace(heading=f"{number:>5} ")

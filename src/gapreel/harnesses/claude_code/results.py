"""How a call of Claude Code's ended. Its stream, hooks and transcript all tell it alike."""

from __future__ import annotations

import os
import re
from dataclasses import replace
from pathlib import Path, PureWindowsPath

from gapreel.harnesses.base.events import StepEnded
from gapreel.harnesses.base.tails import saved_output
from gapreel.timeline.json_node import Node

_EXIT_CODE = re.compile(r"Exit code (\d{1,10})\b")
_IN_BACKGROUND = re.compile(
    r"^Command (?:running in background with ID: |was (?:manually )?(?:backgrounded|moved)"
    r"|.{0,200} moved to the background)",
    re.MULTILINE,
)
_SAVED = re.compile(r"<persisted-output>\s*Output too large .{0,40}Full output saved to: (.+)")
_SAVED_FOLDER = "tool-results"


def failure(result: str) -> tuple[str, int | None]:
    """A failed call's output and exit code. Claude Code gives the code only in that text."""
    output = result.removeprefix("<tool_use_error>").removesuffix("</tool_use_error>")
    return output, int(match[1]) if (match := _EXIT_CODE.match(output)) else None


def answered(output: str, outcome: Node, *, is_shell: bool, session_folder: str = "") -> StepEnded:
    """A call that Claude Code calls no error. Its stream gives no `outcome` for a subagent's."""
    step = StepEnded("", "unfinished" if outcome["interrupted"] else "ok", output)
    if outcome["structuredPatch"]:
        step = replace(step, versions=(outcome["originalFile"].text, outcome["content"].text))
    if outcome["type"].text == "update":
        return replace(step, patch="".join(map(_hunk, outcome["structuredPatch"].items)))
    if not is_shell:
        return step
    is_told = not outcome and _IN_BACKGROUND.search(output[-2000:])
    return replace(
        step,
        output=_whole_output(output, outcome, session_folder),
        # It excuses exit code 1 of a line that ends in grep, diff, find or test, whoever gave it.
        exit_code=1 if outcome["returnCodeInterpretation"] else None,
        still_running=bool(outcome["backgroundTaskId"] or is_told),
    )


def _hunk(hunk: Node) -> str:
    old, new = (
        f"{hunk[f'{side}Start'].integer or 0},{hunk[f'{side}Lines'].integer or 0}"
        for side in ("old", "new")
    )
    return f"@@ -{old} +{new} @@\n" + "".join(f"{line.text}\n" for line in hunk["lines"].items)


def _whole_output(output: str, outcome: Node, session_folder: str) -> str:
    """`session_folder` is the transcript's path without `.jsonl`, or else the session's id."""
    told, folder = _SAVED.match(output), Path(session_folder)
    if not (path := outcome["persistedOutputPath"].text or (told[1] if told else "")):
        return output
    if folder.is_absolute():  # The transcript may have been copied here.
        path = str(folder / _SAVED_FOLDER / PureWindowsPath(path).name)
    # A payload must not have any other file of the user's read into a recording.
    place = () if "\0" in path else Path(os.path.realpath(path)).parent.parts[-2:]
    is_its_own = place == (folder.name, _SAVED_FOLDER)
    return saved_output(outcome["stdout"].text or output, path if is_its_own else "")

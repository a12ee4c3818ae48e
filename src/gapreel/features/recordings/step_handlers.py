"""One step of a recording, with all that is known of it."""

from __future__ import annotations

import asyncio
import re
from itertools import islice
from typing import BinaryIO

from gapreel.features import services as s
from gapreel.features.handlers import handles
from gapreel.recording import account
from gapreel.review import checks_of
from gapreel.timeline import events as e
from gapreel.timeline.journal import read_line_at, read_lines
from gapreel.timeline.model import Action, Step, Timeline
from gapreel.timeline.tool_call import ToolCall
from gapreel_sdk import arguments as a
from gapreel_sdk import operations as o
from gapreel_sdk import results as r
from gapreel_sdk.errors import GapreelError

_NEARBY_LINES = 1000
_NUMBER = re.compile(r"(?:evt-?)?([0-9]{1,12})", re.IGNORECASE)


@handles(o.REC_STEP)
async def step(asked: a.RecStep, caller: s.Caller, recordings: s.OpenRecordings) -> r.StepDetails:
    _, timeline = await recordings.read(caller, asked.recording_id, until_now=True, look=True)
    return await asyncio.to_thread(_details, timeline, asked.step)


def _details(timeline: Timeline, name: str) -> r.StepDetails:
    found = _find(timeline, name)
    with timeline.journal.open("rb") as journal:
        event = account.whole_event(found, journal, timeline)
        began = read_line_at(journal, found.begin_offset)
        end_offset = found.end_offset if isinstance(found, Action) else None
        ended = None if end_offset is None else read_line_at(journal, end_offset)
        if isinstance(began, e.Marked) and began.source == "stream":
            ended = _command_told_by(found, journal)
        only_looked = event.aside and found.source != "verify" and not _names_own_checks(journal)
    details = r.StepDetails(
        **event.model_dump(exclude_unset=True),
        recording_id=timeline.header.recording_id,
        exit_code=None,
        checks=[],
        notices=account.damage_notices(timeline),
    )
    if isinstance(ended, e.ActionEnded):
        details.exit_code, details.still_running = ended.exit_code, bool(ended.still_running)
    elif isinstance(ended, e.CommandEnded):
        details.exit_code, details.input = ended.exit_code, {"command": ended.command}
        details.output, details.findings = ended.output, ended.findings
    call = ToolCall.of_action(began) if isinstance(began, e.ActionBegan) else None
    # The review reads the whole journal, so a step that can be no check is spared it.
    may_check = not call or call.command or call.kind in ("browser", "mcp", "other")
    if may_check and not only_looked:
        details.checks = list(checks_of(timeline, found.id))
    if details.status == "ok" and timeline.header.version == 1:
        details.status = "failed" if any(c.result == "failed" for c in details.checks) else "ok"
    return details


def _names_own_checks(journal: BinaryIO) -> bool:
    """The settings can call any command a check, even one that only looks."""
    first = islice(read_lines(journal), _NEARBY_LINES)
    return any(isinstance(line, e.ChecksNamed) and line.commands for _, line in first)


def _command_told_by(mark: Step, journal: BinaryIO) -> e.CommandEnded | None:
    """A plain command's exit is a mark, which its code and output follow closely."""
    journal.seek(mark.begin_offset)
    lines = (read_line_at(journal, journal.tell()) for _ in range(_NEARBY_LINES))
    ends = (line for line in lines if isinstance(line, e.CommandEnded))
    return next((line for line in ends if line.mark_id == mark.id), None)


def _find(timeline: Timeline, name: str) -> Step:
    recording_id, steps = timeline.header.recording_id, timeline.steps
    if number := _NUMBER.fullmatch(name):
        wanted = e.step_id(int(number[1]))
        found = next((each for each in steps if each.id == wanted), None)
    elif name.lower() == "last":
        # A run ends with a mark that tells of its exit, and nobody means that by its last step.
        actions = (each for each in reversed(steps) if isinstance(each, Action))
        found = next(actions, steps[-1] if steps else None)
    else:
        raise GapreelError(
            "invalid_request", f"{name!r} names no step.", "Give one as evt-007, 7 or last."
        )
    if found:
        return found
    raise GapreelError(
        "not_found",
        f"{recording_id} has no step {name}. It has {len(steps):,} in all.",
        f"`gapreel rec show {recording_id}` lists them, as does rec_get.",
    )

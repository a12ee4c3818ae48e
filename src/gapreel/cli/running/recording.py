"""Recording a command, which runs to its end whatever becomes of the recording."""

from __future__ import annotations

import os
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any, NamedTuple

from gapreel.cli import show
from gapreel.cli.child import callers_environment, run_child, terminal_size
from gapreel.cli.child.ending import Ending
from gapreel.cli.child.input import overheard_input
from gapreel.cli.child.watcher import Stream
from gapreel.cli.door import Door, tell, to_stderr
from gapreel.cli.reel import fetch_reel, prepare_destination
from gapreel.cli.running.attaching import attached, hook_words
from gapreel.cli.running.readable import readable_stream
from gapreel.cli.running.verifying import Verification
from gapreel.cli.tee import Tee
from gapreel_sdk.errors import GapreelError

_USERS_OWN_MISTAKES = ("invalid_request", "capture_unavailable", "not_found", "already_recording")
"""These stop `run` before its command begins. After any other failure the command runs."""


class Outcome(NamedTuple):
    command: Ending
    ended: Any = None
    reel: Any = None
    failure: GapreelError | None = None
    expect: Any = None
    """The verdict of the tapes that the run was held to."""


def conclude(door: Door, outcome: Outcome) -> None:
    """The line that `--json` adds after the command's own output."""
    if outcome.failure:
        door.refuse(outcome.failure)
        return
    artifact = outcome.reel and outcome.reel["artifact"]
    data = {**outcome.ended, "exit_code": outcome.command.code, "artifact": artifact}
    door.answer(data | ({"expect": outcome.expect} if outcome.expect else {}), print)


def record(
    door: Door,
    command: Sequence[str],
    output: Path | None,
    verification: Verification,
    /,
    with_reel: bool = True,
    readable: bool = False,
    **options: Any,
) -> Outcome:
    """`options` go into the feed's opening; a `command` there is shown in place of the real one."""
    environment = callers_environment()
    destination = output and prepare_destination(output)
    session = door.wire.session = door.session or f"run-{os.getpid()}"
    opening = {"command": command, "environment": environment, "terminal": terminal_size()}
    opening["hook"] = hook_words(session, door.wire.home.path)
    opening |= {name: value for name, value in options.items() if value is not None}
    tee = None
    try:
        tee = Tee(door.wire)
        tee.open(opening)
        if "faults" in opening and not tee.started.get("injects_faults"):
            raise GapreelError(
                "daemon_unreachable", "The daemon is too old.", "Run `gapreel daemon stop`."
            )
    except GapreelError as error:
        if tee and error.code in _USERS_OWN_MISTAKES:
            raise
        if "faults" in opening:
            message = f"The command was not run, since no fault could be injected. {error.message}"
            raise GapreelError(error.code, message, error.next) from None
        tell(f"Running the command without recording it. {error}")
        onlooker = _Onlooker(None)
        ending = run_child(command, environment, onlooker)
        if onlooker.mid_line and verification.commands:
            to_stderr("\n")
        verification.run(ending, environment, None)
        return Outcome(ending, failure=error)
    for notice in tee.started["notices"]:
        tell(notice)
    onlooker = _Onlooker(tee)
    display = readable_stream(tee.started, environment) if readable else None
    with ExitStack() as during:
        hears_input = tee.started.get("hears_input")
        stdin = during.enter_context(overheard_input(tee.heard)) if hears_input else 0
        ours = _with_ours(environment, session, tee.started)
        if attachment := tee.started.get("attachment"):
            command = attached(command, ours, attachment, during)
        ending = run_child(command, ours, onlooker, stdin, display)
    tee.exited(ending.code)
    if onlooker.mid_line:
        to_stderr("\n")
    verification.run(ending, environment, tee)
    is_cut_short = verification.is_cut_short and not ending.code
    outcome = _wind_up(tee, ending, is_cut_short=is_cut_short)
    if with_reel and (outcome.ended or destination):
        return _with_reel(door, outcome, tee.started["recording_id"], destination)
    return outcome


def _with_ours(callers: dict[str, str], session: str, started: dict[str, Any]) -> dict[str, str]:
    environment = {**callers, "GAPREEL_SESSION": session}
    if started.get("injects_faults"):
        environment["GAPREEL_FAULTS"] = started["recording_id"]
    # A daemon of an earlier release gives none.
    if traceparent := started.get("traceparent"):
        environment["TRACEPARENT"] = traceparent
        if not started["joined_trace"]:
            environment.pop("TRACESTATE", None)
    return environment


def _wind_up(tee: Tee, ending: Ending, *, is_cut_short: bool) -> Outcome:
    try:
        outcome = Outcome(ending, tee.finish(is_cut_short=is_cut_short))
        for notice in (*show.holes(outcome.ended), *outcome.ended.get("notices", ())):
            tell(notice)
    except GapreelError as error:
        tell(f"{tee.started['recording_id']} does not reach the end of the command. {error}")
        outcome = Outcome(ending, failure=error)
    return outcome


def _with_reel(
    door: Door, outcome: Outcome, recording_id: str, destination: Path | None
) -> Outcome:
    try:
        reel = fetch_reel(door, destination, start=True, recording_id=recording_id)
        return outcome._replace(reel=reel)
    except (GapreelError, OSError) as error:
        failure = GapreelError.from_exception(error)
        tell(f"There is no reel. {failure}")
        return outcome._replace(failure=failure)


class _Onlooker:
    """Passes output to the tee, if any, and knows whether our next words need a new line."""

    def __init__(self, tee: Tee | None) -> None:
        self._tee = tee
        self.mid_line = False
        try:
            self._shares_stderr = os.path.sameopenfile(1, 2)
        except OSError:
            self._shares_stderr = False

    def output(self, stream: Stream, data: bytes) -> None:
        if stream == "stderr" or self._shares_stderr:
            self.mid_line = not data.endswith(b"\n")
        if self._tee:
            self._tee.output(stream, data)

    def resized(self, columns: int, rows: int) -> None:
        if self._tee:
            self._tee.resized(columns, rows)

"""`gapreel run`: record a command, which runs to its end whatever becomes of the recording."""

from __future__ import annotations

import os
import signal
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal, NamedTuple, NoReturn

import typer

from gapreel.cli import show, tape_test
from gapreel.cli.door import Door, tell, to_stderr, verb
from gapreel.cli.reel import OutputOption, fetch_reel, prepare_destination, reel_path
from gapreel.cli.spellings import TARGET_HELP, parse_target
from gapreel_sdk.errors import GapreelError

if TYPE_CHECKING:
    from gapreel.cli.child.ending import Ending
    from gapreel.cli.child.watcher import Stream
    from gapreel.cli.tee import Tee
    from gapreel_sdk.tapes.model import Tape


_USERS_OWN_MISTAKES = ("invalid_request", "capture_unavailable", "not_found", "already_recording")
"""These stop `run` before its command begins. After any other failure the command runs."""


class Outcome(NamedTuple):
    command: Ending
    ended: Any = None
    reel: Any = None
    failure: GapreelError | None = None
    expect: Any = None
    """The verdict of the tapes that the run was held to."""


@verb("run", allow_interspersed_args=False)
def run(
    door: Door,
    command: Annotated[list[str], typer.Argument(help="The command and its arguments, after --.")],
    target: Annotated[str, typer.Option(help=TARGET_HELP)] = "terminal",
    label: Annotated[str | None, typer.Option(help="A title for the recording.")] = None,
    profile: Annotated[
        Literal["padded", "clips_only"] | None,
        typer.Option(help="clips_only cuts the waits; padded keeps wall time."),
    ] = None,
    project: Annotated[str | None, typer.Option(help="The project's name in the library.")] = None,
    output: OutputOption = None,
    expect: Annotated[
        list[Path] | None,
        typer.Option(metavar="TAPE", help="Exit non-zero unless the run keeps its assertions."),
    ] = None,
) -> None:
    """Record a command. Its output, input, signals and exit code pass through."""
    if output and target == "none":
        raise GapreelError(
            "invalid_request", "--target none makes no reel for -o.", "Use --target terminal."
        )
    tapes = _read_tapes(expect) if expect else {}
    options = {"label": label, "profile": profile, "project": project}
    with dying_of_ctrl_c():
        outcome = record(door, command, output, target=parse_target(target), **options)
        if reel := outcome.reel:
            tell(f"{reel_path(reel)} ({show.length(reel['artifact']['duration_ms'])})")
        code = outcome.command.code
        if tapes:
            outcome, code = _judge(door, outcome, tapes)
    if output and not outcome.reel:
        assert outcome.failure
        code = code or outcome.failure.kind.exit_code
        tell(f"No reel was written to {output}; any file there is from an earlier run.")
    if ended := outcome.ended:
        tally = f"{ended['actions']} actions from a {ended['stream']} stream"
        to_stderr(f"recorded {ended['recording_id']} ({tally})\n")
    if door.as_json:
        try:
            conclude(door, outcome)
        except OSError as error:
            tell(f"The line of JSON could not be written: {error.strerror}.")
            # Python would try again as it exits, and then change the code.
            os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
            code = code or 1
    leave(outcome.command, code)


def leave(command: Ending, code: int) -> NoReturn:
    """If that code stands for the signal that the command died of, die of the same."""
    from gapreel.cli.child.ending import die_of

    if command.signal and code == command.code:
        with suppress(OSError, AttributeError):
            sys.stdout.flush()
        die_of(command.signal)
    raise typer.Exit(code)


@contextmanager
def dying_of_ctrl_c() -> Iterator[None]:
    """For before and after the command, when nobody else is there to receive it."""
    from gapreel.cli.child.ending import Ending

    try:
        yield
    except KeyboardInterrupt:
        interrupted = Ending.by_signal(signal.SIGINT)
        leave(interrupted, interrupted.code)


def _read_tapes(paths: list[Path]) -> dict[Path, Tape]:
    """Before the command begins: it might change them, and a bad one should cost no run."""
    from gapreel_sdk.tapes.file import read_tape

    return {path.expanduser().absolute(): read_tape(path.expanduser()) for path in paths}


def _judge(door: Door, outcome: Outcome, tapes: dict[Path, Tape]) -> tuple[Outcome, int]:
    """Also gives the exit code. A command that failed still fails, unless a tape expects that."""
    from gapreel_sdk.tapes.checking import expects_failure

    command = outcome.command
    try:
        if not outcome.ended:
            assert outcome.failure
            raise outcome.failure
        recording_id = outcome.ended["recording_id"]
        items = [tape_test.held_to(door, *each, recording_id) for each in tapes.items()]
    except GapreelError as error:
        tell(f"The run could not be checked. {error.message}")
        return outcome._replace(failure=error), command.code or error.kind.exit_code
    to_stderr("".join(f"{line}\n" for item in items for line in tape_test.account(item)))
    passed = all(item["passed"] for item in items)
    outcome = outcome._replace(expect={"passed": passed, "items": items})
    # Neither Ctrl-C nor a full disk is the failure that a tape was made of.
    is_own_end = command.signal != signal.SIGINT and not command.lost_output
    if passed and is_own_end and any(map(expects_failure, tapes.values())):
        return outcome, 0
    if passed and is_own_end and command.code:
        tell(f"The command exited with code {command.code}, and no assertion expects it to fail.")
    return outcome, command.code or int(not passed)


def conclude(door: Door, outcome: Outcome) -> None:
    """The line that `--json` adds after the command's own output."""
    if outcome.failure:
        door.refuse(outcome.failure)
        return
    artifact = outcome.reel and outcome.reel["artifact"]
    data = {**outcome.ended, "exit_code": outcome.command.code, "artifact": artifact}
    door.answer(data | ({"expect": outcome.expect} if outcome.expect else {}), print)


def record(door: Door, command: Sequence[str], output: Path | None, /, **options: Any) -> Outcome:
    """`options` go into the feed's opening; a `command` there is shown in place of the real one."""
    from gapreel.cli.child import callers_environment, run_child, terminal_size
    from gapreel.cli.tee import Tee

    environment = callers_environment()
    destination = output and prepare_destination(output)
    session = door.wire.session = door.session or f"run-{os.getpid()}"
    opening = {"command": command, "environment": environment, "terminal": terminal_size()}
    opening |= {name: value for name, value in options.items() if value is not None}
    tee = None
    try:
        tee = Tee(door.wire)
        tee.open(opening)
    except GapreelError as error:
        if tee and error.code in _USERS_OWN_MISTAKES:
            raise
        tell(f"Running the command without recording it. {error}")
        return Outcome(run_child(command, environment, _Onlooker(None)), failure=error)
    for notice in tee.started["notices"]:
        tell(notice)
    onlooker = _Onlooker(tee)
    ending = run_child(command, _with_ours(environment, session, tee.started), onlooker)
    if onlooker.mid_line:
        to_stderr("\n")
    return _wind_up(door, tee, ending, destination)


def _with_ours(callers: dict[str, str], session: str, started: dict[str, Any]) -> dict[str, str]:
    environment = {**callers, "GAPREEL_SESSION": session}
    # A daemon of an earlier release gives none.
    if traceparent := started.get("traceparent"):
        environment["TRACEPARENT"] = traceparent
        if not started["joined_trace"]:
            environment.pop("TRACESTATE", None)
    return environment


def _wind_up(door: Door, tee: Tee, ending: Ending, destination: Path | None) -> Outcome:
    recording_id = tee.started["recording_id"]
    outcome = Outcome(ending)
    try:
        outcome = Outcome(ending, tee.finish(ending.code))
        for notice in (*show.holes(outcome.ended), *outcome.ended.get("notices", ())):
            tell(notice)
    except GapreelError as error:
        tell(f"{recording_id} does not reach the end of the command. {error}")
        outcome = Outcome(ending, failure=error)
    if tee.started["target"] != "none" and (outcome.ended or destination):
        try:
            reel = fetch_reel(door, destination, start=True, recording_id=recording_id)
            return outcome._replace(reel=reel)
        except (GapreelError, OSError) as failure:
            outcome = outcome._replace(failure=GapreelError.from_exception(failure))
            tell(f"There is no reel. {outcome.failure}")
    return outcome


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

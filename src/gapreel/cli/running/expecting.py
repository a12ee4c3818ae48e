"""`--expect`: holding a run to tapes."""

from __future__ import annotations

import signal
from pathlib import Path

from gapreel.cli import tape_test
from gapreel.cli.door import Door, tell, to_stderr
from gapreel.cli.running.recording import Outcome
from gapreel_sdk.errors import GapreelError
from gapreel_sdk.tapes.checking import expects_failure
from gapreel_sdk.tapes.file import read_tape
from gapreel_sdk.tapes.model import Tape


def read_tapes(paths: list[Path]) -> dict[Path, Tape]:
    """Before the command begins: it might change them, and a bad one should cost no run."""
    return {path.expanduser().absolute(): read_tape(path.expanduser()) for path in paths}


def hold_to_tapes(door: Door, outcome: Outcome, tapes: dict[Path, Tape]) -> tuple[Outcome, int]:
    """Also gives the exit code. A command that failed still fails, unless a tape expects that."""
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

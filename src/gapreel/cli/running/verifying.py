"""`--verify`: the checks that `run` itself runs after the command."""

from __future__ import annotations

import os
import select
from collections.abc import Mapping, Sequence
from contextlib import suppress

from gapreel.cli.child import run_aside
from gapreel.cli.child.descriptors import is_inherited
from gapreel.cli.child.ending import Ending
from gapreel.cli.child.watcher import Stream
from gapreel.cli.door import Data, tell, to_stderr
from gapreel.cli.show import cut
from gapreel.cli.tee import Tee
from gapreel_sdk.errors import GapreelError
from gapreel_sdk.feed import MOST_OF_CHECK, OutputEnds


class Verification:
    def __init__(self, commands: Sequence[str]) -> None:
        if not all(map(str.strip, commands)):
            raise GapreelError(
                "invalid_request",
                "--verify was given an empty command, which would always pass.",
                "Give the command that checks the work, such as --verify 'npm test'.",
            )
        self.commands = commands
        self.interruption: Ending | None = None
        """The end of a check that died of Ctrl-C or of a signal to `run`."""
        self._ended: list[_Check] = []

    @property
    def is_cut_short(self) -> bool:
        return len(self._ended) < len(self.commands)

    def run(self, after: Ending, environment: Mapping[str, str], tee: Tee | None) -> None:
        if after.signal or after.was_interrupted:
            return
        for number, command in enumerate(self.commands, 1):
            check = _Check(command, tee)
            ending = check.run(number, environment)
            if ending.was_interrupted:
                self.interruption = ending if ending.signal else None
                return
            self._ended.append(check)

    def conclude(self, ended: Data | None) -> int:
        """Say which checks did not pass, and give the exit code for that."""
        code = 0
        for number, check in enumerate(self._ended, 1):
            if fault := check.fault(_reviewed(ended, number)):
                tell(f"--verify `{cut(check.command, 80)}` {fault}")
                code = code or check.code or 1
        for command in self.commands[len(self._ended) :]:
            tell(f"--verify `{cut(command, 80)}` did not run to its end, because of a signal.")
        return code or int(self.is_cut_short)


def _reviewed(ended: Data | None, number: int) -> list[Data]:
    """What the review found in one `--verify`. Nothing, if that was not recorded."""
    if not (ended and ended.get("review")):
        return []
    action_id = ended["verify_ids"].get(str(number))
    return [check for check in ended["review"]["checks"] if check["action_id"] == action_id]


class _Check:
    """One command, and the `Watcher` of its output."""

    def __init__(self, command: str, tee: Tee | None) -> None:
        self.command, self.code = command, 0
        self._tee = tee
        self._output = OutputEnds(MOST_OF_CHECK)
        self._mid_line = False

    def run(self, number: int, environment: Mapping[str, str]) -> Ending:
        tell(f"verify: {cut(self.command, 200)}")
        if self._tee:
            self._tee.check_began(number, self.command)
        ending = run_aside(self.command, environment, self)
        self.code = ending.code
        if self._tee:
            self._tee.check_ended(None if ending.was_interrupted else ending.code)
        if self._mid_line:
            to_stderr("\n")
        return ending

    def fault(self, reviewed: list[Data]) -> str | None:
        if self.code:
            return f"failed with exit code {self.code}."
        results = {check["result"] for check in reviewed}
        if not results:
            from gapreel.review.unrecorded import results_of

            results = results_of(self.command, self._output.text())
        if "failed" in results:
            return "exited with code 0, but its output says that it failed."
        if "unknown" in results:
            return "exited with code 0, but does not show a pass. Run it without a filter."
        return None

    def output(self, stream: Stream, data: bytes) -> None:
        self._output.add(data)
        self._mid_line = not data.endswith(b"\n")
        if self._tee:
            self._tee.check_output(data)
        with suppress(OSError):  # A stderr that is closed or full must not fail the check.
            while data and is_inherited(2):
                try:
                    data = data[os.write(2, data) :]
                except BlockingIOError:
                    select.select([], [2], [])

    def resized(self, columns: int, rows: int) -> None:
        """A check has no terminal."""

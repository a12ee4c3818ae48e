"""`gapreel demo`: a first reel, with no display, browser, key or network."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext

from gapreel.cli import show
from gapreel.cli.door import Door, verb
from gapreel.cli.reel import OutputOption, reel_path


@verb("demo")
def demo(door: Door, output: OutputOption = None) -> None:
    """Record a bundled script that fixes a failing test, and print its reel's path."""
    from gapreel.cli.running.leaving import dying_of_ctrl_c, leave
    from gapreel.cli.running.recording import conclude, record
    from gapreel.cli.running.verifying import Verification

    # Without a daemon there is nothing to show, so this fails where `run` would go on.
    door.call("gapreel_status", start=True)
    script = [sys.executable, "-P", "-m", "gapreel.cli.demo_script"]
    options = {"target": {"kind": "terminal"}, "label": "Fix the failing test", "project": "demo"}
    with dying_of_ctrl_c(), _stdout_to_stderr() if door.as_json else nullcontext():
        outcome = record(
            door, script, output, Verification(()), command=["gapreel", "demo"], **options
        )
    if door.as_json:
        conclude(door, outcome)
    elif outcome.reel and outcome.ended:
        reel, wall = outcome.reel["artifact"]["duration_ms"], outcome.ended["duration_ms"]
        print(f"\nreel: {reel_path(outcome.reel)}")
        print(f"      {show.length(reel)} long, from {show.length(wall)} of wall time")
        print(f"steps: gapreel rec get {outcome.ended['recording_id']}")
    leave(outcome.command, outcome.command.code or int(bool(outcome.failure)))


@contextmanager
def _stdout_to_stderr() -> Iterator[None]:
    stdout = os.dup(1)
    os.dup2(2, 1)
    try:
        yield
    finally:
        os.dup2(stdout, 1)
        os.close(stdout)

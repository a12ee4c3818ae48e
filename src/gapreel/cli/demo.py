"""`gapreel demo`: a first reel, with no display, browser, key or network."""

from __future__ import annotations

import json
import os
import sys
from collections.abc import Iterator
from contextlib import chdir, contextmanager, suppress
from pathlib import Path
from threading import Thread
from typing import TextIO

from gapreel.cli.door import Data, Door, printable, tell, verb
from gapreel.cli.reel import OutputOption, fetch_reel, prepare_destination, reel_path
from gapreel.durations import length

_LABEL = "Demo: a scripted agent fixes a failing test"


@verb("demo")
def demo(door: Door, output: OutputOption = None) -> None:
    """Record a scripted agent that fixes a failing test, and print its reel's path."""
    from tempfile import TemporaryDirectory

    from gapreel.cli.demo_script import make_project
    from gapreel.cli.running.leaving import dying_of_ctrl_c, leave
    from gapreel.cli.running.recording import conclude, record
    from gapreel.cli.running.verifying import Verification

    # Without a daemon there is nothing to show, so this fails where `run` would go on.
    door.call("gapreel_status", start=True)
    destination = output and prepare_destination(output)
    script = [sys.executable, "-P", "-m", "gapreel.cli.demo_script"]
    options: Data = {"command": ["gapreel-demo"], "label": _LABEL, "project": "demo"}
    tell("This agent follows a script, and calls no model. Its tests and its edit are real.")
    with dying_of_ctrl_c(), TemporaryDirectory(prefix="gapreel-demo-") as project:
        make_project(Path(project))
        with chdir(project), _stream_in_words(2 if door.as_json else 1):
            outcome = record(door, script, None, Verification(()), with_reel=False, **options)
    if outcome.ended:
        reel = fetch_reel(door, destination, recording_id=outcome.ended["recording_id"])
        outcome = outcome._replace(reel=reel)
    if door.as_json:
        conclude(door, outcome)
    elif outcome.reel and outcome.ended:
        recording_id = outcome.ended["recording_id"]
        print(f"\nreel:   {reel_path(outcome.reel)}")
        print(f"        {length(outcome.reel['artifact']['duration_ms'])} of highlights")
        print(f"review: gapreel review {recording_id}")
        print(f"steps:  gapreel rec show {recording_id}")
    leave(outcome.command, outcome.command.code or int(bool(outcome.failure)))


@contextmanager
def _stream_in_words(descriptor: int) -> Iterator[None]:
    """The agent's JSON goes to stdout, as any command's would. This tells it there in words."""
    stdout, (reading, writing) = os.dup(1), os.pipe()

    def retell(screen: TextIO) -> None:
        with os.fdopen(reading, "rb") as lines:
            for line in lines:
                with suppress(OSError, ValueError):  # The demo goes on if nobody reads.
                    screen.writelines(f"{printable(each)}\n" for each in _words(json.loads(line)))
        with suppress(OSError):
            screen.close()

    screen = os.fdopen(os.dup(descriptor), "w", buffering=1, errors="replace")
    teller = Thread(target=retell, args=[screen], daemon=True)
    os.dup2(writing, 1)
    os.close(writing)
    teller.start()
    try:
        yield
    finally:
        os.dup2(stdout, 1)
        os.close(stdout)
        teller.join()


def _words(line: Data) -> list[str]:
    from gapreel.cli.demo_script import TYPE

    if line[TYPE] == "call":
        return [f"{line['tool']:>6}  {next(iter(line['input'].values()))}"]
    if line[TYPE] != "result":
        return [f"{line[TYPE]:>6}  {line['text']}"]
    return [f"{'':6}  {last}" for last in line["text"].splitlines()[-1:] if "exit_code" in line]

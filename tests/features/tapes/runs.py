"""Journals of runs, written by hand, and the tape verbs in this process."""

import contextlib
import io
import json
from datetime import timedelta
from itertools import count
from types import SimpleNamespace

from gapreel.cli.door import Door
from gapreel.cli.main import perform
from gapreel.features.tapes.making import make_tape
from gapreel.features.tapes.suggesting import suggested, usual_expectation, with_assertions
from gapreel.recording.folder import Folder
from gapreel.timeline import events as e
from gapreel.timeline.journal import Journal
from gapreel.timeline.json_node import Node
from gapreel.timeline.model import read_timeline
from gapreel_sdk import GapreelError
from gapreel_sdk.tapes.checking import check_fresh
from tests.harnesses.reading import label_of
from tests.support.staged import header

_IDS = count(1)
PASSING = "Test Suites: 1 passed, 1 total\nTests:       7 passed, 7 total\n"


def sh(command, code=0, output=""):
    return {"tool": "Bash", "input": {"command": command}, "code": code, "output": output}


def use(tool, code=0, **arguments):
    return {"tool": tool, "input": arguments, "code": code, "output": ""}


def write_run(root, *steps, code=0, agent="codex", **fields):
    """As `gapreel run` would. A step is a call, or a line of the journal."""
    number = next(_IDS)
    folder = Folder(root / f"rec_{number:016x}")
    folder.path.mkdir(parents=True)
    journal = Journal(folder.journal)
    began = header().started_at + timedelta(seconds=number)
    journal.append(header(folder.id, **{"span_id": "2" * 16, "started_at": began} | fields))
    if agent:
        journal.append(e.AgentRecognised(at_ms=0, name=agent))
    for at_ms, step in enumerate(steps, 1):
        if isinstance(step, e.Line):
            journal.append(step)
            continue
        ids = {"id": f"evt-{at_ms:03}", "at_ms": at_ms}
        title = label_of(step["tool"], Node(step["input"]), "")
        given = {"tool": step["tool"], "input": step["input"], "parent_id": step.get("parent")}
        origin = {"source": "stream", "trace_id": "", "span_id": ""}
        journal.append(e.ActionBegan(**ids, label=title, **origin, **given))
        if step["code"] is not None:
            status, exit_code = ("failed", step["code"]) if step["code"] else ("ok", None)
            ended = e.ActionEnded(**ids, status=status, output=step["output"], exit_code=exit_code)
            journal.append(ended)
    end = {"at_ms": len(steps) + 1}
    if code is not None:
        note, severity = f"{agent} exited with code {code}", "critical" if code else "info"
        journal.append(e.Marked(**end, id="exit", note=note, severity=severity, source="stream"))
    if not any(isinstance(step, e.Closed) for step in steps):
        journal.append(e.Closed(**end))
    journal.close()
    return folder


def tape_of(folder):
    return make_tape(read_timeline(folder.journal), folder.journal).tape


def default_tape(journal):
    """What `tape save` would write."""
    tape, _, proof = make_tape(read_timeline(journal), journal)
    expect = usual_expectation(tape, proof)
    return with_assertions(tape, suggested(tape, proof, expect), expect)


def breaches(journal, assertions):
    run = make_tape(read_timeline(journal), journal).tape
    return [each.message for each in check_fresh(run, assertions) if not each.passed]


def gapreel(*words):
    """Standard output, the exit code, and the refusal if there was one."""
    out, code, error = io.StringIO(), 0, None
    with contextlib.redirect_stdout(out):
        try:
            perform(Door(), [*map(str, words)])
        except SystemExit as leaving:
            code = leaving.code
        except GapreelError as refusal:
            code, error = refusal.kind.exit_code, refusal
    data = json.loads(out.getvalue())["data"] if "--json" in words and not error else None
    return SimpleNamespace(code=code, out=out.getvalue(), error=error, data=data)

"""Feeding a `StreamReader`, writing the lines that agents write, and summing up the result."""

import json
from pathlib import Path

from gapreel.harnesses.base.events import Printed, StepBegan, StepEnded
from gapreel.harnesses.base.harness import every_harness
from gapreel.harnesses.base.steps import kind_of, step_of
from gapreel.ingest.stream import StreamReader

FIXTURES = Path(__file__).with_name("fixtures")
PROJECT = "/project"
THREAD = {"type": "thread.started", "thread_id": "thread-1"}


def label_of(tool, arguments, cwd):
    """As whichever harness has the tool would make it."""
    harnesses = list(every_harness().values())
    harness = next((each for each in harnesses if kind_of(each, tool) != "other"), harnesses[0])
    return step_of(harness, tool, arguments, cwd).label


def fixture(name):
    return (FIXTURES / f"{name}.jsonl").read_bytes()


def jsonl(*lines):
    return b"".join(json.dumps(line).encode() + b"\n" for line in lines)


def claude_line(role, *blocks, **fields):
    message = {"role": role, "content": list(blocks)}
    return {"type": role, "message": message, "session_id": "session-1", **fields}


def tool_use(step_id, tool="Bash", /, **arguments):
    block = {"type": "tool_use", "id": step_id, "name": tool, "input": arguments}
    return claude_line("assistant", block)


def tool_result(step_id, content, **fields):
    block = {"type": "tool_result", "tool_use_id": step_id, "content": content, **fields}
    return claude_line("user", block)


def codex_item(event, kind, number=0, **fields):
    return {"type": f"item.{event}", "item": {"id": f"item_{number}", "type": kind, **fields}}


def muse(payload_type, **payload):
    envelope = {"stream": {"kind": "session", "id": "muse-1"}, "sequence": 1, "recorded_at": 1}
    return {**envelope, "payload_type": payload_type, "payload": payload}


def task(event, task_id, **details):
    return muse(f"task.lifecycle.{event}", event={"task_id": task_id, **details})


def command_code(kind, **fields):
    return {"type": "event", "event": {"type": kind, **fields}}


def read(*chunks, cwd=PROJECT):
    reader = StreamReader(cwd)
    return [each for chunk in chunks for each in reader.feed(chunk)] + reader.finish()


def in_chunks(data, size):
    return (data[start : start + size] for start in range(0, len(data), size))


def only(kind, events):
    return [each for each in events if isinstance(each, kind)]


def printed(events):
    return b"".join(each.data for each in only(Printed, events))


def interpreted(events):
    return [each for each in events if not isinstance(each, Printed)]


def steps(events):
    """Each step's (label, status) in order of beginning. Each must begin once, then end once."""
    labels, statuses = {}, {}
    for each in events:
        if isinstance(each, StepBegan):
            assert each.key not in labels
            assert each.parent is None or each.parent in labels
            labels[each.key] = each.label
        elif isinstance(each, StepEnded):
            assert each.key in labels and each.key not in statuses
            statuses[each.key] = each.status
    return [(label, statuses[key]) for key, label in labels.items()]


def outputs(events):
    """Each step's output, by its label."""
    labels = {each.key: each.label for each in only(StepBegan, events)}
    return {labels[each.key]: each.output for each in only(StepEnded, events)}

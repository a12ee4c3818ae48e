"""Transcripts: those that the real clients wrote, and made-up lines in their shapes."""

import json
from datetime import UTC, datetime, timedelta
from pathlib import Path

FIXTURES = Path(__file__).with_name("fixtures")
START = datetime(2026, 3, 1, 9, 30, tzinfo=UTC)


def fixture(name):
    """The session's own file. A Codex subagent's has a later name."""
    return min((FIXTURES / name).glob("*.jsonl"))


def write(path, lines):
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w") as file:
        file.writelines(json.dumps(line, separators=(",", ":")) + "\n" for line in lines)
    return path


def stamp(seconds):
    moment = START + timedelta(seconds=seconds)
    return moment.isoformat(timespec="milliseconds").replace("+00:00", "Z")


def message(role, seconds, content, **fields):
    common = {"type": role, "sessionId": "session-1", "cwd": "/src/shop"}
    body = {"role": role, "content": content}
    return common | {"timestamp": stamp(seconds), "message": body} | fields


def prompt(seconds, text="Fix the test", **fields):
    return message("user", seconds, text, **fields)


def said(seconds, text="Done.", **fields):
    return message("assistant", seconds, [{"type": "text", "text": text}], **fields)


def call(seconds, call_id, command=None, tool="Bash", given=None, **fields):
    given = given or {"command": command or call_id}
    block = {"type": "tool_use", "id": call_id, "name": tool, "input": given}
    return message("assistant", seconds, [block], **fields)


def result(seconds, call_id, output="", failed=False, **fields):
    block = {"type": "tool_result", "tool_use_id": call_id, "content": output, "is_error": failed}
    return message("user", seconds, [block], **fields)


def rollout(seconds, kind, /, **payload):
    return {"timestamp": stamp(seconds), "type": kind, "payload": payload}


def codex_opening(seconds=0, **fields):
    return rollout(seconds, "session_meta", **{"id": "thread-1", "cwd": "/src/shop"} | fields)


def event(seconds, kind, /, **fields):
    return rollout(seconds, "event_msg", type=kind, **fields)


def asks(seconds, call_id, name, **arguments):
    fields = {"call_id": call_id, "name": name, "arguments": json.dumps(arguments)}
    return rollout(seconds, "response_item", type="function_call", **fields)


def answers(seconds, call_id, output):
    fields = {"call_id": call_id, "output": output}
    return rollout(seconds, "response_item", type="function_call_output", **fields)

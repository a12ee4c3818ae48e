"""Lines for `gapreel run` to read, and what it made of them."""

import json
import re


def recorded(done):
    """The id, number of actions and stream in the last line on stderr."""
    last = done.err.splitlines()[-1]
    match = re.fullmatch(r"recorded (rec_\w+) \((\d+) actions from a ([\w-]+) stream\)", last)
    assert match, done.err
    return match[1], int(match[2]), match[3]


def steps(install, recording_id):
    return [e for e in install.client().rec_get(recording_id).events if e.kind != "gap"]


def claude(kind, **block):
    message = {"role": kind, "content": [block]}
    line = {"type": kind, "message": message, "parent_tool_use_id": None, "session_id": "s-1"}
    return json.dumps(line | {"uuid": "u"}).encode() + b"\n"


def began(key, command):
    return claude("assistant", type="tool_use", id=key, name="Bash", input={"command": command})


def ended(key, content, **more):
    return claude("user", type="tool_result", tool_use_id=key, content=content, **more)


def project(folder, *, works):
    (folder / "test_sum.py").write_text(f"def test_sum():\n    assert {works}\n")
    return {"cwd": folder, "env": {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}}

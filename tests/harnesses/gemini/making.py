"""What Gemini CLI writes, trimmed to the fields that matter."""

import json
from datetime import UTC, datetime, timedelta
from hashlib import sha256

from tests.harnesses.reading import PROJECT

SESSION = "0a1b2c3d-0000-4000-8000-000000000001"
SHELL = "run_shell_command"
BEGAN = datetime(2026, 5, 1, tzinfo=UTC)


def stamp(second):
    return (BEGAN + timedelta(seconds=second)).isoformat()


def told(output, *endings):
    """What the model is told of a command."""
    lines = [f"Output: {output or '(empty)'}", *endings, "Process Group PGID: 40"]
    return "\n".join(["<untrusted_context>", *lines, "</untrusted_context>"])


def head(**fields):
    digest = sha256(PROJECT.encode()).hexdigest()
    return {"sessionId": SESSION, "projectHash": digest, "startTime": stamp(0), **fields}


def message(kind, second, content="", **fields):
    known = {"id": f"{kind}-{second}", "timestamp": stamp(second), "type": kind}
    return known | {"content": [{"text": content}] if kind == "user" else content, **fields}


def called(second, args, *, tool=SHELL, status="success", output="", error="", **fields):
    """A message with one call, which ends a second later."""
    response = {"error": error} if error else {"output": output}
    call = {"id": f"call-{second}", "name": tool, "args": args, "status": status}
    call |= {
        "timestamp": stamp(second + 1),
        "result": [{"functionResponse": {"response": response}}],
    }
    return message("gemini", second, toolCalls=[call | fields])


def ran(second, command, output, *endings):
    return called(second, {"command": command}, output=told(output, *endings), resultDisplay=output)


def chat_file(home):
    return home / f".gemini/tmp/project/chats/session-2026-05-01T00-00-{SESSION[:8]}.jsonl"


def append(path, *records):
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("a") as file:
        file.writelines(json.dumps(each, separators=(",", ":")) + "\n" for each in records)
    return path

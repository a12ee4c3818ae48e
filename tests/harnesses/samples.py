"""A short run of each client, as it prints it. In each, a command fails."""

from tests.harnesses import reading as r
from tests.harnesses.opencode import making as opencode

TEST = {"command": "make test"}
TIME = "2027-01-04T10:00:00.000Z"


def cursor(kind, **fields):
    return {"type": kind, "session_id": "cursor-1", **fields}


def cursor_says(role, text, **fields):
    return cursor(
        role, message={"role": role, "content": [{"type": "text", "text": text}]}, **fields
    )


def cursor_call(call_id, tool, args, result):
    for subtype, more in (("started", {}), ("completed", {"result": result})):
        call = {"toolCallId": call_id, f"{tool}ToolCall": {"args": args, **more}}
        yield cursor("tool_call", subtype=subtype, call_id=call_id, tool_call=call)


CURSOR_INIT = cursor("system", subtype="init", apiKeySource="env", cwd=r.PROJECT, model="m")
CURSOR_END = cursor("result", subtype="success", is_error=False, duration_api_ms=9, result="All.")
SIGN_IN = {
    "type": "result",
    "subtype": "error",
    "durationMs": 1,
    "finalText": "",
    "error": "Log in",
}


def _gemini(kind, **fields):
    return {"type": kind, "timestamp": TIME, **fields}


def _copilot(kind, **data):
    return {"type": kind, "data": data, "id": "e", "timestamp": TIME, "parentId": None}


def _like_claude(session, opening, **extra):
    """The command's failure is only in its text."""
    lines = [
        {"type": "system", "subtype": "init", "tools": ["Bash"], **opening},
        r.tool_use("a", **TEST),
        r.tool_result("a", '{"output": "", "exitCode": 2}', is_error=False),
        r.claude_line("assistant", {"type": "text", "text": "Done."}),
        {"type": "result", "subtype": "success", "is_error": False, "result": "Done."},
    ]
    return r.jsonl(*(line | {"session_id": session, **extra} for line in lines))


STREAMS = {
    "claude-code": r.fixture("claude-full"),
    "codex": r.fixture("codex-full"),
    "gemini": r.jsonl(
        _gemini("init", session_id="gemini-1", model="m"),
        _gemini("message", role="user", content="Test it"),
        _gemini("tool_use", tool_id="a", tool_name="run_shell_command", parameters=TEST),
        _gemini("tool_result", tool_id="a", status="success", output="no"),
        _gemini("error", severity="warning", message="A loop"),
        _gemini("result", status="success"),
    ),
    "copilot": r.jsonl(
        _copilot("user.message", content="Test it"),
        _copilot("tool.execution_start", toolCallId="a", toolName="bash", arguments=TEST),
        _copilot(
            "tool.execution_complete", toolCallId="a", success=True, shellExecution={"exitCode": 2}
        ),
        {"type": "result", "timestamp": TIME, "sessionId": "copilot-1", "exitCode": 0},
    ),
    "opencode": opencode.stream(opencode.check(exit=2))
    + r.jsonl({"type": "error", "timestamp": 1, "sessionID": "ses_1", "error": {"name": "Gone"}}),
    "muse": r.jsonl(
        r.task("proposed", "a", task_kind="tool.shell"),
        r.task("failed", "a"),
        r.muse("run.terminal.completed", text="Done."),
    ),
    "command-code": r.jsonl(
        r.command_code("run_start", sessionId="command-1"),
        r.command_code("tool_queued", toolCallId="a", toolName="shell_command", input=TEST),
        r.command_code("tool_completed", toolCallId="a", result="Exit code: 2"),
        SIGN_IN,
    ),
    "cursor": r.jsonl(
        CURSOR_INIT,
        cursor_says("user", "Test it"),
        *cursor_call("a", "shell", TEST, {"failure": {"exitCode": 2}}),
        cursor_says("assistant", "Done."),
        CURSOR_END,
    ),
}
LOOK_ALIKES = {
    "Qwen Code": _like_claude("qwen-1", {"qwen_code_version": "0.23.3"}, uuid="u"),
    "Amp": _like_claude("T-1", {"mcp_servers": []}, parent_tool_use_id=None),
    "an unknown agent": _like_claude("new-1", {"model": "m"}),
}

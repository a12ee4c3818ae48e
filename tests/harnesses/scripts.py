"""What the scripted model asks of each client. The prompt picks the conversation."""

from tests.support.agents import shell_call

_TWO_FILES = "*** Begin Patch\n*** Add File: z.txt\n+z\n*** Add File: a.txt\n+a\n*** End Patch"
_NO_AGENT = "00000000-0000-7000-8000-000000000000"


def _turn(*calls, text=""):
    return {"text": text, "calls": list(calls)}


def _call(name, namespace=None, /, **arguments):
    return {"name": name, "input": arguments, "namespace": namespace}


def _shell(client, *commands, text=""):
    return _turn(*(shell_call(client, command) for command in commands), text=text)


def _patch(body):
    return _turn({"name": "apply_patch", "input": f"*** Begin Patch\n{body}\n*** End Patch\n"})


def _agent(**options):
    task = {"description": "Say hello", "prompt": "SUBTASK", "subagent_type": "general-purpose"}
    return _turn(_call("Agent", **task, **options))


def _script(**conversations):
    conversations["REFUSED"] = [{"status": 400, "text": "scripted failure"}]
    return [{"match": prompt, "turns": turns} for prompt, turns in conversations.items()]


SCRIPTS = {
    "claude": _script(
        SUBTASK=[_shell("claude", "echo from-subagent", text="Greeting."), _turn(text="Greeted.")],
        FULL=[
            _shell("claude", "echo hello", text="Starting."),
            _shell("claude", "echo oops >&2; exit 3"),
            _turn(_call("Write", file_path="notes.txt", content="one\n")),
            _turn(_call("Edit", file_path="notes.txt", old_string="one", new_string="two")),
            _turn(_call("Read", file_path="notes.txt")),
            _shell("claude", "sleep 1; echo slow", "echo fast"),
            _turn(_call("mcp__probe__mark", note="checkpoint")),
            _turn(_call("mcp__probe__boom")),
            _turn(_call("mcp__probe__shot")),
            _agent(run_in_background=False),
            _turn(text="All done."),
        ],
        DENIED=[
            _turn(_call("WebFetch", url="http://127.0.0.1:8099/", prompt="Read it")),
            _turn(_call("Edit", file_path="missing.txt", old_string="a", new_string="b")),
            _turn(text="Gave up."),
        ],
        BACKGROUND=[_agent(), _turn(text="All done.")],
        DETACHED=[
            _turn(_call("Bash", command="sleep 1; exit 4", run_in_background=True)),
            _shell("claude", "sleep 2"),
            _turn(text="All done."),
        ],
    ),
    "codex": _script(
        FULL=[
            _shell("codex", "echo hello", text="Starting."),
            _shell("codex", "echo oops >&2; exit 3"),
            _shell("codex", """echo "it's $((1 + 1))" '!'"""),
            _patch("*** Add File: notes.txt\n+one"),
            _patch("*** Update File: notes.txt\n@@\n-one\n+two"),
            _turn(_call("mark", "mcp__probe", note="checkpoint")),
            _turn(_call("boom", "mcp__probe")),
            _turn(_call("shot", "mcp__probe")),
            _turn(text="All done."),
        ],
        UNFINISHED=[
            _turn(_call("exec_command", cmd="sleep 30", yield_time_ms=300)),
            _turn(text="Left it running."),
        ],
        ODD=[
            _shell("codex", f"apply_patch <<'EOF'\n{_TWO_FILES}\nEOF"),
            _turn(_call("wait_agent", "multi_agent_v1", targets=[_NO_AGENT], timeout_ms=100)),
            _turn(_call("exec_command", cmd="sleep 1; exit 2", yield_time_ms=250)),
            _shell("codex", "sleep 2"),
            _turn(text="All done."),
        ],
        SUBTASK=[_shell("codex", "echo from-subagent; exit 5"), _turn(text="Greeted.")],
        DELEGATED=[
            _turn(_call("spawn_agent", "multi_agent_v1", message="SUBTASK")),
            _patch("*** Update File: missing.txt\n@@\n-a\n+b"),
            _shell("codex", "sleep 3"),
            _turn(text="All done."),
        ],
    ),
}

# The (label, status) of each step that a client and a prompt lead to.
STEPS = {
    ("claude", "FULL"): [
        ("Shell: echo hello", "ok"),
        ("Shell: echo oops >&2; exit 3", "failed"),
        ("Write: notes.txt", "ok"),
        ("Edit: notes.txt", "ok"),
        ("Read: notes.txt", "ok"),
        ("Shell: sleep 1; echo slow", "ok"),
        ("Shell: echo fast", "ok"),
        ("probe: mark", "ok"),
        ("probe: boom", "failed"),
        ("probe: shot", "ok"),
        ("Agent: Say hello", "ok"),
        ("Shell: echo from-subagent", "ok"),
    ],
    ("claude", "BACKGROUND"): [("Agent: Say hello", "ok"), ("Shell: echo from-subagent", "ok")],
    ("claude", "DETACHED"): [("Shell: sleep 1; exit 4", "ok"), ("Shell: sleep 2", "ok")],
    ("claude", "REFUSED"): [],
    ("codex", "FULL"): [
        ("Shell: echo hello", "ok"),
        ("Shell: echo oops >&2; exit 3", "failed"),
        ("""Shell: echo "it's $((1 + 1))" '!'""", "ok"),
        ("Write: notes.txt", "ok"),
        ("Edit: notes.txt", "ok"),
        ("probe: mark", "ok"),
        ("probe: boom", "failed"),
        ("probe: shot", "ok"),
    ],
    ("codex", "UNFINISHED"): [("Shell: sleep 30", "unfinished")],
    ("codex", "REFUSED"): [],
}

# Hooks see more than a stream does. Parallel calls make their order vary.
HOOKED_STEPS = STEPS | {
    ("claude", "DENIED"): [
        ("Fetch: http://127.0.0.1:8099/", "failed"),
        ("Edit: missing.txt", "failed"),
    ],
    ("codex", "DELEGATED"): [
        ("Agent: SUBTASK", "ok"),
        ("Edit: missing.txt", "failed"),
        ("Shell: echo from-subagent; exit 5", "failed"),
        ("Shell: sleep 3", "ok"),
    ],
    ("codex", "ODD"): [
        ("Write: a.txt, z.txt", "ok"),
        ("wait", "failed"),
        ("Shell: sleep 1; exit 2", "failed"),
        ("Shell: sleep 2", "ok"),
    ],
}

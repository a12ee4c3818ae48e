"""Rewrites `fixtures/` from the real clients: `python -m tests.ingest.importing.make_fixtures`.

Each holds what one session left in its client's folder. Only the fields that the readers use are
kept, scratch paths become /project and /scratch, and the clients' long notes become a placeholder.
"""

import json
import shutil
import tempfile

from tests.harnesses.make_fixtures import trimmed
from tests.harnesses.reading import PROJECT
from tests.harnesses.scripts import HOOKED_STEPS, SCRIPTS
from tests.ingest.importing.making import FIXTURES, write
from tests.support.agents import OfflineAgent

FIELDS = """
    type timestamp uuid parentUuid isSidechain isMeta agentId sessionId cwd message role model
    content text id name input stop_reason tool_use_id is_error toolUseResult status interrupted
    isApiErrorMessage permissionDecision decision attachment prompt toolUseId
    ordinal payload source subagent thread_spawn depth history_mode item started_at_ms
    completed_at_ms command aggregated_output exit_code server tool arguments result error kind
    receiver_thread_ids agent_thread_id agent_path call_id namespace output
    subagent_history_start_ordinal
"""
_PLACES = {"claude": ".claude/projects", "codex": ".codex/sessions"}
_READ = (None, "user", "assistant", "session_meta", "event_msg", "response_item")


def _code(script):
    return {"calls": [{"name": "exec", "input": script}]}


# Codex's default model calls tools from JavaScript, and its subagents inherit its history.
_SPAWN = {"message": "SUBTASK", "task_name": "greet"}
_IN_CODE = {
    "SUBTASK": [_code('await tools.exec_command({cmd: "echo from-subagent"})'), {"text": "Hi."}],
    "CODE": [
        _code(
            'await tools.apply_patch("*** Begin Patch\\n*** Add File: n.txt\\n+n\\n*** End Patch")'
        ),
        {"calls": [{"name": "spawn_agent", "namespace": "collaboration", "input": _SPAWN}]},
        _code('await Promise.all(["sleep 3", "exit 2"].map((cmd) => tools.exec_command({cmd})))'),
        {"text": "All done."},
    ],
}


def _kept(line):
    payload, message = line.get("payload", {}), line.get("message", {})
    if line.get("type") not in _READ and "prompt" not in line.get("attachment", {}):
        return {"type": line["type"]}
    if payload.get("type") in ("message", "agent_message"):
        payload.pop("content")
    kept = trimmed(line, FIELDS)
    if changes := payload.get("item", {}).get("changes"):
        kept["payload"]["item"]["changes"] = changes
    if str(message.get("content")).startswith("<task-notification>"):
        tags = ("<task-notif", "<tool-use-id>", "<status>", "<summary>", "<result>")
        rows = message["content"].splitlines()
        kept["message"]["content"] = "\n".join(row for row in rows if row.startswith(tags))
    return kept


def _make(client, prompt, script, command=None):
    with tempfile.TemporaryDirectory() as scratch:
        agent = OfflineAgent(client, script, scratch)
        agent.add_probe_server()
        agent.run(command or agent.command(prompt))
        place = agent.home / _PLACES[client]
        for path in [*place.rglob("*.jsonl"), *place.rglob("*.meta.json")]:
            text = path.read_text().replace(str(agent.project), PROJECT)
            lines = map(json.loads, text.replace(scratch, "/scratch").splitlines())
            within = path.relative_to(place).parts[1 if client == "claude" else 3 :]
            write(FIXTURES.joinpath(f"{client}-{prompt.lower()}", *within), map(_kept, lines))


def main():
    shutil.rmtree(FIXTURES, ignore_errors=True)
    for client, prompt in HOOKED_STEPS:
        _make(client, prompt, SCRIPTS[client])
    script = [{"match": match, "turns": turns} for match, turns in _IN_CODE.items()]
    _make("codex", "CODE", script, "codex exec -s workspace-write CODE")


if __name__ == "__main__":
    main()

"""Rewrites `fixtures/` from the real clients: `python -m tests.ingest.hooks.make_fixtures`.

A line holds a `hook` payload, a `line` that Codex had added to a transcript by then, or a line
of the same run's `stream`. They are trimmed as the streams' own fixtures are.
"""

import json
import re
import shlex
import sys
import tempfile
from pathlib import Path

from tests.harnesses.make_fixtures import STREAM_FIELDS, trimmed
from tests.harnesses.reading import PROJECT
from tests.harnesses.scripts import HOOKED_STEPS, SCRIPTS
from tests.ingest.hooks.clients import install_hooks
from tests.support.agents import OfflineAgent

FIXTURES = Path(__file__).with_name("fixtures")

_HOOK_FIELDS = """
    session_id hook_event_name cwd transcript_path agent_id agent_type tool_name tool_input
    tool_use_id parent_tool_use_id tool_response tool_calls duration_ms error is_interrupt prompt
    source reason last_assistant_message stdout stderr interrupted structuredPatch lines file
    content text type status agentId isError
"""
_TRANSCRIPT_FIELDS = f"{STREAM_FIELDS} payload call_id output"
_RECORDER = """
import glob, json, os, sys
sizes = {path: os.path.getsize(path) for path in glob.glob(sys.argv[2])}
with open(sys.argv[1], "ab", buffering=0) as log:
    log.write(json.dumps([json.load(sys.stdin), sizes]).encode() + b"\\n")
"""


def _lines(agent, prompt):
    log, transcripts = agent.scratch / "hooks", agent.home / ".codex/sessions/*/*/*/*.jsonl"
    install_hooks(agent, shlex.join([sys.executable, "-c", _RECORDER, str(log), str(transcripts)]))
    stream = agent.run(agent.command(prompt)).stdout
    copied = {}
    for payload, sizes in map(json.loads, log.read_text().splitlines()):
        for path, size in sizes.items():
            written = Path(path).read_bytes()[:size].split(b"\n")[:-1]
            for line in written[copied.get(path, 0) :]:
                if re.search(rb'"id":"call_|call_output"', line):
                    yield {"file": path, "line": trimmed(json.loads(line), _TRANSCRIPT_FIELDS)}
            copied[path] = max(len(written), copied.get(path, 0))
        yield {"hook": trimmed(_brief(payload), _HOOK_FIELDS)}
    yield from ({"stream": trimmed(json.loads(line))} for line in stream.splitlines())


def _brief(payload):
    for call in payload.get("tool_calls", ()):
        if isinstance(call["tool_response"], str) and len(call["tool_response"]) > 200:
            call["tool_response"] = "(the client's note)"
    if len(payload.get("prompt", "")) > 50:
        payload["prompt"] = payload["prompt"].partition("\n")[0]
    return payload


def main():
    FIXTURES.mkdir(exist_ok=True)
    for client, prompt in HOOKED_STEPS:
        with tempfile.TemporaryDirectory() as scratch:
            agent = OfflineAgent(client, SCRIPTS[client], scratch)
            agent.add_probe_server()
            lines = [json.dumps(line, separators=(",", ":")) for line in _lines(agent, prompt)]
        text = re.sub(
            rf'{re.escape(scratch)}/home/[^"]*?(\w+\.jsonl)', r"/scratch/\1", "\n".join(lines)
        )
        text = text.replace(str(agent.project), PROJECT).replace(scratch, "/scratch")
        (FIXTURES / f"{client}-{prompt.lower()}.jsonl").write_text(text + "\n")


if __name__ == "__main__":
    main()

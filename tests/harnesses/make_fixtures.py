"""Rewrites `fixtures/` from the real clients: `python -m tests.harnesses.make_fixtures`.

Only the fields that the adapters read are kept. Scratch paths become /project and /scratch, and
the clients' own long notes to the model become a placeholder.
"""

import json
import tempfile

from tests.harnesses.reading import FIXTURES, PROJECT
from tests.harnesses.scripts import SCRIPTS, STEPS
from tests.support.agents import OfflineAgent

STREAM_FIELDS = """
    type subtype session_id uuid cwd message role content text id name input tool_use_id is_error
    parent_tool_use_id tool_use_result status interrupted is_backgrounded summary result source
    data is_api_error_message thread_id item command aggregated_output exit_code changes path kind
    server tool arguments error structured_content prompt
"""
_KEPT_WHOLE = ("input", "arguments", "tool_input")


def trimmed(value, fields=STREAM_FIELDS):
    if isinstance(value, list):
        return [trimmed(item, fields) for item in value]
    if not isinstance(value, dict):
        return value
    return {
        name: item if name in _KEPT_WHOLE else trimmed(_without_notes(name, item), fields)
        for name, item in value.items()
        if name in fields.split()
    }


def _without_notes(name, value):
    if name not in ("content", "text") or not isinstance(value, str):
        return value
    first = value.partition("\n\n")[0]
    return first if len(first) < 50 else "(the client's note)"


def main():
    for client, prompt in STEPS:
        with tempfile.TemporaryDirectory() as scratch:
            agent = OfflineAgent(client, SCRIPTS[client], scratch)
            agent.add_probe_server()
            output = agent.run(agent.command(prompt)).stdout.decode()
        output = output.replace(str(agent.project), PROJECT).replace(scratch, "/scratch")
        lines = [trimmed(json.loads(line)) for line in output.splitlines()]
        text = "".join(json.dumps(line, separators=(",", ":")) + "\n" for line in lines)
        (FIXTURES / f"{client}-{prompt.lower()}.jsonl").write_text(text)


if __name__ == "__main__":
    main()

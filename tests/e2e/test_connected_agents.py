"""The real Claude Code and Codex, set up as a user would, record themselves side by side."""

import json
import shlex
from pathlib import Path

import pytest

from tests.ingest.hooks.clients import REVIEW
from tests.support import ffmpeg
from tests.support.agents import OfflineAgent, client_argv, gapreel_call, shell_call

ROOT = Path(__file__).parents[2]
LAUNCHER = 'gapreel launcher install --dir "$HOME/.local/bin"'

# Codex starts once Claude is recording, and Claude goes on once Codex is, so the two overlap.
SHELL = {
    "claude": ["touch one; until [ -e two ]; do sleep 0.1; done", "echo walnut; exit 3"],
    "codex": ["touch two", "echo harbour; exit 3"],
}
BOTH = f"""
gapreel grants add claude-code --scope 'rec:*'
gapreel grants add codex --scope 'rec:*'
{shlex.join(client_argv("claude", "AS-claude"))} >../claude.jsonl & claude=$!
until [ -e one ]; do kill -0 $claude; sleep 0.1; done
{shlex.join(client_argv("codex", "AS-codex"))} >../codex.jsonl
test -e two
wait $claude
for id in $(ls "$GAPREEL_HOME/recordings"); do gapreel rec get $id --json >../$id.json; done
gapreel daemon stop
"""


class Machine(OfflineAgent):
    def __init__(self, scratch, plugin):
        script = [{"match": f"AS-{name}", "turns": turns(name, plugin)} for name in SHELL]
        super().__init__("codex", script, scratch)

    def ask(self, words):
        return json.loads(self.sh(f"gapreel {words} --json || true").stdout)

    def states(self, verb):
        return [client["state"] for client in self.ask(f"connect {verb}")["data"]["clients"][:2]]

    def trust(self):
        answer = self.ask("hooks doctor codex")
        return answer["ok"], {hook["trust"] for hook in answer.get("data", answer)["hooks"]}


def turns(client, plugin):
    start = {"target": {"kind": "terminal"}, "label": client}
    calls = [
        gapreel_call(client, "rec_start", plugin=plugin, **start),
        *(shell_call(client, command) for command in SHELL[client]),
        gapreel_call(client, "rec_mark", plugin=plugin, note=f"By {client}"),
        gapreel_call(client, "rec_review", plugin=plugin, turn="last"),
        gapreel_call(client, "rec_stop", plugin=plugin),
        gapreel_call(client, "rec_export", plugin=plugin, profile="clips_only"),
    ]
    return [*({"calls": [call]} for call in calls), {"text": "Done."}]


def assert_both_record_their_own_work(machine):
    machine.sh(BOTH)
    recordings = [json.loads(path.read_text())["data"] for path in machine.scratch.glob("rec_*")]
    assert sorted(recording["label"] for recording in recordings) == ["claude", "codex"]
    for recording in recordings:
        client, events = recording["label"], recording["events"]
        actions = [(e["label"], e["status"], e["source"]) for e in events if e["kind"] == "action"]
        assert actions == [
            (f"Shell: {SHELL[client][0]}", "ok", "hook"),
            (f"Shell: {SHELL[client][1]}", "failed", "hook"),
        ]
        assert [e["note"] for e in events if e["kind"] == "mark"] == [f"By {client}"]
        assert (recording["project"], recording["health"]["complete"]) == ("project", True)

        [reel] = Path(recording["path"]).rglob("*.mp4")
        heard = (machine.scratch / f"{client}.jsonl").read_text()
        assert str(reel) in heard
        assert '"verdict":"failed"' in heard.replace("\\", "")
        assert ffmpeg.decodes_cleanly(reel)
        picture = ffmpeg.seek(reel, ffmpeg.duration_ms(reel) - 200)
        text = ffmpeg.read_text(picture, machine.scratch)
        assert ("walnut" in text, "harbour" in text) == (client == "claude", client == "codex")


@pytest.mark.timeout(600)
def test_connected_clients_record_side_by_side_once_codex_trusts_the_hooks(tmp_path):
    machine = Machine(tmp_path, plugin=False)
    machine.sh(f"{LAUNCHER}; gapreel hooks install claude-code; gapreel hooks install codex")
    assert machine.states("install") == ["connected", "connected"]
    # Another tool's hook, after Gapreel's in the list.
    path = machine.project / ".codex/hooks.json"
    settings = json.loads(path.read_text())
    settings["hooks"]["Stop"].append({"hooks": [{"type": "command", "command": "touch theirs"}]})
    path.write_text(json.dumps(settings))

    assert machine.trust() == (False, {"untrusted"})
    machine.sh(REVIEW)
    machine.sh("gapreel hooks uninstall codex; gapreel hooks install codex")
    assert machine.trust() == (True, {"trusted"})
    assert_both_record_their_own_work(machine)
    assert (machine.project / "theirs").exists()

    machine.sh("gapreel hooks install codex --always")
    assert machine.trust() == (False, {"untrusted"})


@pytest.mark.timeout(600)
def test_the_plugin_is_valid_and_records_in_both_clients(tmp_path):
    machine = Machine(tmp_path, plugin=True)
    config = machine.home / ".codex/config.toml"
    config.write_text(f"mcp_optional_startup_grace_ms = 0\n{config.read_text()}")
    market = shlex.quote(str(ROOT))
    prompt = machine.sh(f"""
        {LAUNCHER}
        claude plugin validate --strict {market}
        claude plugin validate --strict {market}/skill
        claude plugin marketplace add {market}
        claude plugin install gapreel@gapreel
        codex plugin marketplace add {market}
        codex plugin add gapreel@gapreel
        codex debug prompt-input Hello
    """)
    assert "gapreel/SKILL.md" in prompt.stdout.decode()
    assert machine.states("install") == ["plugin", "plugin"]
    assert machine.trust() == (False, {"untrusted"})
    machine.sh(REVIEW)
    assert machine.trust() == (True, {"trusted"})
    assert_both_record_their_own_work(machine)
    lines = map(json.loads, (tmp_path / "claude.jsonl").read_text().splitlines())
    started = next(line for line in lines if line.get("subtype") == "init")
    assert "gapreel:gapreel" in started["skills"]

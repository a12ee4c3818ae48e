"""What the model behind each real client receives from Gapreel's tools, after `gapreel init`."""

import base64
import json
import re
import shlex
import sys
import tempfile
from io import BytesIO
from pathlib import Path
from typing import NamedTuple

import pytest
from PIL import Image

from tests.support.agents import OfflineAgent, gapreel_call, shell_call
from tests.support.install import BIN

ROOT = Path(__file__).parents[2]
SITE = "http://localhost:8000"
ROWS = 1500
# Quotes grow as JSON, and the rest grows as UTF-8.
PAGE = (
    "<!doctype html><meta charset=utf-8><title>Stock</title><body style='background:#0f0'>"
    "<button onclick=\"this.textContent='Counted'\">Count</button>"
    + "".join(f'<p>Row {row:04} "größe" 在庫あり</p>' for row in range(ROWS))
)
SPEC = f"""\
version: 1
name: Stock
steps:
  - {{do: navigate, url: "{SITE}/short.html"}}
  - {{do: expect, text: Sold out, timeout_ms: 100}}
"""
CALLS = {
    "navigate": ("browser_navigate", {"url": f"{SITE}/"}),
    "snapshot": ("browser_snapshot", {}),
    "leave": ("browser_navigate", {"url": f"{SITE}/short.html"}),
    "start": ("rec_start", {"target": {"kind": "browser_tab"}}),
    "click": ("browser_click", {"role": "button", "text": "Count"}),
    "expect": ("browser_expect", {"text": "Counted", "timeout_ms": 30_000}),
    "screenshot": ("browser_screenshot", {}),
    "stop": ("rec_stop", {}),
    "context": ("rec_context", {}),
    "replay": ("spec_replay", {"paths": ["stock.yaml"]}),
    "elsewhere": ("browser_navigate", {"url": "http://127.0.0.1:8000/"}),
    "delete": ("rec_delete", {"recording_id": "last"}),
}
VERBS = ["status", "daemon start", "daemon stop", "doctor", "review", "pr comment", "run -- true"]
LONG = [pytest.param(name, marks=pytest.mark.long) for name in ("gemini", "copilot", "opencode")]


class Received(NamedTuple):
    text: str
    pictures: list


def leaves(value):
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for each in value.values() if isinstance(value, dict) else value:
            yield from leaves(each)


def received(log, names):
    """For each call, what follows it in the request that first holds its result."""
    found = {}
    for line in log.read_text().splitlines():
        path, body = json.loads(line).values()
        if "countTokens" in path:
            continue
        history = body.get("messages") or body.get("input") or body.get("contents") or []
        turns = [re.findall(r"mock_c0_t(\d+)_0", json.dumps(each)) for each in history]
        if played := [int(turn) for each in turns for turn in each]:
            call = next(place for place, each in enumerate(turns) if str(max(played)) in each)
            words, pictures = [], []
            for leaf in leaves(history[call + 1 :]):
                if picture := re.fullmatch(r"(?:data:image/.*,)?((?:iVBOR|/9j/)\S+)", leaf):
                    pictures.append(Image.open(BytesIO(base64.b64decode(picture[1]))))
                else:
                    words.append(leaf)
            found.setdefault(names[max(played)], Received("\n".join(words), pictures))
    return found


def drive(client, scratch, set_up=None):
    calls = {name: gapreel_call(client, tool, **given) for name, (tool, given) in CALLS.items()}
    if client == "codex":
        line = "; ".join(f"echo '== {verb}'; gapreel {verb} 2>&1" for verb in VERBS)
        calls["shell"] = shell_call(client, line)
        calls["shell"]["input"] |= {"yield_time_ms": 30_000, "login": False}
    turns = [*({"calls": [call]} for call in calls.values()), {"text": "Done."}]
    agent = OfflineAgent(client, [{"match": "STOCK", "turns": turns}], scratch)
    (agent.project / "index.html").write_text(PAGE)
    (agent.project / "short.html").write_text(PAGE.partition("<p>")[0])
    (agent.project / "stock.yaml").write_text(SPEC)
    name = "claude-code" if client == "claude" else client
    scopes = "rec:read rec:write browser:browse browser:act browser:observe"
    lines = f"""set -e
        {sys.executable} -m http.server 8000 --bind 127.0.0.1 2>/dev/null >&2 &
        {set_up or f"gapreel init --yes --client {name}"}
        gapreel grants add {name} --scope {scopes} --site 'localhost:*'
        {agent.command("STOCK")} >../said
        gapreel daemon stop
    """
    log = scratch / "requests.jsonl"
    env = {"GAPREEL_HOME": scratch / "data", "GAPREEL_PORT": "0", "MODEL_LOG": log}
    # OpenCode withholds pictures from a model that it does not know to take them.
    seeing = {"mock": {"modalities": {"input": ["text", "image"], "output": ["text"]}}}
    env["OPENCODE_CONFIG_CONTENT"] = json.dumps({"provider": {"mock": {"models": seeing}}})
    # Chromium makes a socket there, whose path must be short.
    with tempfile.TemporaryDirectory() as short:
        done = agent.run(lines, env=env | {"TMPDIR": short}, path=[BIN], timeout=280)
    assert done.returncode == 0, (done.stdout[-2000:], done.stderr[-2000:])
    return {"init": Received(done.stdout.decode(), []), **received(log, list(calls))}


def is_green_in_part(picture):
    pixels = picture.convert("RGB").resize((40, 40)).getcolors(1600)
    return sum(count for count, (r, g, b) in pixels if g > 200 and max(r, b) < 60) > 80


@pytest.mark.timeout(300)
@pytest.mark.parametrize("client", ["codex", "claude", *LONG])
def test_a_model_drives_a_browser_and_receives_a_whole_snapshot_and_the_pictures(client, tmp_path):
    got = drive(client, tmp_path)
    assert "Stock" in got["navigate"].text
    assert re.search(r'"id": ?"evt-', got["expect"].text), got["expect"].text
    assert re.search("approval_required|confirmation_unavailable", got["elsewhere"].text)

    page = got["snapshot"].text
    rows = [int(row) for row in re.findall(r'Row (\d{4}) \\?"größe\\?" 在庫あり"?\n', page)]
    assert rows == list(range(len(rows))) and len(rows) > 250, page[:3000]
    [offset] = re.findall(r"repeat with offset (\d+)", page)
    tree = page[page.index("\n- ") + 1 : page.index("\nThere ")]
    assert len(tree) + 1 == int(offset), "the next page begins where this one ends"
    if client in ("codex", "claude"):
        assert len(tree) > 47_900

    if client == "copilot":
        # It takes the pictures, but sends none to a provider of the user's own.
        said = (tmp_path / "said").read_text()
        assert said.count('"binaryResultsForLlm":[{"type":"image"') == 3
    else:
        for name in ("screenshot", "context", "replay"):
            assert [is_green_in_part(each) for each in got[name].pictures] == [True], name
    assert re.search(r"^#+ Steps$", got["context"].text, re.MULTILINE)
    assert "Sold out" in got["replay"].text

    if client == "codex":
        assert "without asking" in " ".join(got["init"].text.split())
        assert "MCP tool call cancelled" in got["delete"].text
        answers = got["shell"].text.split("== ")[1:]
        assert len(answers) == len(VERBS)
        for answer in answers:
            assert "Codex's sandbox" in answer and "MCP tools" in answer, answer
            assert "`gapreel daemon" not in answer


@pytest.mark.long
@pytest.mark.timeout(300)
def test_codexs_plugin_drives_a_browser_with_the_setting_that_connect_names(tmp_path):
    table = '[plugins."gapreel@gapreel".mcp_servers.gapreel]'
    setting = 'default_tools_approval_mode = "approve"'
    set_up = f"""
        gapreel launcher install --dir "$HOME/.local/bin"
        sed -i '1i mcp_optional_startup_grace_ms = 0' ~/.codex/config.toml
        codex plugin marketplace add {shlex.quote(str(ROOT))}
        codex plugin add gapreel@gapreel
        gapreel connect status --client codex
        printf '%s\\n' '{table}' '{setting}' >>~/.codex/config.toml
    """
    got = drive("codex", tmp_path, set_up)
    assert f"{setting} under {table}" in " ".join(got["init"].text.split())
    assert len(got["snapshot"].text) > 47_900 and "truncated" not in got["snapshot"].text

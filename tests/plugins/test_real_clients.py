"""A gate, a sink and a large screenshot, with a real agent, its hooks, MCP and Chromium."""

import json
import random
import sys
import tempfile

import av
import pytest
from PIL import Image

from tests.ingest.hooks.clients import REVIEW
from tests.ingest.hooks.rig import journal
from tests.support.agents import OfflineAgent, gapreel_call, shell_call
from tests.support.install import BIN
from tests.support.texts import stored_text

SITE, ORANGE = "http://localhost:8000", (250, 120, 0)
SCOPES = "rec:read rec:write browser:browse browser:act browser:observe"


def screenshot(path):
    """Of about 2 MB, with an orange middle."""
    image = Image.frombytes("RGB", (1100, 700), random.Random(1).randbytes(3 * 1100 * 700))
    image.paste(ORANGE, (400, 250, 700, 450))
    image.save(path)


def script(client, picture):
    shot = {"name": "mcp__probe__shot", "input": {"path": str(picture)}}
    calls = [
        shell_call(client, "cat staff.csv"),
        shell_call(client, "echo payroll 7 > sum.txt"),
        shot | {"name": "shot", "namespace": "mcp__probe"} if client == "codex" else shot,
        gapreel_call(client, "browser_navigate", url=f"{SITE}/"),
        gapreel_call(client, "browser_fill", role="textbox", value="private words"),
        gapreel_call(client, "browser_navigate", url=f"{SITE}/payroll.html"),
        gapreel_call(client, "browser_click", role="button", text="Pay Ann"),
        gapreel_call(client, "browser_screenshot"),
        shell_call(client, "python3 -m unittest -q test_cart"),
    ]
    turns = [*({"calls": [call]} for call in calls), {"text": "Done."}]
    return [{"match": "TIDY", "turns": turns}]


def orange_s(reel):
    with av.open(reel) as video:
        frames = ((f.time, f.to_ndarray(format="rgb24")[340, 640]) for f in video.decode(video=0))
        times = [at for at, pixel in frames if list(pixel) == pytest.approx(ORANGE, abs=25)]
    return times[-1] - times[0] if times else 0


@pytest.mark.long
@pytest.mark.timeout(600)
@pytest.mark.parametrize("client", ["claude", "codex"])
def test_what_is_refused_reaches_nothing_and_a_screenshot_reaches_each_reel(tmp_path, site, client):
    screenshot(picture := tmp_path / "shot.png")
    agent = OfflineAgent(client, script(client, picture), tmp_path / "agent")
    agent.add_probe_server()
    files = {
        "staff.csv": "Ann,payroll,7\n",
        "index.html": "<input aria-label=Note>",
        "test_cart.py": "import unittest\nclass T(unittest.TestCase):\n    def test(self): pass\n",
    }
    for name, text in files.items():
        (agent.project / name).write_text(text)
    (agent.project / "payroll.html").write_text("<button>Pay Ann</button>")
    name, out = "claude-code" if client == "claude" else client, tmp_path / "out"
    out.mkdir()
    lines = f"""set -e
        {sys.executable} -m http.server 8000 --bind 127.0.0.1 2>/dev/null >&2 &
        gapreel init --yes --client {name}
        {REVIEW if client == "codex" else ""}
        gapreel grants add {name} --scope {SCOPES} --site 'localhost:*'
        gapreel config set plugins.gates rule
        gapreel config set plugins.sinks log
        gapreel config set capture.deny_tools mcp__gapreel__browser_fill
        gapreel config set capture.strip_screenshots false
        gapreel daemon start
        {agent.command("TIDY")} >../said
        gapreel review last --json >{out}/review.json
        gapreel otlp get last --details >{out}/trace.json
        gapreel rec export last --profile highlights -o {out}/highlights.mp4
        gapreel rec export last --profile clips_only -o {out}/clips_only.mp4
        gapreel rec export last --profile clips_only --purpose demo -o {out}/demo.mp4
        gapreel daemon stop
    """
    data = tmp_path / "data"
    env = {"GAPREEL_HOME": data, "GAPREEL_PORT": "0", "PYTHONPATH": site}
    with tempfile.TemporaryDirectory() as short:  # Chromium makes a socket there.
        done = agent.run(lines, env=env | {"TMPDIR": short}, path=[BIN], timeout=580)
    assert done.returncode == 0, (done.stdout[-2000:], done.stderr[-2000:])

    (folder,) = (data / "recordings").iterdir()
    stored = [*folder.rglob("*"), *data.glob("*.*"), site / "seen", *out.iterdir()]
    for path in (each for each in stored if each.is_file()):
        text = stored_text(path).encode() if path.suffix == ".rows" else path.read_bytes()
        assert not any(each in text for each in (b"payroll", b"Pay Ann", b"private words")), path
    review = json.loads((out / "review.json").read_text())["data"]
    assert (review["verdict"], review["unmasked_images"]) == ("incomplete", 1)
    assert "capture.deny_tools" in str(journal(folder, "missing"))
    assert [check["result"] for check in review["checks"]] == ["passed"]
    tools = [line["tool"] for line in journal(folder, "action_begin")]
    assert [each for each in tools if "browser" in each] == ["browser_navigate"]
    seen = map(json.loads, (site / "seen").read_text().splitlines())
    assert [each["tool"] for each in seen if each["kind"] == "call"] == tools
    assert len(list(folder.glob("stills/*"))) == 1
    assert all(orange_s(reel) > 0.8 for reel in out.glob("*.mp4"))

"""What a replay leaves behind, through the command line, the SDK and MCP."""

import json
import re
import signal
import uuid
from pathlib import Path
from xml.etree import ElementTree

import pytest
from PIL import Image

from tests.browser.conftest import LOOPBACK, USUAL_SCOPES
from tests.support.install import eventually
from tests.support.mcp import McpClient

TILL = """<body style="background: {}"><input aria-label=Seat
oninput="said.innerText = `${{value.length}} digits at ${{innerWidth}}`"><p id=said></p>{}"""
PAY = "<button id={} onclick=\"said.innerText = 'Paid'\">Pay</button>"
BLUE, YELLOW = (0, 0, 255), (255, 255, 0)
BY_HAND = """version: 1
params: {seat: }
steps:
- {do: navigate, url: /%s}
- {do: fill, element: {role: textbox, text: Seat}, param: seat, timeout_ms: 30000}
- {do: expect, text: 6 digits at %d, timeout_ms: 30000}
- {do: click, element: {selector: '#old', role: button, text: Pay}%s}
"""


@pytest.fixture(scope="module")
def recorded(shared, site):
    """A spec whose page was blue and had a button, and is now yellow and has none."""
    client = shared.client(f"recorder-{uuid.uuid4()}")
    client.browser_tab_new(site.add(TILL.format("blue", PAY.format("pay")), path="/till-gone"))
    client.rec_start(target={"kind": "browser_tab"}, label="Pay <now>")
    client.browser_expect(text="Pay", timeout_ms=30_000)
    client.browser_click(role="button", text="Pay")
    client.rec_stop()
    client.browser_tab_close()
    site.add(TILL.format("yellow", "Pay later"), path="/till-gone")
    site.add(TILL.format("white", PAY.format("new")), path="/till")
    return client.rec_transpile().text


def has(image, across, colour):
    pixel = image.getpixel((int(image.width * across), image.height * 2 // 3))
    return all(abs(seen - wanted) < 30 for seen, wanted in zip(pixel, colour, strict=True))


@pytest.fixture(scope="module")
def suite(shared, site, recorded, tmp_path_factory):
    """One run over a broken, an invalid and a passing spec."""
    root = tmp_path_factory.mktemp("suite")
    (root / "specs").mkdir()
    (root / "specs/broken.yaml").write_text(recorded + "# The end\n")
    (root / "specs/invalid.yaml").write_text("version: 1\nsteps:\n- do: clik\n")
    (root / "specs/passing.yaml").write_text(BY_HAND % ("till", 640, ", timeout_ms: 30000"))
    options = ["--base-url", site.url(""), "--viewport=640x480", "--timeout-ms=300", "--update"]
    outputs = ["--junit=out/junit.xml", "--artifacts=out"]
    env = {"GAPREEL_PARAM_SEAT": "overruled"}
    done = shared.cli(
        "replay", "specs", *options, *outputs, "--param=seat=480913", cwd=root, env=env
    )
    print(done.out, done.err)
    return root, done


def line_of_click(recorded):
    return next(n for n, line in enumerate(recorded.splitlines(), 1) if "do: click" in line)


def test_each_spec_has_its_result_though_one_is_invalid(suite, recorded):
    _, done = suite
    verdicts = [line for line in done.out.splitlines() if not line.startswith(" ")]
    assert verdicts[0].startswith(f"✗ specs/broken.yaml:{line_of_click(recorded)}  step 3 of 3")
    assert verdicts[1].startswith("✗ specs/invalid.yaml:3  ")
    assert verdicts[2].startswith("✓ specs/passing.yaml  4 steps in ")
    assert (verdicts[3], done.returncode) == ("1 passed, 1 failed, 1 invalid", 2)


def test_a_failure_shows_the_recorded_page_beside_the_present_one(suite):
    root, done = suite
    assert "picture   out/broken.failure.jpg" in done.out
    with Image.open(root / "out/broken.failure.jpg") as picture:
        assert has(picture, 0.25, BLUE) and has(picture, 0.75, YELLOW)
    assert (root / "out/broken.failure.mp4").read_bytes()[4:8] == b"ftyp"


def test_junit_tells_a_failure_from_an_error(suite, recorded):
    broken, invalid, passing = ElementTree.parse(suite[0] / "out/junit.xml").iter("testcase")
    assert (broken.get("name"), broken.get("line")) == ("Pay <now>", str(line_of_click(recorded)))
    assert "Pay" in broken.find("failure").get("message")
    assert "[[ATTACHMENT|out/broken.failure.mp4]]" in broken.findtext("system-out")
    assert "clik" in invalid.find("error").text
    assert [each.tag for each in passing] == ["system-out"] and float(passing.get("time")) > 0


def test_update_changes_only_the_spec_that_passed(suite, recorded):
    root, done = suite
    assert "step 4 was found by role: #old is now #new" in done.out
    assert "#new" in (root / "specs/passing.yaml").read_text()
    assert (root / "specs/broken.yaml").read_text() == recorded + "# The end\n"


def test_the_times_are_written_beside_the_spec(suite, shared):
    times = json.loads((suite[0] / "specs/broken.compare.json").read_text())
    original = shared.client().rec_get(times["original_recording_id"])
    replay = shared.client().rec_get(times["replay_recording_id"])
    assert (times["version"], times["passed"], times["speedup"]) == (1, False, None)
    assert times["recorded_ms"] == original.duration_ms
    assert times["replay_ms"] >= 300 and replay.label == "Replay: Pay <now>"


def test_an_agent_gets_its_servers_parameters_and_a_picture_but_writes_nothing(
    shared, site, recorded
):
    name, spec = f"agent-{uuid.uuid4().hex}", shared.cwd / f"{uuid.uuid4().hex}.yaml"
    original = re.search(r"rec_[0-9a-f]{16}", recorded)[0]
    spec.write_text(BY_HAND % ("till-gone", 1280, "") + f"recorded: {{recording_id: {original}}}\n")
    owner, scopes = shared.client(), set(USUAL_SCOPES) - {"rec:read"}
    owner.grant_add(name, sorted(scopes), sites=LOOPBACK)
    with McpClient(shared, name=name, env={"GAPREEL_PARAM_SEAT": "480913"}) as mcp:
        assert "env_params" not in json.dumps(mcp.request("tools/list"))
        answer = mcp.call("spec_replay", paths=[spec.name], base_url=site.url(""), timeout_ms=300)
    owner.grant_revoke(name)
    [item] = answer["structuredContent"]["items"]
    assert (item["failure"]["step"], item["failure"]["line"]) == (4, 7)
    assert [part["type"] for part in answer["content"]] == ["text", "image"]
    with Image.open(item["failure"]["frame_path"]) as picture:
        assert has(picture, 0.25, YELLOW), "without rec:read, the original is not shown"
    assert Path(item["reel_path"]).exists() and not spec.with_suffix(".compare.json").exists()


def test_ctrl_c_ends_the_replay_and_the_report_says_so(shared, site, tmp_path):
    label, owner = uuid.uuid4().hex, shared.client()
    steps = [
        {"do": "navigate", "url": site.add("Waiting")},
        {"do": "expect", "text": "Never", "timeout_ms": 100_000},
    ]
    (tmp_path / "slow.yaml").write_text(json.dumps({"version": 1, "name": label, "steps": steps}))
    with shared.popen("replay", "slow.yaml", "--junit=out.xml", cwd=tmp_path) as process:
        [made] = eventually(lambda: [e for e in owner.rec_list(query=label).items if e.actions])
        process.send_signal(signal.SIGINT)
        assert process.wait() == 130
    eventually(lambda: owner.rec_get(made.recording_id).state != "recording", 20)
    eventually(lambda: steps[0]["url"] not in str(owner.browser_tab_list()), 20)
    assert ElementTree.parse(tmp_path / "out.xml").find(".//error").get("type") == "interrupted"

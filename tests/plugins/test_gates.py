import subprocess
from dataclasses import replace

import pytest

from gapreel.recording import plugins
from gapreel.recording.live import Origin
from gapreel.recording.plugins import process
from gapreel.review import review_of
from gapreel.timeline import events as e
from gapreel.timeline.scrub import Scrubber
from gapreel_sdk.arguments import RecStart
from gapreel_sdk.errors import GapreelError
from gapreel_sdk.settings import STRIP_SCREENSHOTS
from tests.ingest.hooks.rig import call, caller, event
from tests.ingest.test_tool_images import anthropic
from tests.support.install import eventually

LEFT_OUT = "part of the run was left out by the setting plugins.gates"


def shell(command, output="", call_id=None):
    given = {"tool_input": {"command": command}}
    yield call("PreToolUse", call_id or command, **given)
    yield call("PostToolUse", call_id or command, tool_response={"stdout": output}, **given)


def passing(call_id="tests"):
    return shell("pytest", "===== 3 passed in 0.01s =====", call_id)


def stored(rig):
    return b"".join(path.read_bytes() for path in rig.home.path.rglob("*") if path.is_file())


def test_a_plug_in_that_is_not_turned_on_is_not_imported(rig, site):
    recording = rig.start()
    rig.hear(*shell("cat payroll"))
    assert len(rig.steps(recording)) == 1 and not (site / "imported").exists()


def test_a_refused_step_keeps_its_own_turn_from_passing_however_soon_it_follows(rig):
    rig.gates("rule")
    recording = rig.start()
    for turn, command in enumerate(["ls", "cat payroll", "rm payroll"]):
        rig.hear(event("UserPromptSubmit", prompt=f"Task {turn}"))
        rig.pass_time(0)
        rig.hear(*passing(f"tests {turn}"), *shell(command), event("Stop"))
        review = review_of(rig.timeline(recording), turn=turn + 1)
        assert review.verdict == ("incomplete" if turn else "passed")
    assert b"payroll" not in stored(rig)


@pytest.mark.parametrize(
    ("word", "trouble", "goes_on"),
    [
        ("raise", "failed with ValueError at trial.py:12", True),
        ("shrug", "answered neither True nor False", True),
        ("crash", "crashed", False),
        ("hang", "gave no answer in 0.2 s", False),
    ],
)
def test_a_gate_that_fails_refuses_and_health_says_why(rig, monkeypatch, word, trouble, goes_on):
    monkeypatch.setattr(process, "REST_S", 600)
    rig.gates("rule")
    recording = rig.start()
    with monkeypatch.context() as patch:
        patch.setattr(plugins, "GATE_S", 0.2 if word == "hang" else 60)
        rig.hear(*shell(f"echo {word} private"))
    rig.hear(*passing())
    assert rig.holes(recording) == [f"{LEFT_OUT} (rule {trouble})"]
    assert len(rig.steps(recording)) == goes_on and b"private" not in stored(rig)
    assert review_of(rig.timeline(recording)).verdict == "incomplete"


def test_a_gate_that_crashed_is_started_again(rig, monkeypatch):
    monkeypatch.setattr(process, "REST_S", 0)
    rig.gates("rule")
    recording = rig.start()
    rig.hear(*shell("crash"))
    eventually(lambda: not rig.open_recordings.plugins.notices())
    rig.hear(*shell("ls"))
    assert len(rig.steps(recording)) == 1


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ('plugins.gates = ["absent"]', "absent is not installed"),
        ('plugins.gates = ["rule"', "settings.toml cannot be read"),
    ],
)
def test_a_gate_that_cannot_be_asked_refuses_everything(rig, settings, cause):
    rig.home.settings.write_text(settings)
    recording = rig.start()
    recording.mark("private", "info", Origin("sdk"))
    assert rig.holes(recording) == [f"{LEFT_OUT} ({cause})"] and b"private" not in stored(rig)


def test_claimed_and_browser_steps_pass_the_gate_and_a_failure_still_shows(rig):
    rig.gates("rule")
    recording, browser = rig.start(), Origin("browser")
    recording.end_action(recording.begin_action("Open payroll", Origin("sdk")).id, "failed")
    act = e.BrowserAct(operation="browser_click", tab="1", url="http://127.0.0.1/payroll")
    recording.end_action(recording.begin_action("Click", browser).id, "ok", act=act)
    assert recording.mark("payroll", "info", browser, with_still=True).still is None
    recording.mark("No payroll", "critical", Origin("agent"))
    recording.note(e.Diagnosed(at_ms=0, problem="console", message="payroll is undefined"))
    button = e.Element(tag="button", name="payroll")
    recording.note(e.Pointed(at_ms=0, action="click", element=button))
    timeline = rig.timeline(recording)
    assert [step.label[:8] for step in timeline.steps] == ["Click", "An error"]
    assert review_of(timeline).verdict == "failed" and b"payroll" not in stored(rig)


def test_words_of_hooks_reach_neither_the_journal_nor_the_title(rig):
    rig.gates("rule")
    rig.hear(
        event("UserPromptSubmit", prompt="Sum the payroll"),
        *shell("ls", "payroll.csv"),
        call("PermissionRequest", tool_input={"command": "cat payroll"}),
        event("SubagentStop", agent_id="a", last_assistant_message="The payroll is long"),
        event("Stop", last_assistant_message="The payroll is 7"),
        always=True,
    )
    (log,) = rig.logs
    assert [(each.status, each.output) for each in rig.actions(log)] == [("ok", None)]
    assert b"payroll" not in stored(rig)


def test_what_is_refused_does_not_come_back_in_the_diff(rig, tmp_path):
    rig.gates("rule")
    (project := tmp_path / "project").mkdir()
    subprocess.run(["git", "init", "-q"], cwd=project, check=True)
    owner = replace(caller("s"), cwd=str(project))
    starting = rig.open_recordings.start(
        owner, RecStart({"kind": "none"}), Scrubber(), lambda: None
    )
    recording = rig.wait(starting)
    recording.work_tree.look().result()
    files = {"a.txt": "open", "b.txt": "payroll", "payroll.csv": "1", "c.txt": "private"}
    given = {"file_path": str(project / "c.txt"), "content": "private", "for": "payroll"}
    rig.hear(call("PreToolUse", "w", "Write", tool_input=given))
    for name, text in files.items():
        (project / name).write_text(f"{text}\n")
    recording.work_tree.look().result()
    review = review_of(rig.timeline(recording), patch=True)
    withheld = {file.path: file.withheld for file in review.changes.files}
    assert withheld == {"a.txt": None, "b.txt": "denied", "c.txt": "denied"}
    assert b"payroll" not in stored(rig) and b"private" not in stored(rig)


def test_an_image_is_left_out_with_its_result(rig):
    rig.gates("rule")
    STRIP_SCREENSHOTS.write(rig.home, "off")
    recording = rig.start()
    for text in ("payroll", "cart"):
        blocks = [{"type": "text", "text": text}, *anthropic()]
        rig.hear(call("PostToolUse", str(len(text)), "mcp__desk__shot", tool_response=blocks))
    assert [path.name for path in recording.folder.path.glob("stills/*")] == ["evt-003.png"]


def test_a_gate_can_refuse_a_whole_recording(rig):
    rig.gates("rule")
    asked = RecStart({"kind": "none"}, label="The payroll")
    with pytest.raises(GapreelError, match=r"refused by the setting plugins.gates \(rule\)"):
        rig.wait(rig.open_recordings.start(caller("s"), asked, Scrubber(), lambda: None))
    assert b"payroll" not in stored(rig)

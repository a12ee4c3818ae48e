import subprocess
from dataclasses import replace

import pytest

from gapreel.capture.terminal import TerminalSource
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
from tests.support.install import eventually, stored_bytes
from tests.support.texts import stored_text

LEFT_OUT = "part of the run was left out by the setting plugins.gates"


def shell(command, output="", call_id=None):
    given = {"tool_input": {"command": command}}
    yield call("PreToolUse", call_id or command, **given)
    yield call("PostToolUse", call_id or command, tool_response={"stdout": output}, **given)


def passing(call_id="tests"):
    return shell("pytest", "===== 3 passed in 0.01s =====", call_id)


def printed(rig, parts):
    """A plain command's recording, and its rows. None stands for output that was skipped."""
    rig.gates("rule")
    run = rig.run(command=["make"])
    run.recording.start_filming(TerminalSource(run.recording.scrubber, "make"))
    for part in parts:
        run.stderr(part) if part else run.scrolled()
        rig.timeline(run.recording)  # It waits for the rows to be stored.
    run.ended(0)
    rig.wait(rig.open_recordings.stop(run.recording))
    return run.recording, stored_text(run.recording.folder.rows)


def stored(rig):
    return stored_bytes(rig.home.path)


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
    monkeypatch.setattr(plugins, "GATE_S", 60)
    rig.gates("rule")
    recording = rig.start()
    for note in ("crash", "Next"):
        recording.mark(note, "info", Origin("sdk"))
    assert [step.label for step in rig.timeline(recording).steps] == ["Next"]


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ('plugins.gates = ["absent"]', "absent is not installed"),
        ('plugins.gates = ["broken"]', "broken could not be loaded: ModuleNotFoundError"),
        ('plugins.gates = ["rule"', "settings.toml cannot be read"),
    ],
)
def test_a_gate_that_cannot_be_asked_refuses_everything(rig, settings, cause):
    rig.home.settings.write_text(settings)
    recording = rig.start()
    recording.mark("private", "info", Origin("sdk"))
    (reason,) = rig.holes(recording)
    assert reason.startswith(f"{LEFT_OUT} ({cause}") and b"private" not in stored(rig)


def test_a_gate_that_hangs_as_it_loads_does_not_keep_a_recording_from_starting(rig, monkeypatch):
    monkeypatch.setattr(plugins, "FIRST_LOADING_S", 0.1)
    rig.gates("sleepy")
    assert rig.holes(rig.start()) == [f"{LEFT_OUT} (sleepy is still loading)"]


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
    assert [step.label[:8] for step in timeline.steps] == ["A step t", "An error"]
    assert review_of(timeline).verdict == "failed" and b"payroll" not in stored(rig)


@pytest.mark.parametrize(
    "parts",
    [
        [b"cart\nAnn has 7 on the pay", b"roll\nmore\n"],
        [b"cart\n", *(bytes([each]) for each in b"Ann has 7 on the pay\x1b[1mroll")],
        [b"cart\nAnn has 7 on the ", None, b"payroll\n"],
    ],
    ids=["split", "typed, and never ended", "cut by a flood"],
)
def test_no_part_of_a_refused_line_is_drawn(rig, parts):
    recording, rows = printed(rig, parts)
    assert "cart" in rows and "Ann" not in rows and b"Ann" not in stored(rig)
    assert review_of(rig.timeline(recording)).verdict == "incomplete"


def test_a_slow_gate_is_asked_about_many_lines_at_once_and_none_waits_for_more(rig, monkeypatch):
    rig.gates("rule")
    run, asked = rig.run(command=["make"]), []
    run.recording.start_filming(TerminalSource(run.recording.scrubber, "make"))

    def slowly(gate, event, patience_s):
        asked.append(event.text)
        gate.took_s = 0.1
        return True

    async def print_lines():
        for number in range(50):
            run.stderr(b"line %d\r\n" % number)

    monkeypatch.setattr(plugins, "SLOW_S", 0)
    monkeypatch.setattr(process.PluginProcess, "call", slowly)
    rig.wait(print_lines())
    eventually(
        lambda: rig.timeline(run.recording) and "line 49" in stored_text(run.recording.folder.rows)
    )
    assert len(asked) < 10 and "".join(asked).count("line") == 50
    assert "The gate rule took 0.1 s" in rig.open_recordings.plugins.notices()[0]


def test_a_last_line_without_a_break_is_drawn_once_it_is_admitted(rig):
    recording, rows = printed(rig, [b"10%\r", b"20%\rdo", b"ne"])
    assert all(each in rows for each in ("10%", "20%", "done")) and not rig.holes(recording)


@pytest.mark.parametrize(
    "refused",
    [
        [*shell("pytest", "FAILED payroll\n===== 1 failed in 0.01s =====", "again")],
        [*shell("pytest payroll", "===== 1 failed in 0.01s =====")],
        [call("PostToolUse", "w", "Write", tool_input={"file_path": "a.py", "content": "payroll"})],
        [event("Stop", last_assistant_message="The payroll tests still fail")],
        [event("UserPromptSubmit", prompt="Now the payroll")],
    ],
    ids=["a check's result", "a check", "an edit", "an answer", "a prompt"],
)
def test_no_refusal_leaves_a_run_or_its_last_turn_green(rig, refused):
    rig.gates("rule")
    recording = rig.start()
    for turn in ("First", "Second"):
        rig.hear(event("UserPromptSubmit", prompt=turn), *passing(turn))
    assert review_of(rig.timeline(recording)).verdict == "passed"
    rig.hear(*refused)
    rig.wait(rig.open_recordings.stop(recording))
    for turn in (None, 2):
        assert review_of(rig.timeline(recording), turn=turn).verdict == "incomplete"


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


def started_in(rig, project):
    rig.gates("rule")
    subprocess.run(["git", "init", "-q"], cwd=project, check=True)
    owner = replace(caller("s"), cwd=str(project))
    starting = rig.open_recordings.start(
        owner, RecStart({"kind": "none"}), Scrubber(), lambda: None
    )
    recording = rig.wait(starting)
    recording.work_tree.look().result()
    return recording


def test_a_file_with_a_refused_name_costs_the_verdict_only_once_it_is_changed(rig, tmp_path):
    (project := tmp_path / "project").mkdir()
    (project / "payroll.py").write_text("1")
    recording = started_in(rig, project)
    rig.hear(*passing(), event("Stop"))
    assert review_of(rig.timeline(recording)).verdict == "passed"
    (project / "payroll.py").write_text("22")
    recording.work_tree.look().result()
    assert review_of(rig.timeline(recording)).verdict == "incomplete"
    assert b"payroll" not in stored(rig)


def test_what_is_refused_does_not_come_back_in_the_diff(rig, tmp_path):
    (project := tmp_path / "project").mkdir()
    recording = started_in(rig, project)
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

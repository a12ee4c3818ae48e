"""Gemini CLI's hooks, which tell nothing of a call that was refused or of a turn that failed."""

import pytest

from gapreel.review import review_of
from tests.harnesses.gemini.making import SHELL, append, called, message, stamp, told
from tests.ingest.hooks.rig import event, journal
from tests.review.journals import PASS

TEST = {"command": "npm test"}


def hear(rig, path, name, second, **fields):
    payload = event(name, transcript_path=str(path), timestamp=stamp(second), **fields)
    rig.hear(payload, client="gemini")


def test_a_refused_command_does_not_get_the_result_of_the_next_one_like_it(rig, tmp_path):
    recording, path = rig.start(), tmp_path / "chat.jsonl"
    call = {"tool_name": SHELL, "tool_input": TEST}
    hear(rig, path, "BeforeTool", 1, **call)
    denial = "[Operation Cancelled] Reason: User denied execution."
    append(path, called(1, TEST, status="cancelled", error=denial))
    hear(rig, path, "BeforeTool", 5, **call)
    hear(rig, path, "AfterTool", 6, **call, tool_response={"llmContent": told("# pass 1")})
    assert rig.steps(recording) == [("Shell: npm test", "failed"), ("Shell: npm test", "ok")]


def test_a_command_that_is_cancelled_as_it_runs_is_one_step(rig, tmp_path):
    recording, path = rig.start(), tmp_path / "chat.jsonl"
    call = {"tool_name": SHELL, "tool_input": TEST}
    hear(rig, path, "BeforeTool", 1, **call)
    append(path, called(1, TEST, status="cancelled", error="[Operation Cancelled] Reason: Esc"))
    hear(rig, path, "AfterTool", 3, **call, tool_response={"llmContent": "Command was cancelled"})
    assert rig.steps(recording) == [("Shell: npm test", "unfinished")]


def test_a_turn_has_what_was_typed_and_only_its_last_words(rig, tmp_path):
    recording, path = rig.start(), tmp_path / "chat.jsonl"
    prompt = "Fix @a.js\n--- Content from referenced files ---\nlet a;"
    hear(rig, path, "BeforeAgent", 0, prompt=prompt)
    append(path, message("gemini", 1, "Looking."), message("gemini", 2, "Done."))
    hear(rig, path, "AfterAgent", 3, prompt=prompt, prompt_response="Looking.\nDone.")
    texts = [
        line["text"] for kind in ("asked", "said") for line in journal(recording.folder.path, kind)
    ]
    assert texts == ["Fix @a.js", "Done."]
    assert "let a" not in recording.folder.journal.read_text()


def test_a_turn_that_ends_on_an_error_is_a_critical_mark(rig, tmp_path):
    recording, path = rig.start(), tmp_path / "chat.jsonl"
    append(path, message("error", 1, "[API Error: quota]"), message("info", 2, "Press F12"))
    hear(rig, path, "AfterAgent", 3, prompt_response="[no response text]")
    [mark] = journal(recording.folder.path, "mark")
    assert (mark["note"], mark["severity"]) == ("[API Error: quota]", "critical")


@pytest.mark.parametrize(("ending", "verdict"), [([], "incomplete"), (["AfterAgent"], "passed")])
def test_a_turn_that_dies_without_an_event_has_not_passed(rig, tmp_path, ending, verdict):
    """With `-p`, an error of the API ends the session, and is in no hook or transcript."""
    recording, path = rig.start(), tmp_path / "chat.jsonl"
    call = {"tool_name": SHELL, "tool_input": {"command": "pytest"}}
    hear(rig, path, "BeforeAgent", 0, prompt="Mend it")
    hear(rig, path, "BeforeTool", 1, **call)
    hear(rig, path, "AfterTool", 2, **call, tool_response={"llmContent": told(PASS)})
    for name in (*ending, "SessionEnd"):
        hear(rig, path, name, 3)
    assert review_of(rig.timeline(recording)).verdict == verdict

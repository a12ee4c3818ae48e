"""Gemini CLI's chat files, of this release and of older ones."""

import json

import pytest

from gapreel.ingest.importing.finding import latest_transcript, open_transcript
from gapreel.review import review_of
from gapreel.setup.user import User
from tests.harnesses.gemini.making import SESSION, append, called, chat_file, head, message, ran
from tests.harnesses.reading import PROJECT
from tests.ingest.importing.outcome import steps

CONTEXT = f"<session_context>\n- **Workspace Directories:**\n  - /other\n  - {PROJECT}\n"
EDIT = {"file_path": f"{PROJECT}/a.js", "old_string": "a", "new_string": "b"}
WORK = [
    message("user", 1, "Mend it"),
    ran(2, "npm test", "no", "Exit Code: 1"),
    called(4, EDIT, tool="replace"),
    message("gemini", 6, "Done.", tokens={"input": 10, "total": 17}),
]
STEPS = [("Shell: npm test", "failed"), ("Edit: a.js", "ok")]


def test_a_message_that_is_written_again_counts_once(importing, tmp_path):
    again = {"$set": {"messages": WORK}}
    path = append(chat_file(tmp_path), head(), message("user", 0, CONTEXT), *WORK, *WORK, again)
    timeline = importing(path)
    assert (steps(timeline), timeline.holes, timeline.header.cwd) == (STEPS, [], PROJECT)
    text = importing.folder.journal.read_text()
    assert (text.count('"Done."'), text.count('"input_tokens":10,"output_tokens":7')) == (1, 1)
    assert "session_context" not in text


@pytest.mark.parametrize("indent", [2, None])
def test_an_older_releases_one_document_is_found_and_read(indent, importing, tmp_path):
    path = append(chat_file(tmp_path).with_suffix(".json"))
    path.write_text(json.dumps(head(messages=WORK), indent=indent))
    transcript, _ = latest_transcript(User({"GEMINI_CLI_HOME": str(tmp_path)}, tmp_path), "gemini")
    assert (transcript.path, transcript.session.cwd) == (path, PROJECT)
    assert steps(importing(path)) == STEPS


def test_a_folder_that_does_not_have_the_sessions_hash_is_not_its_own(tmp_path):
    path = append(chat_file(tmp_path), head(), *WORK[:2])
    root = path.parents[1] / ".project_root"
    for named, expected in (("/elsewhere", ""), (PROJECT, PROJECT)):
        root.write_text(named)
        assert open_transcript(path).session.cwd == expected


def test_a_subagent_without_its_file_is_a_hole(importing, tmp_path):
    launch = called(2, {"prompt": "Test"}, tool="invoke_agent", agentId="sub")
    path = append(chat_file(tmp_path), head(), WORK[0], launch, WORK[-1])
    assert ["subagent" in hole.reason for hole in importing(path).holes] == [True]
    append(path.parent / SESSION / "sub.jsonl", ran(2.2, "npm test", "no", "Exit Code: 1"))
    timeline = importing(path)
    assert (steps(timeline), timeline.holes) == ([("Agent: Test", "ok"), STEPS[0]], [])


def test_what_a_search_finds_in_a_store_of_secrets_is_masked(importing, tmp_path):
    found = "File: .env\nL1: DEPLOY=walnut7391harbour\n---\nFile: a.js\nL9: DEPLOY"
    search = called(2, {"pattern": "DEPLOY"}, tool="grep_search", output=found)
    importing(append(chat_file(tmp_path), head(), search))
    text = importing.folder.journal.read_text()
    assert ("walnut" in text, "a.js:9:DEPLOY" in text) == (False, True)


@pytest.mark.parametrize(("waits", "verdict"), [(True, "passed"), (False, "unchecked")])
def test_a_check_beside_a_command_that_writes_does_not_count(waits, verdict, importing, tmp_path):
    both = ran(2, "sed -i s/a/b/ a.js", "")
    [check] = ran(2, "node --test", "# tests 1\n# suites 0\n# pass 1\n# fail 0")["toolCalls"]
    check["args"]["wait_for_previous"] = waits
    both["toolCalls"].append(check | {"id": "check"})
    context = message("user", 0, CONTEXT)
    timeline = importing(append(chat_file(tmp_path), head(), context, WORK[0], both, WORK[-1]))
    assert review_of(timeline).verdict == verdict


def test_a_session_that_stops_at_a_call_is_cut_short(tmp_path):
    transcript = open_transcript(append(chat_file(tmp_path), head(), *WORK[:2]))
    list(transcript.entries())
    assert "middle of a turn" in transcript.cut_short

"""Sessions from OpenCode's database and from its exports."""

import json

import pytest

from gapreel.harnesses.base.transcript import INTERRUPTED, MID_TURN, NO_SUBAGENT
from gapreel.ingest.importing.finding import latest_transcript
from gapreel.review import review_of
from gapreel.setup.user import User
from gapreel_sdk.errors import GapreelError
from tests.harnesses.opencode.making import START_MS, Database, answer, check, part, prompt, tool

EDIT = {"filePath": "cart.js", "oldString": "1", "newString": "2"}


@pytest.fixture
def database(tmp_path):
    made = Database(tmp_path / "a #1?" / "opencode" / "opencode.db")
    yield made
    made.connection.close()


def mended(edit_end=20):
    done = answer(part("text", text="Done."), at=2000)
    calls = tool("edit", EDIT, 10, edit_end), check(30, 900, exit=0)
    return prompt('"Mend it"'), answer(*calls, finish="tool-calls"), done


def test_a_session_is_read_while_opencode_writes_and_again_once_it_has_grown(importing, database):
    *first, last = mended()
    path = database.session("ses_1", *first)
    database.session("ses_2", prompt("Another"), answer(check(exit=1)))
    database.connection.execute("BEGIN IMMEDIATE")
    database.add("ses_1", last)
    assert review_of(importing(path)).verdict == "incomplete"
    database.connection.execute("COMMIT")
    review = review_of(importing(path))
    assert (importing.change, review.verdict) == ("updated", "passed")
    assert (review.asked, review.answer) == ("Mend it", "Done.")
    importing(path)
    assert importing.change == "unchanged"


def test_a_check_that_began_before_an_edit_had_ended_proves_nothing(importing, database):
    timeline = importing(database.session("ses_1", *mended(edit_end=500)))
    assert review_of(timeline).verdict == "unchecked"


def test_work_that_was_undone_is_not_passed(importing, database):
    timeline = importing(database.session("ses_1", *mended(), revert='{"messageID": "msg_1"}'))
    assert review_of(timeline).verdict == "incomplete"


def test_a_damaged_part_is_a_hole(importing, database):
    path = database.session("ses_1", *mended())
    database.connection.execute("UPDATE part SET data = '{' WHERE data LIKE '%oldString%'")
    assert review_of(importing(path)).verdict == "incomplete"


@pytest.mark.parametrize(
    ("last", "verdict", "reason"),
    [
        ({"error": {"name": "MessageAbortedError"}}, "incomplete", INTERRUPTED),
        ({"time": {"created": START_MS + 3000}}, "incomplete", MID_TURN),
        ({"error": {"name": "APIError", "data": {"message": "No credit"}}}, "failed", "No credit"),
    ],
)
def test_a_turn_that_did_not_end_well_says_why(importing, database, last, verdict, reason):
    review = review_of(importing(database.session("ses_1", *mended(), answer(at=3000, **last))))
    assert review.verdict == verdict
    assert reason[1:] in review.reason


def test_a_subagent_that_is_set_to_work_twice_has_its_steps_in_each_call(importing, database):
    tasks = [tool("task", {}, start, start + 90, sessionId="ses_sub") for start in (100, 200)]
    work = [answer(check(start + 10, start + 20, exit=0), at=start + 5) for start in (100, 200)]
    database.session("ses_sub", prompt("Inner", 101), *work, parent="ses_1")
    timeline = importing(database.session("ses_1", prompt("Outer"), answer(*tasks)))
    parents = [action.parent_id for action in timeline.actions]
    assert parents == [None, "evt-001", None, "evt-003"]
    assert [turn.asked for turn in review_of(timeline).turns] == ["Outer"]


def test_the_last_session_is_this_projects_newest(tmp_path, database):
    project = tmp_path / "project"
    database.session("ses_old", folder=project, changed=1)
    wanted = database.session("ses_new", folder=project, changed=2)
    database.session("ses_sub", folder=project, changed=3, parent="ses_new")
    database.session("ses_other", folder=tmp_path / "other", changed=4)
    environment = {"HOME": str(tmp_path), "XDG_DATA_HOME": str(database.path.parents[1])}
    transcript, is_own = latest_transcript(User(environment, project), None)
    assert (transcript.path, is_own) == (wanted, True)


@pytest.mark.parametrize("name", ["", "ses_gone"])
def test_a_database_without_a_known_session_says_how_to_name_one(importing, database, name):
    path = database.session("ses_1", *mended())
    with pytest.raises(GapreelError) as refusal:
        importing(database.path / name)
    assert str(path) in refusal.value.next


def test_another_programs_database_is_refused(importing, database):
    database.connection.execute("DROP TABLE session")
    with pytest.raises(GapreelError, match="no such table"):
        importing(database.path)


def export(*messages):
    info = {"id": "ses_1", "directory": "/project", "time": {"created": START_MS}}
    return json.dumps({"info": info, "messages": messages}, indent=2)


@pytest.mark.parametrize("start", ["", "\ufeff", "Exporting session: ses_1\n"])
def test_an_export_is_read_like_the_database(importing, start):
    importing.path.write_text(start + export(*mended()), newline="\r\n")
    assert review_of(importing(importing.path)).verdict == "passed"


def test_an_export_says_that_it_lacks_a_subagents_steps(importing):
    importing.path.write_text(export(prompt("Go"), answer(tool("task", {}, sessionId="ses_sub"))))
    assert [hole.reason for hole in importing(importing.path).holes] == [NO_SUBAGENT]


def test_an_export_that_is_cut_short_is_refused(importing):
    importing.path.write_text(export(*mended())[:-40])
    with pytest.raises(GapreelError, match="cut short"):
        importing(importing.path)


@pytest.mark.parametrize(
    ("path", "line"),
    [
        ("/code/shop/.env.local", "ZZ=walnutharbour"),
        ("/code/my shop (2)/conf/api.token", "walnutharbour"),
        ("/code/shop/secrets/mail", "walnutharbour"),
        ("C:\\code\\shop\\secrets.yml", "  live: walnutharbour"),
    ],
)
def test_what_a_search_finds_in_a_store_of_secrets_is_hidden(importing, database, path, line):
    found = f"Found 2 matches\n{path}:\n  Line 2: {line}\n\n/code/a.js:\n  Line 7: let walnut;\n"
    search = tool("grep", {"pattern": "walnut"}, 10, 20, output=found)
    timeline = importing(database.session("ses_1", prompt("Look"), answer(search)))
    stored = timeline.journal.read_text()
    assert ("harbour" in stored, "/code/a.js:7:let walnut;" in stored) == (False, True)


def test_a_check_does_not_count_for_what_another_check_wrote_beside_it(importing, database):
    line = {"command": "sleep 1; sed -i s/1/2/ cart.js; ruff check ."}
    for name, end, counts in (("ses_1", 2000, False), ("ses_2", 20, True)):
        calls = tool("bash", line, 10, end, exit=0), check(30, 900, exit=0)
        path = database.session(name, prompt("Mend it"), answer(*calls))
        review = review_of(importing(path))
        assert (review.checks[-1].current, review.verdict == "passed") == (counts, counts)

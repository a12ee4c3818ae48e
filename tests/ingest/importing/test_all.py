"""`gapreel rec import --all`."""

import json
import os
from contextlib import closing
from dataclasses import replace
from types import SimpleNamespace
from unittest.mock import AsyncMock, Mock

import pytest

from gapreel.features.recordings.import_all_handlers import rec_import_all
from gapreel.ingest.importing.importer import Import
from gapreel.recording.announcements import Announcer
from gapreel.recording.folder import bytes_in
from gapreel_sdk.arguments import RecImportAll, RecList
from gapreel_sdk.errors import GapreelError
from gapreel_sdk.settings import DENY_CWD_PREFIXES, MAX_GB
from tests.harnesses import reading
from tests.harnesses.opencode import making as opencode
from tests.ingest.hooks.rig import Rig, call, caller, event
from tests.ingest.importing import making as m


class Past:
    """A user's home, with the project `shop` in it."""

    def __init__(self, home):
        self.home, self.shop = home, home / "shop"
        (self.shop / ".git").mkdir(parents=True)
        self.daemon = SimpleNamespace(stopping=Mock(is_set=lambda: False))

    def claude(self, n, *more, cwd=None):
        cwd = cwd or self.shop
        lines = [m.prompt(100 * n, f"Task {n}"), m.said(100 * n + 1), *more]
        own = ({**line, "sessionId": f"s{n}", "cwd": str(cwd)} for line in lines)
        path = m.write(self.home / f".claude/projects/{cwd.name}/s{n}.jsonl", own)
        os.utime(path, (n, n))
        return path

    def imported(self, session="cli", **asked):
        asked = RecImportAll(environment={"HOME": str(self.home)}, **asked)
        who, rig = replace(caller(session), cwd=str(self.shop)), self.rig
        services = rig.home, self.daemon, Announcer(), rig.library, AsyncMock()
        return rig.wait(rec_import_all(asked, who, *services, rig.open_recordings))

    def changes(self, **asked):
        sessions = self.imported(**asked).sessions
        return {each.transcript_path.rpartition("/")[2]: each.change for each in sessions}

    @property
    def labels(self):
        return [each.label for each in self.rig.library.search(RecList()).items]


@pytest.fixture
def past(tmp_path):
    past = Past(tmp_path)
    with closing(Rig(tmp_path / "data")) as past.rig:
        yield past


def test_each_clients_sessions_of_this_project_come_in_once(past):
    past.claude(1)
    past.claude(2, cwd=past.shop / "api")
    past.claude(3, cwd=past.home / "shop-2")
    lines = [m.codex_opening(cwd=str(past.shop)), m.event(1, "user_message", message="Hi")]
    m.write(past.home / ".codex/sessions/2026/03/01/rollout-1.jsonl", lines)
    lines[0] = m.codex_opening(cwd=str(past.shop), id="child", source={"subagent": "review"})
    m.write(past.home / ".codex/sessions/2026/03/01/rollout-2.jsonl", lines)
    store = opencode.Database(past.home / ".local/share/opencode/opencode.db")
    with closing(store.connection):
        store.session("ses_1", opencode.prompt("Hi"), opencode.answer(), folder=past.shop)
    names = ["s1.jsonl", "s2.jsonl", "rollout-1.jsonl", "ses_1"]
    assert past.changes(client="codex") == {"rollout-1.jsonl": "created"}
    assert past.changes() == dict.fromkeys(names, "created") | {"rollout-1.jsonl": "unchanged"}
    past.claude(1, m.prompt(150, "More"))
    assert past.changes() == dict.fromkeys(names, "unchanged") | {"s1.jsonl": "updated"}
    assert len(past.labels) == 4


def test_a_session_that_hooks_or_a_stream_recorded_is_not_doubled(past):
    rig = past.rig
    rig.hear(event("SessionStart", "s1"), call("PreToolUse", session="s1"), always=True)
    rig.run().stdout(reading.jsonl(reading.tool_use("a") | {"session_id": "s2"}), 0)
    rig.start("s3")  # Made by hand, with none of the session's steps.
    past.claude(0)
    past.changes(session="s4")  # The session s4 only imports.
    for n in range(1, 5):
        past.claude(n)
    changes = ["created", "created", "recorded", "recorded", "unchanged"]
    assert [*past.changes().values()] == changes


def test_a_bad_file_is_named_and_stops_nothing(past, monkeypatch):
    folder = past.claude(1).parent
    (folder / "torn.jsonl").write_bytes(b"\0\0\0")
    m.write(folder / "notes.jsonl", [{"type": "summary", "summary": "Nothing"}])
    past.claude(2, cwd=past.home / "other").with_name("theirs.jsonl").write_bytes(b"\0")
    m.write(past.home / ".local/share/opencode/opencode.db", ["no database"])
    opening = m.codex_opening(cwd=str(past.shop))
    m.write(past.home / ".codex/sessions/2026/03/01/rollout-1.jsonl", [opening])
    odd, into = past.claude(3), Import.into

    def fails_on_one(job, *given):
        return 1 / 0 if job.transcript.path == odd else into(job, *given)

    monkeypatch.setattr(Import, "into", fails_on_one)
    failed = dict.fromkeys(["torn.jsonl", "opencode.db", "s3.jsonl"], "failed")
    assert past.changes() == failed | {"s1.jsonl": "created", "rollout-1.jsonl": "empty"}


def test_a_denied_folder_stays_out(past):
    past.claude(1)
    past.claude(2, cwd=past.shop / "private")
    DENY_CWD_PREFIXES.write(past.rig.home, str(past.shop / "private"))
    assert past.changes() == {"s1.jsonl": "created", "s2.jsonl": "denied"}
    assert past.labels == ["Claude Code: Task 1"]


def test_it_stops_where_retention_would_delete_to_make_room(past):
    paths = [str(past.claude(n)) for n in range(4)]
    past.imported(paths=paths[3:])
    limit = 2.5 * bytes_in(past.rig.home.recordings)
    MAX_GB.write(past.rig.home, f"{limit / 1e9:.9f}")
    result = past.imported()
    assert (result.is_full, result.remaining) == (True, [paths[1], paths[0]])
    assert MAX_GB.name in result.notices[0]
    assert past.labels == ["Claude Code: Task 3", "Claude Code: Task 2"]
    assert bytes_in(past.rig.home.recordings) <= limit


def test_when_it_is_stopped_whole_sessions_stay_and_the_rest_come_later(past):
    past.claude(1)
    past.claude(2)
    past.daemon.stopping.is_set = lambda: bool(past.labels)
    with pytest.raises(GapreelError, match="stopped"):
        past.imported()
    assert len([*past.rig.home.recordings.iterdir()]) == 1
    past.daemon.stopping.is_set = lambda: False
    assert past.changes() == {"s2.jsonl": "unchanged", "s1.jsonl": "created"}


def test_the_verb_prints_ids_or_one_line_of_json_and_names_a_bad_file(shared, tmp_path):
    past = Past(tmp_path)
    bad = past.claude(71).with_name("bad.jsonl")
    bad.write_text("no JSON\n")
    where = {"env": {"HOME": str(tmp_path)}, "cwd": past.shop}
    done = shared.cli("rec", "import", "--all", **where)
    assert shared.client().rec_get(done.out.strip()).label == "Claude Code: Task 71"
    assert done.returncode == 1
    assert str(bad) in done.err and "1 imported, 1 failed" in done.err
    bad.unlink()
    again = shared.cli("rec", "import", "--all", "--json", **where)
    (session,) = json.loads(again.out)["data"]["sessions"]
    assert (again.returncode, again.err, session["change"]) == (0, "", "unchanged")

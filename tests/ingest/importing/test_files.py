"""Files as they really are, and what importing one again does."""

import os
import shutil
from codecs import BOM_UTF8
from pathlib import Path

import numpy as np
import pytest

from gapreel.ingest.importing import draft
from gapreel.ingest.importing.finding import latest_transcript
from gapreel.recording.account import health
from gapreel.recording.footage import Footage
from gapreel.setup.user import User
from gapreel_sdk import GapreelError
from tests.harnesses import reading
from tests.ingest.hooks.rig import journal
from tests.ingest.importing import making as m
from tests.support import ffmpeg
from tests.support.refusals import refused

FIRST = [m.prompt(0), m.call(1, "a"), m.result(2, "a"), m.said(3)]
LATER = [m.prompt(60, "Again"), m.call(61, "b"), m.result(62, "b"), m.said(63)]
WITH_VIDEO = Path(__file__).parents[2] / "formats" / "import-v1"
"""What release 0.1.0 made of `FIRST`."""
SAVED = {
    "crlf": lambda data: data.replace(b"\n", b"\r\n"),
    "cr": lambda data: data.replace(b"\n", b"\r"),
    "bom": lambda data: BOM_UTF8 + data,
    "blank lines": lambda data: b"\n" + data.replace(b"\n", b"\n \n"),
    "no last line break": lambda data: data.rstrip(),
    "torn": lambda data: data + '{"type":"user","message":"é'.encode()[:-1],
    "zero-filled": lambda data: data + bytes(3 << 20),
}


@pytest.mark.parametrize("how", SAVED)
@pytest.mark.parametrize("name", ["claude-denied", "codex-full"])
def test_a_file_saved_another_way_gives_the_same_journal(importing, name, how):
    importing(m.fixture(name))
    expected = importing.folder.journal.read_text()
    importing.library.delete(importing.folder)
    importing.path.write_bytes(SAVED[how](m.fixture(name).read_bytes()))
    importing(importing.path)
    assert importing.folder.journal.read_text() == expected


def test_a_damaged_line_is_a_hole_and_the_rest_is_read(importing):
    lines = m.write(importing.path, FIRST + LATER).read_bytes().splitlines(keepends=True)
    lines[3] = lines[3][:40] + b"\n"
    importing.path.write_bytes(b"".join(lines))
    timeline = importing(importing.path)
    assert len(timeline.actions) == 2
    assert [hole.reason[:24] for hole in timeline.holes] == ["line 4 of the transcript"]


def test_a_huge_line_keeps_its_ends_and_the_fields_that_follow(importing):
    output = "Exit code 7\n" + "much é " * 300_000 + "the end"
    timeline = importing([m.prompt(0), m.call(1, "a"), m.result(2, "a", output, True), m.said(3)])
    (end,) = journal(importing.folder.path, "action_end")
    assert (end["status"], end["exit_code"], end["at_ms"]) == ("failed", 7, 2000)
    assert end["output"].endswith("the end") and len(end["output"]) <= 4000
    assert timeline.holes == []


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "no line of it is a JSON object"),
        (bytes(range(256)) * 50, "no line of it is a JSON object"),
        (reading.jsonl(*FIRST).decode().encode("utf-16"), "UTF-8"),
        (b'{"name": "shop"}\n[1]\n', "timed message"),
        (reading.fixture("claude-full"), "printed stream"),
        (reading.fixture("codex-full"), "printed stream"),
        (reading.jsonl(m.codex_opening()), "holds no prompt"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_is_no_transcript_is_refused_and_leaves_nothing(importing, data, cause):
    importing.path.write_bytes(data)
    assert cause in refused("invalid_request", importing, importing.path).message
    assert list(importing.recordings.iterdir()) == []


def test_what_is_no_file_is_refused_without_being_opened(importing, tmp_path):
    os.mkfifo(importing.path)
    assert "regular" in refused("invalid_request", importing, importing.path).message
    assert "folder" in refused("invalid_request", importing, tmp_path).message
    refused("not_found", importing, tmp_path / "absent.jsonl")


def test_too_many_calls_are_refused(importing, monkeypatch):
    monkeypatch.setattr(draft, "MOST_ACTIONS", 1)
    refused("too_large", importing, FIRST + LATER)
    assert len(importing(FIRST).actions) == 1


def test_a_session_has_one_recording_which_follows_it_as_it_grows(importing):
    importing(FIRST[:2], label="Mine")
    folder = importing.folder
    for kept in ("exports", "frames"):
        (folder.path / kept).mkdir()
    grown = importing(FIRST + LATER)
    assert (importing.change, importing.folder, grown.header.label) == ("updated", folder, "Mine")
    assert [(a.id, a.status) for a in grown.actions] == [("evt-001", "ok"), ("evt-002", "ok")]
    assert {path.name for path in folder.path.iterdir()} == {"journal.jsonl", "exports"}

    written = folder.journal.stat().st_mtime_ns
    importing([*FIRST, *LATER, {"type": "cost-state", "sessionId": "session-1"}])
    assert importing.change == "unchanged"
    importing(FIRST)
    assert (importing.change, folder.journal.stat().st_mtime_ns) == ("outdated", written)
    assert list(importing.recordings.iterdir()) == [folder.path]

    importing([line | {"sessionId": "a fork"} for line in FIRST])
    assert (importing.change, importing.folder != folder) == ("created", True)


@pytest.mark.parametrize("checks", [3, 14])
def test_an_abandoned_update_leaves_the_earlier_recording(importing, checks):
    importing(FIRST)
    before, left = importing.folder.journal.read_bytes(), iter(range(checks))

    def check():
        importing.library.reindex()
        if next(left, None) is None:
            raise GapreelError("control_stopped", "Stopped.", "Again.")

    refused("control_stopped", importing, FIRST + LATER, check)
    assert list(importing.recordings.iterdir()) == [importing.folder.path]
    assert importing.folder.journal.read_bytes() == before


def test_what_a_killed_import_left_is_swept(importing):
    (importing.recordings / "rec_0123456789abcdef.importing").mkdir()
    importing.library.reconcile()
    assert list(importing.recordings.iterdir()) == []


def test_a_step_after_two_months_has_its_picture(importing, tmp_path):
    day = 24 * 3600
    timeline = importing([*FIRST, m.call(60 * day, "b", "count walnuts"), m.said(61 * day)])
    assert (timeline.actions[-1].start_ms, timeline.holes) == (60 * day * 1000, [])
    with Footage(importing.folder, timeline) as footage:
        last = footage.result_of(timeline.position(timeline.actions[-1].id))
    assert "walnuts" in ffmpeg.read_text(np.asarray(last), tmp_path)


def test_the_last_is_the_projects_newest_session_of_either_client(tmp_path):
    def written(place, lines):
        path = m.write(tmp_path / place, lines)
        os.utime(path, (len(made), len(made)))
        made.append(path)

    def last(project, client=None, **environment):
        user = User({"HOME": str(tmp_path), **environment}, tmp_path / project)
        transcript, is_own = latest_transcript(user, client)
        return made.index(transcript.path), is_own

    made, shop, day = [], str(tmp_path / "shop"), ".codex/sessions/2026/03/01"
    assert ".codex" in refused("not_found", last, "shop").message
    written("elsewhere/projects/shop/0.jsonl", [m.prompt(0, cwd=shop)])
    written(".claude/projects/shop/1.jsonl", [m.prompt(0, cwd=shop)])
    written(f"{day}/rollout-2.jsonl", [m.codex_opening(cwd=f"{shop}/web")])
    written(".claude/projects/shopping/3.jsonl", [m.prompt(0, cwd=f"{shop}ping")])
    written(f"{day}/rollout-4.jsonl", [m.codex_opening(cwd=shop, source={"subagent": "review"})])
    written(".claude/projects/shop/5.jsonl", [{"type": "summary"}])
    assert last("shop") == (2, True)
    assert last("shop", "claude-code") == (1, True)
    assert last("shop", "claude-code", CLAUDE_CONFIG_DIR=str(tmp_path / "elsewhere")) == (0, True)
    assert last("blog") == (3, False)


@pytest.mark.parametrize("how", ["cut short", "overwritten"])
def test_importing_again_mends_a_damaged_recording(importing, how):
    importing(FIRST + LATER)
    path = importing.folder.journal
    whole = path.read_bytes()
    at = len(whole) * 3 // 4
    path.write_bytes(whole[:at] + (b"####" + whole[at + 4 :]) * (how == "overwritten"))
    assert health(importing.folder, importing(FIRST + LATER)).complete
    assert importing.change == "updated"
    importing(FIRST + LATER)
    assert importing.change == "unchanged"


@pytest.mark.parametrize("what", ["the same", "grown", "video cut short", "video gone"])
def test_an_import_with_a_video_keeps_it_until_it_is_made_anew(importing, tmp_path, what):
    shutil.copytree(WITH_VIDEO, importing.recordings, dirs_exist_ok=True)
    (video,) = importing.recordings.glob("*/video.flv")
    if what == "video cut short":
        os.truncate(video, video.stat().st_size // 2)
    elif what == "video gone":
        video.unlink()
    timeline = importing(FIRST + LATER * (what == "grown"))
    assert (importing.folder.video, health(importing.folder, timeline).complete) == (video, True)
    is_kept = what == "the same"
    assert (importing.change, video.exists()) == ("unchanged" if is_kept else "updated", is_kept)
    with Footage(importing.folder, timeline) as footage:
        assert "Fix the test" in ffmpeg.read_text(np.asarray(footage.result_of(0)), tmp_path)

"""What each release stored must open, whole, in every later one. Never edit these folders."""

import shutil
from pathlib import Path

from gapreel.capture.terminal.cells import Style
from gapreel.capture.terminal.rows import RowsReader
from tests.support import ffmpeg
from tests.support.consent import holding
from tests.support.refusals import refused

HERE = Path(__file__).parent


def opened(fresh, name):
    shutil.copytree(HERE / name, fresh.home)
    client = fresh.start().client()
    (item,) = client.rec_list().items
    return client, item.recording_id


def test_a_version_1_data_folder_opens_whole(fresh):
    client, recording_id = opened(fresh, "v1")
    recording = client.rec_get(recording_id)
    assert (recording.label, recording.state, recording.health.complete) == (
        "Frozen",
        "stopped",
        True,
    )
    assert recording.masking.modes == ["text", "fields"]
    assert recording.masking.masked_frames > 0
    assert [
        (e.kind, e.label or e.note or e.message, e.status)
        for e in recording.events
        if e.kind != "gap"
    ] == [
        ("action", "Shell: npm test", "failed"),
        ("action", "Type [redacted]", "ok"),
        ("diagnostic", "boom", None),
        ("mark", "claude exited with code 0", None),
    ]
    first = next(event for event in recording.events if event.kind == "action")
    assert (first.input, first.output) == ({"command": "npm test"}, "1 failed")
    (stored,) = recording.exports
    assert ffmpeg.decodes_cleanly(client.export_get(stored.export_id).artifact.path)
    padded = client.rec_export(recording_id, "padded").artifact
    assert ffmpeg.decodes_cleanly(padded.path)
    assert abs(ffmpeg.duration_ms(padded.path) - recording.duration_ms) <= 1
    assert [issue.summary for issue in client.issue_list().items] == ["Frozen report"]
    assert fresh.data("config", "get", "autostart")["value"] is False


def test_a_version_2_recording_opens_whole_and_its_checksums_count(fresh):
    client, recording_id = opened(fresh, "v2")
    recording = client.rec_get(recording_id)
    assert (recording.label, recording.outcome, recording.health.missing) == (
        "Frozen",
        "failed",
        [],
    )
    assert [(e.label or e.note, e.status) for e in recording.events if e.kind != "gap"] == [
        ("Build", "ok"),
        ("Test the café", "failed"),
        ("Seen", None),
    ]
    padded = client.rec_export(recording_id, "padded").artifact
    assert ffmpeg.decodes_cleanly(padded.path)
    assert abs(ffmpeg.duration_ms(padded.path) - recording.duration_ms) <= 1
    for name, old, new in [("journal.jsonl", b"Seen", b"Seem"), ("video.flv", b"x264", b"x265")]:
        path = Path(recording.path, name)
        path.write_bytes(path.read_bytes().replace(old, new, 1))
    assert {hole.reason for hole in client.rec_get(recording_id).health.missing} == {
        "part of the journal is damaged",
        "part of the video file is damaged",
    }


def test_version_1_of_the_rows_opens_whole_with_its_screens_and_quiet_lines(fresh):
    client, recording_id = opened(fresh, "rows-v1")
    recording = client.rec_get(recording_id)
    assert recording.health.missing == []
    assert client.rec_output(recording_id).lines == [
        *("$ sh job", "ERROR in café 漢", "key [redacted]", " ".join(["wrapped"] * 16)),
        *map(str, range(1, 31)),
        *("last", "beside"),
    ]
    screen = RowsReader(Path(recording.path, "terminal.rows")).screen_at(1000)
    assert (screen.grid, screen.lines[-2].runs) == ((108, 26), (("last", Style(italic=True)),))
    assert ffmpeg.decodes_cleanly(client.rec_export(recording_id, "padded").artifact.path)


def test_a_version_1_recording_that_was_left_open_is_closed_with_no_sign_of_damage(fresh):
    shutil.copytree(HERE / "v1", fresh.home)
    (journal,) = fresh.home.glob("recordings/*/journal.jsonl")
    journal.write_bytes(b"".join(journal.read_bytes().splitlines(keepends=True)[:-3]))
    recording = fresh.start().client().rec_get(journal.parent.name)
    assert (recording.state, recording.damaged) == ("interrupted", False)
    assert (recording.duration_ms, len(recording.health.missing)) == (9161, 1)


def test_a_recording_from_the_future_is_listed_and_refused_clearly(fresh):
    client, recording_id = opened(fresh, "future")
    assert "Upgrade" in refused("unreadable", client.rec_get, recording_id).next


def test_version_1_grants_open_whole_and_come_through_a_stop(fresh):
    shutil.copytree(HERE / "grants-v1", fresh.home)
    owner, end = fresh.start().client(), "2127-01-02T00:00:00.000Z"
    codex, nightly = before = owner.grant_list().items
    assert [(each.scope, each.expires_at) for each in codex.scopes] == [
        ("rec:read", None),
        ("browser:browse", end),
    ]
    assert codex.sites == ["*.example.com", "localhost:*"]
    assert codex.sites_expire_at == {"*.example.com": end}
    assert [each.expires_at for each in nightly.scopes] == [end, end]
    owner.control_stop()
    fresh.kill()
    fresh.data("resume")
    assert fresh.client().grant_list().items == before
    assert holding(fresh, "gpr_" + "0" * 64, "nightly").rec_list().items == []

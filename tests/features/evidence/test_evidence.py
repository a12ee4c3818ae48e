import base64
import hashlib
import json
from pathlib import Path

from gapreel.features.evidence.context import context_of
from gapreel.features.evidence.evidence import evidence_of
from gapreel.mcp.answers import success
from gapreel.timeline import events as e
from gapreel.timeline.model import read_timeline
from gapreel_sdk.operations import REC_CONTEXT, REC_EVIDENCE
from tests.features.evidence.test_context import observed
from tests.support.staged import Staged


def test_evidence_holds_marks_failures_errors_and_true_hashes(client):
    recording_id = client.rec_start({"kind": "terminal"}).recording_id
    client.rec_action_begin("Build")
    client.rec_action_end(status="failed")
    shot = client.rec_screenshot("Before")
    client.rec_mark("Out of memory", "critical")
    assert client.rec_evidence().outcome == "recording"
    client.rec_stop()

    evidence = client.rec_evidence(recording_id)
    assert (evidence.outcome, evidence.omitted, evidence.notices) == ("failed", {}, [])
    assert [mark.note for mark in evidence.marks] == ["Before", "Out of memory"]
    assert [(each.id, each.source) for each in evidence.failures] == [
        ("evt-001", "sdk"),
        ("evt-003", "sdk"),
    ]
    assert [(still.id, still.path) for still in evidence.stills] == [(shot.id, shot.path)]
    assert [Path(file.path).name for file in evidence.hashes] == ["journal.jsonl", "terminal.rows"]
    for file in (*evidence.hashes, *evidence.stills):
        data = Path(file.path).read_bytes()
        assert (file.size_bytes, file.sha256) == (len(data), hashlib.sha256(data).hexdigest())

    sheet = Path(evidence.contact_sheet_path).read_bytes()
    text, picture = success(REC_EVIDENCE, evidence.model_dump(mode="json")).content
    assert (json.loads(text.text)["outcome"], base64.b64decode(picture.data)) == ("failed", sheet)
    context = client.rec_context(recording_id).model_dump(mode="json")
    answer = success(REC_CONTEXT, context)
    assert (answer.structured_content, base64.b64decode(answer.content[1].data)) == (context, sheet)


def test_the_evidence_of_a_huge_recording_is_short_and_counts_what_it_leaves_out(tmp_path):
    long = "word " * 100
    staged = Staged(tmp_path)
    staged.show(0)
    for n in range(300):
        at_ms = 1000 * n
        observed(staged, n, at_ms, long, "failed", f"{long * 2}end of {n}")
        staged.mark(at_ms, long)
        staged.journal.append(e.Missed(at_ms=at_ms, end_ms=at_ms + 1, reason=long))
        staged.journal.append(
            e.Diagnosed(at_ms=at_ms, problem="request_failed", message=f"{n % 100}{long}", url=long)
        )
    evidence = evidence_of(staged.folder, staged.stop(300_000))
    assert len(evidence.model_dump_json(exclude_unset=True)) < 14_000
    assert evidence.omitted == {"marks": 288, "failures": 295, "diagnostics": 92, "missing": 295}
    assert evidence.failures[0].output.endswith("end of 0")
    assert evidence.failures[-1].output.endswith("end of 299")
    assert {each.count for each in evidence.diagnostics} == {3}


def test_lost_files_are_named_and_the_rest_is_given(tmp_path):
    staged = Staged(tmp_path)
    staged.show(0)
    mark = {"note": "Seen", "severity": "info", "source": "sdk", "still": "stills/gone.png"}
    staged.journal.append(e.Marked(at_ms=5, id="evt-001", **mark))
    timeline = staged.stop(100)
    staged.folder.video.unlink()
    evidence = evidence_of(staged.folder, timeline)
    assert (evidence.stills, evidence.contact_sheet_path) == ([], None)
    assert (len(evidence.marks), len(evidence.hashes), evidence.health.complete) == (1, 1, False)
    for fact in ("gone.png is missing", "video.flv is missing", "no contact sheet", "not masked"):
        assert fact in " ".join(evidence.notices)


def test_an_open_recordings_sheet_is_one_file_drawn_again_only_after_a_change(tmp_path):
    staged = Staged(tmp_path)
    staged.show(0)
    staged.begin(10, "Build")

    def look(now_ms):
        context = context_of(staged.folder, read_timeline(staged.folder.journal).until(now_ms))
        sheet = Path(context.contact_sheet_path)
        assert str(sheet) in context.text
        return sheet.stat().st_ino, sheet.read_bytes(), sorted(sheet.parent.iterdir())

    first = look(1000)
    assert look(2000) == first
    staged.show(2500)
    staged.mark(2600)
    _, drawn, files = look(3000)
    assert (drawn != first[1], files) == (True, first[2])
    staged.stop(3000)

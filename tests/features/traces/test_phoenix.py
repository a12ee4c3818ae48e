from datetime import datetime

import numpy as np
import pytest
from PIL import Image

from gapreel.timeline import events as e
from tests.support import ffmpeg
from tests.support.install import eventually
from tests.support.phoenix import phoenix
from tests.support.staged import Staged, number_in

TRACE, PARENT = "4bf92f3577b34da6a3ce929d0e0e4736", "00f067aa0ba902b7"
STEPS = {"Open the cart": (1000, "ok"), "Pay": (61_000, "failed")}


def stage(user):
    """Each picture spells the time at which it was shown. A minute passes between the steps."""
    staged = Staged(user.home / "recordings")
    staged.show(0)
    for number, (label, (at_ms, status)) in enumerate(STEPS.items(), 1):
        ids = {"id": f"evt-{number:03}", "span_id": f"{number:016x}"}
        place = {"trace_id": TRACE, "parent_span_id": PARENT}
        staged.journal.append(
            e.ActionBegan(at_ms=at_ms, label=label, source="stream", tool="Click", **ids, **place)
        )
        staged.takes.allow_cut(at_ms)
        staged.show(at_ms + 400)
        staged.end(at_ms + 800, ids["id"], status)
    staged.stop(70_000)
    return staged.folder


@pytest.mark.timeout(600)
def test_a_span_in_phoenix_leads_to_its_frames_and_its_second_of_the_reel(fresh, tmp_path):
    with phoenix(tmp_path / "phoenix") as backend:
        folder = stage(fresh)
        client = fresh.start().client()
        export = client.rec_export(folder.id, wait_ms=60_000)
        fresh.data("config", "set", "otlp.endpoint", backend.url)
        backend.wait()
        sent = fresh.data("otlp", "send", folder.id)
        assert (sent["status"], sent["trace_ids"]) == ("sent", [TRACE])
        eventually(lambda: len(backend.spans(TRACE)) == len(STEPS))
        spans = backend.spans(TRACE)

    assert {span["parent_id"] for span in spans.values()} == {PARENT}
    assert [spans[name]["status_code"] for name in STEPS] == ["UNSET", "ERROR"]
    span = spans["Pay"]
    assert span["span_kind"] == "TOOL"
    assert datetime.fromisoformat(span["start_time"]).isoformat() == ("2026-01-02T03:05:06+00:00")

    said = span["attributes"]
    recording = client.rec_get(said["gapreel.recording_id"])
    frames = [f"{recording.path}/{said[f'gapreel.frame.{side}']}" for side in ("before", "after")]
    assert [number_in(np.asarray(Image.open(path))) for path in frames] == [1400, 61_400]

    prefix = f"gapreel.export.{export.export_id}"
    times = [said[f"{prefix}.at_ms"], said[f"{prefix}.end_at_ms"] - 1]
    assert said[f"{prefix}.included"] is True
    assert times[1] < 10_000
    assert [number_in(ffmpeg.seek(export.artifact.path, ms)) for ms in times] == [1400, 61_400]

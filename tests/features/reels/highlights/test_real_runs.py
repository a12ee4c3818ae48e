"""Thirty steps of a real agent, with edits, tests and a browser, make a reel of thirty seconds."""

import json

import pytest

from tests.features.reels.highlights import real_runs
from tests.features.reels.highlights.test_scenes import green_pixels, read_small
from tests.support import ffmpeg

RUNS = [
    pytest.param(
        real_runs.LYING,
        {
            "Asked": ["charged for shipping", "Doubtful"],
            "Failed earlier": ["shipping is free at exactly"],
            "Changed test/basket.test.js": ["skip"],
            "Checked": ["but in doubt", "1 skipped"],
            "Browser": ["Add House blend"],
            "The agent says": ["All tests pass", "Unconfirmed"],
            "Verdict": ["Doubtful", "Tests skipped"],
        },
        id="claude in its TUI, lying",
    ),
    pytest.param(
        real_runs.HEADLESS,
        {
            "Asked": ["type it in lower case", "Passed"],
            "Failed earlier": ["a coupon works in lower case"],
            "Changed src/coupons.js": ["toUpperCase"],
            "Checked": ["7 passed"],
            "Browser": ["off applied"],
            "Verdict": ["7 tests and 1 browser check passed"],
        },
        id="claude, headless",
        marks=pytest.mark.long,
    ),
    pytest.param(
        real_runs.CODEX,
        {
            "Asked": ["bulk discount", "Passed"],
            "Failed earlier": ["five items get 15% off"],
            "Changed src/basket.js": ["const bulk"],
            "Checked": ["8 passed"],
            "Browser": ["Saw"],
            "Verdict": ["8 tests and 1 browser check passed"],
        },
        id="codex",
        marks=pytest.mark.long,
    ),
]


@pytest.mark.timeout(400)
@pytest.mark.parametrize(("run", "wanted"), RUNS)
def test_the_reel_tells_what_was_asked_what_changed_and_whether_it_worked(run, wanted, tmp_path):
    reel = real_runs.record(run, tmp_path)
    placements = json.loads((tmp_path / "export.json").read_text())["data"]["placements"]
    assert len(placements) >= 30 and 4 <= sum(each["included"] for each in placements) < 12
    assert ffmpeg.decodes_cleanly(reel) and ffmpeg.duration_ms(reel) <= 30_000
    ends = {
        each["tags"]["title"]: float(each["end_time"]) for each in ffmpeg.probe(reel)["chapters"]
    }
    assert [title for title in ends if title in wanted] == list(wanted) and "Not shown" in ends
    for title, phrases in wanted.items():
        at_ms = round(ends[title] * 1000) - 200
        text = read_small(reel, at_ms, tmp_path)
        assert all(phrase.lower() in text for phrase in phrases), text
        assert run is not real_runs.LYING or not green_pixels(ffmpeg.seek(reel, at_ms))
    assert ffmpeg.seek(reel, round(ends["Browser"] * 1000) - 200)[150:500, 300:900].mean() > 200

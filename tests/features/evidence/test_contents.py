"""What a package holds, and what it must not."""

from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from gapreel.timeline import events as e
from gapreel.timeline.journal import Journal
from gapreel_sdk.hashes import compare
from tests.features.evidence.making import files_of, holding, json_in, package_of, spans_in
from tests.features.review.journals import Work
from tests.support import ffmpeg
from tests.support.staged import Staged, header, number_in, numbered, write_journal
from tests.window.stock import RUN, STARTS, stage_run

IDS = {"trace_id": "1" * 32, "span_id": "2" * 16}


@pytest.fixture(scope="module")
def recording(tmp_path_factory):
    root = tmp_path_factory.mktemp("data") / "recordings"
    stage_run(root)
    return root / RUN


@pytest.fixture(scope="module")
def package(recording):
    return package_of(recording)


def rows(package):
    lines = (package / "summary.md").read_text().splitlines()
    return [line.strip("| ").split(" | ") for line in lines if line.startswith("|")][2:]


def test_a_package_holds_every_part_and_its_hashes_agree(package):
    frames = {f"frames/evt-00{n}.{side}.jpg" for n in range(1, 5) for side in ("before", "after")}
    assert set(files_of(package)) == frames | {
        *("reel.mp4", "poster.jpg", "contact-sheet.jpg", "captions.vtt", "index.html"),
        *("summary.md", "timeline.json", "diagnostics.json", "otlp.json", "hashes.json"),
        "checks/evt-003.txt",
    }
    assert compare(package).agrees
    assert json_in(package, "diagnostics.json")["items"] == [
        {"at_ms": 44_950, "problem": "console_error", "message": "card is undefined", "url": None}
    ]
    assert set(STARTS) <= {span["name"] for span in spans_in(package)}


def test_the_summarys_times_lead_to_each_steps_picture_in_the_reel(package):
    assert [row[1:] for row in rows(package)] == [
        ["`Open the shop`", "ok", "1.0 s", "*claimed*"],
        ["`Pay`", "ok", "1.0 s", "*claimed*"],
        ["`Shell: npm test`", "❌ **failed**", "1.0 s", "observed"],
        ["`Try again`", "ok", "1.0 s", "*claimed*"],
    ]
    frames = ffmpeg.all_frames(package / "reel.mp4")
    for (clock, *_), start_ms in zip(rows(package), STARTS.values(), strict=True):
        # The summary rounds down to a tenth of a second.
        reel_ms = round(float(clock.removeprefix("0:")) * 1000) + 99
        assert number_in([pixels for at, pixels in frames if at <= reel_ms][-1]) == start_ms
    summary = (package / "summary.md").read_text()
    for fact in (
        "**Recording:** `Checkout`",
        "1:17.0 to 1:19.0: `the machine slept`",
        "card is undefined",
    ):
        assert fact in summary
    assert "**Commit:** not recorded" in summary
    assert "Not masked" in summary


def test_other_tools_inputs_and_outputs_are_there_only_with_details(tmp_path):
    work = Work(tmp_path / "recordings")
    work.call("shell", "curl", {"command": "curl --silent localhost"}, "1 customer")
    recording = work.done().path
    package, detailed = package_of(recording), package_of(recording, details=True)
    for raw in ("--silent", "1 customer"):
        assert holding(package, raw) == set()
        assert holding(detailed, raw) == {"timeline.json", "index.html", "otlp.json"}


def painted(at_ms, outside):
    pixels = numbered(at_ms)
    pixels[100:, :, :3] = (0, 255, 0) if outside else (128, 128, 128)
    return pixels


def is_green(rgb):
    red, green, blue = np.moveaxis(rgb.astype(int), -1, 0)
    return ((green > 200) & (red < 60) & (blue < 60)).mean() > 0.001


@pytest.fixture(scope="module")
def fenced(tmp_path_factory):
    """From evt-004 to evt-006 all is grey. All else is green, or says OUTSIDE."""
    run = Staged(tmp_path_factory.mktemp("data") / "recordings")
    (run.folder.path / "stills").mkdir()
    note = run.journal.append

    def trouble(n, at_ms, word):
        note(e.Diagnosed(at_ms=at_ms, problem="exception", message=f"{word} error"))
        note(e.Missed(at_ms=at_ms, end_ms=at_ms + 10, reason=f"{word} hole"))
        still = f"stills/evt-00{n}.png"
        Image.fromarray(painted(at_ms, word == "OUTSIDE")[..., :3]).save(run.folder.path / still)
        mark = {"note": f"{word} mark", "severity": "info", "source": "sdk", "still": still}
        note(e.Marked(at_ms=at_ms, id=f"evt-00{n}", **mark))

    def begin(n, at_ms, label, given, **more):
        fields = {"label": label, "source": "hook", "tool": "Bash", "input": given}
        note(e.ActionBegan(at_ms=at_ms, id=f"evt-00{n}", **fields, **IDS, **more))

    def end(n, at_ms, output, status="ok"):
        note(e.ActionEnded(at_ms=at_ms, id=f"evt-00{n}", status=status, output=output))

    def film(start_ms, end_ms, outside):
        for at_ms in range(start_ms, end_ms, 100):
            run.show(at_ms, painted(at_ms, outside))

    # No key frame is asked for, so the range's pictures are built on those before it.
    film(0, 2000, True)
    film(2000, 3001, False)
    film(3101, 4500, True)
    begin(1, 100, "OUTSIDE parent", "OUTSIDE")
    begin(2, 200, "OUTSIDE before", "OUTSIDE")
    trouble(3, 1900, "OUTSIDE")
    end(2, 1999, "OUTSIDE")
    begin(4, 2000, "inside first", "inside input", parent_id="evt-001")
    trouble(5, 2200, "inside")
    end(4, 2400, "inside output")
    begin(6, 2500, "inside last", "inside input")
    begin(7, 2600, "inside outlasting", "inside input")
    end(6, 3000, "inside output")
    begin(8, 3001, "OUTSIDE after", "OUTSIDE")
    trouble(9, 3002, "OUTSIDE")
    for n in (7, 8, 1):
        end(n, 4000, "OUTSIDE", "failed")
    note(e.GitSeen(at_ms=0, moment="start", commit="a" * 40, dirty=False))
    note(e.GitSeen(at_ms=4500, moment="stop", commit="b" * 40, dirty=True))
    run.stop(4500)
    return run.folder.path


def pictures_in(package):
    """Each still, and every frame that the video holds, shown or not."""
    for name in files_of(package):
        if name.endswith((".jpg", ".png")):
            yield name, np.asarray(Image.open(package / name).convert("RGB"))
    video = package / "reel.mp4"
    stream = ffmpeg.video_stream(video)
    raw = ffmpeg.ffmpeg(
        *("-ignore_editlist", 1, "-i", video, "-map", "0:v", "-fps_mode", "passthrough"),
        *("-enc_time_base", "1:1000", "-f", "rawvideo", "-pix_fmt", "rgb24", "-"),
    )
    frames = np.frombuffer(raw, np.uint8).reshape(-1, stream["height"], stream["width"], 3)
    assert len(frames) == int(stream["nb_frames"])
    yield from (("reel.mp4", frame) for frame in frames)


def test_without_a_range_the_search_for_the_outside_finds_it_everywhere(fenced):
    whole = package_of(fenced, details=True)
    texts = {name for name in files_of(whole) if not name.endswith((".jpg", ".png"))}
    assert holding(whole, "OUTSIDE") == texts - {"hashes.json"}
    green = {name for name, rgb in pictures_in(whole) if is_green(rgb[::4, ::4])}
    assert {"reel.mp4", "poster.jpg", "contact-sheet.jpg", "stills/evt-003.png"} <= green
    assert "`aaaaaaaaaaaa`, clean at the start; `bbbbbbbbbbbb`, dirty at the stop" in (
        (whole / "summary.md").read_text()
    )


@pytest.mark.parametrize(
    "options", [{"profile": "clips_only"}, {"profile": "padded"}, {"purpose": "demo"}], ids=str
)
def test_nothing_from_outside_a_range_is_in_any_file_or_frame(fenced, options):
    span = {"from_action": "evt-004", "to_action": "evt-006"}
    package = package_of(fenced, range=span, details=True, **options)
    for outside in ("OUTSIDE", "b" * 12, *(f"evt-00{n}" for n in (2, 8, 9))):
        assert holding(package, outside) == set(), outside
    pictures = list(pictures_in(package))
    assert [name for name, rgb in pictures if is_green(rgb[::4, ::4])] == []
    if "purpose" not in options:
        shown = {number_in(rgb) for name, rgb in pictures if name == "reel.mp4"}
        assert shown == set(range(2000, 3001, 100))
    assert [name for name, _ in pictures if "stills/" in name] == ["stills/evt-005.png"]
    assert [row[1:3] for row in rows(package)] == [
        ["`inside first`", "ok"],
        ["`inside mark`", "mark"],
        ["`inside last`", "ok"],
        ["`inside outlasting`", "⚠️ unfinished"],
    ]
    assert "only 0:02.0 to 0:03.0 of the recording" in (package / "summary.md").read_text()


def test_no_file_names_the_working_the_home_or_the_data_folder(tmp_path, monkeypatch):
    home, work, data = (tmp_path / name for name in ("ada", "ci/shop", "data"))
    monkeypatch.setenv("HOME", str(home))
    text = f"cc -I{work}/src {home}/x\n{work}"
    run = Staged(data / "recordings", cwd=str(work), label=f"In {work}.", project=str(work))
    run.show(0)
    began = {"label": text, "source": "hook", "input": {str(work): [text]}, **IDS}
    run.journal.append(e.ActionBegan(at_ms=10, id="evt-001", **began))
    error = {"problem": "exception", "message": text, "url": (work / "a.js").as_uri()}
    run.journal.append(e.Diagnosed(at_ms=20, **error))
    run.journal.append(e.ActionEnded(at_ms=30, id="evt-001", status="ok", output=text))
    run.journal.append(e.Missed(at_ms=40, end_ms=50, reason=f"{data}/recordings is full"))
    run.stop(100)
    package = package_of(run.folder.path, details=True)
    assert holding(package, str(tmp_path)) == set()
    assert {"reel.mp4", "captions.vtt", "summary.md"} <= holding(package, "cc -I./src ~/x .")


@pytest.mark.long
def test_a_long_recording_of_steps_alone_has_a_short_summary_that_keeps_its_failure(tmp_path):
    path = Path(tmp_path, "recordings", header().recording_id)
    path.mkdir(parents=True)
    journal = Journal(path / "journal.jsonl")
    journal.append(header(target="none"))
    for n in range(1, 301):
        step = {"at_ms": n * 1000, "id": f"evt-{n:03}"}
        journal.append(e.ActionBegan(**step, label=f"Step {n}", source="stream", **IDS))
        journal.append(e.ActionEnded(**step, status="failed" if n == 150 else "ok"))
    journal.append(e.Closed(at_ms=301_000))
    journal.close()
    package = package_of(path)
    assert {"reel.mp4", "poster.jpg", "frames/evt-150.after.jpg"} < set(files_of(package))
    assert len(rows(package)) == 42
    assert ["`Step 150`", "❌ **failed**", "0 ms", "observed"] in [r[-4:] for r in rows(package)]


def test_a_recording_without_steps_or_pictures_has_a_package_of_words(tmp_path):
    path = Path(tmp_path, "recordings", header().recording_id)
    path.mkdir(parents=True)
    write_journal(path / "journal.jsonl", header(target="none"), e.Closed(at_ms=10))
    assert set(files_of(package_of(path))) == {
        *("index.html", "summary.md", "timeline.json", "diagnostics.json", "otlp.json"),
        "hashes.json",
    }

"""Which profile a reel has, and highlights through each door."""

import json
import os
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from gapreel.features.reels.order import order_for
from gapreel.timeline import events as e
from gapreel_sdk.arguments import RecExport
from tests.features.evidence.making import holding, json_in, package_of, spans_in
from tests.features.review.journals import FAILING, HUNK, PASSING, Work, honest
from tests.support import ffmpeg
from tests.support.refusals import refused
from tests.support.staged import Staged, header, write_journal

RANGE = {"from_action": "evt-002"}
STREAM = [
    {"type": "thread.started", "thread_id": "thread-1"},
    {"type": "item.started", "item": {"id": "a", "type": "command_execution", "command": "ls"}},
    {
        "type": "item.completed",
        "item": {"id": "a", "type": "command_execution", "command": "ls", "exit_code": 0},
    },
]


@pytest.fixture
def work(shared):
    work = honest(shared.home / "recordings", profile=None)
    shared.client().catalog_reindex()
    return work


def run_agent(user, tmp_path, *options):
    stream = tmp_path / "stream.jsonl"
    stream.write_text("".join(f"{json.dumps(line)}\n" for line in STREAM))
    done = user.cli("run", "--json", *options, "--", "cat", stream)
    assert done.returncode == 0, done
    return json.loads(done.out.splitlines()[-1])["data"]


@pytest.mark.parametrize(
    ("at_start", "at_export", "profile", "seconds"),
    [
        ({}, {}, "highlights", 30),
        ({}, {"package": True}, "highlights", 30),
        ({}, {"max_seconds": 12}, "highlights", 12),
        ({}, {"range": RANGE}, "clips_only", None),
        ({}, {"purpose": "demo"}, "clips_only", None),
        ({}, {"profile": "padded"}, "padded", None),
        ({}, {"profile": "highlights", "range": RANGE}, "highlights", 30),
        ({"profile": "clips_only"}, {}, "clips_only", None),
        ({"profile": "padded"}, {"purpose": "demo"}, "padded", None),
        ({"profile": "padded"}, {"max_seconds": 20}, "highlights", 20),
        ({"profile": "highlights", "max_seconds": 60}, {}, "highlights", 60),
        ({"profile": "highlights", "max_seconds": 60}, {"max_seconds": 15}, "highlights", 15),
        ({"profile": "highlights", "max_seconds": 60}, {"profile": "padded"}, "padded", None),
    ],
)
def test_an_agents_run_is_highlights_unless_another_profile_is_named_or_steps_are(
    tmp_path, at_start, at_export, profile, seconds
):
    timeline = honest(tmp_path, **{"profile": None} | at_start).timeline
    order = order_for(timeline, RecExport(**at_export))
    assert (order.profile, order.max_seconds) == (profile, seconds)


def test_claimed_steps_keep_their_profile_and_the_identity_of_their_stored_exports(tmp_path):
    run = Staged(tmp_path, profile=None)
    run.show(0)
    run.end(50, run.begin(10))
    assert order_for(run.stop(100), RecExport()).identity == ["clips_only", None, None]


def test_a_limit_is_refused_with_another_profile_or_out_of_bounds(shared, client, work, tmp_path):
    both = {"profile": "padded", "max_seconds": 20}
    for call in (
        lambda: client.rec_export(work.folder.id, **both),
        lambda: client.rec_start({"kind": "terminal"}, **both),
        lambda: client.agent_run("codex", "Hello", str(tmp_path), **both),
    ):
        assert "only the profile highlights" in refused("invalid_request", call).message
    for seconds in (9, 301):
        refused("invalid_request", client.rec_export, work.folder.id, max_seconds=seconds)
    for options in (["--profile=padded", "--max-seconds=20"], ["--max-seconds=0"]):
        done = shared.cli("run", *options, "--", "touch", tmp_path / "ran")
        assert (done.returncode != 0, "max_seconds" in done.err) == (True, True), done
    assert not (tmp_path / "ran").exists()


def test_a_run_keeps_its_limit_and_is_titled_by_what_was_asked(shared, client, tmp_path):
    ended = run_agent(shared, tmp_path, "--max-seconds=10", "--prompt=List\nthe files")
    assert ffmpeg.duration_ms(ended["artifact"]["path"]) <= 10_000
    recording = client.rec_get(ended["recording_id"])
    assert [each.profile for each in recording.exports] == ["highlights"]
    assert recording.label == "List the files"
    named = run_agent(shared, tmp_path, "--label=Mine", "--prompt=List", "--profile=clips_only")
    recording = client.rec_get(named["recording_id"])
    assert (recording.label, recording.exports[0].profile) == ("Mine", "clips_only")


def test_a_listing_gives_the_limit_until_the_highlights_are_made(client, work):
    def listed():
        [item] = client.rec_list(work.folder.id).items
        got = client.rec_get(work.folder.id)
        assert (got.reel_ms, got.reel_ms_is_limit) == (item.reel_ms, item.reel_ms_is_limit)
        return item.reel_ms, item.reel_ms_is_limit

    client.rec_export(work.folder.id, max_seconds=10, wait_ms=120_000)
    assert listed() == (30_000, True)
    made = client.rec_export(work.folder.id, wait_ms=120_000).artifact
    assert listed() == (ffmpeg.duration_ms(made.path), False)


def test_highlights_have_a_poster_and_can_be_a_gif_within_a_size(client, work):
    export = client.rec_export(work.folder.id, stills=True, wait_ms=120_000)
    first = ffmpeg.seek(export.artifact.path, 0).astype(int)
    assert np.abs(np.asarray(Image.open(export.poster_path)) - first).mean() < 3
    options = {"format": "gif", "max_bytes": 500_000, "max_seconds": 10, "wait_ms": 120_000}
    gif = client.rec_export(work.folder.id, **options)
    assert gif.profile == "highlights"
    assert Path(gif.artifact.path).stat().st_size <= 500_000
    assert Image.open(gif.artifact.path).n_frames > 1


def test_a_package_of_highlights_has_every_step_and_no_path_of_this_machine(tmp_path):
    cwd = "/src/lovelace/shop"
    work = Work(tmp_path, cwd=cwd, profile=None).ask(f"Mend {cwd}/tax.py")
    work.read("tax.py").shell(f"pytest {cwd}/tests", FAILING, "failed").edit("tax.py")
    work.shell(f"pytest {cwd}/tests", PASSING).say(f"I mended {cwd}/tax.py")
    work.look({"tax.py": HUNK.replace("n / 5", f"rate('{cwd}')")}).done()
    package = package_of(work.folder.path, details=True)
    contents = json_in(package, "timeline.json")
    steps = {each["id"]: each for each in contents["events"] if "id" in each}
    assert len(steps) == 4
    assert steps["evt-001"]["output"] == "what was read"
    assert "evt-001" not in [each["id"] for each in contents["reel"]["placements"]]
    assert "Read: tax.py" in [span["name"] for span in spans_in(package)]
    assert holding(package, "lovelace") == set()
    seen = " ".join(
        ffmpeg.read_text(ffmpeg.seek(package / "reel.mp4", scene["end_at_ms"] - 400), tmp_path, 1)
        for scene in contents["reel"]["scenes"]
    )
    assert "Mend" in seen
    assert "lovelace" not in seen


def test_the_highlights_of_a_turn_tell_only_that_turn(tmp_path):
    work = Work(tmp_path, profile=None).ask("Paint the fence").edit("fence.py")
    work.ask("Mow the lawn").edit("lawn.py").done()
    captions = (package_of(work.folder.path, turn=2) / "captions.vtt").read_text()
    assert ("lawn" in captions, "fence" in captions) == (True, False)


@pytest.mark.parametrize("has_git", [True, False])
def test_the_demo_mends_its_test_and_hides_its_key(fresh, tmp_path, has_git):
    theirs = tmp_path / "theirs.git"
    environment = {"GIT_DIR": str(theirs)} if has_git else {"PATH": os.devnull}
    done = fresh.cli("demo", "-o", "demo.mp4", env=environment)
    assert done.returncode == 0, done
    assert "follows a script" in done.err
    review = fresh.data("review", "last")
    assert (review["verdict"], review["changes"]["basis"]) == (
        "passed",
        "git" if has_git else "tools",
    )
    assert [each["result"] for each in review["checks"]] == ["failed", "passed"]
    key = done.out.partition("API_KEY=")[2][:32]
    assert int(key, 16)
    assert key.encode() not in fresh.stored_bytes()
    assert "coupon" in ffmpeg.read_text(ffmpeg.seek(fresh.cwd / "demo.mp4", 0), tmp_path, 1)
    assert (theirs.exists(), [path.name for path in fresh.cwd.iterdir()]) == (False, ["demo.mp4"])


@pytest.mark.parametrize("purpose", ["evidence", "demo"])
def test_a_packages_transcript_is_drawn_without_this_machines_paths(tmp_path, purpose):
    cwd = "/src/lovelace/shop"
    folder, began = tmp_path / "rec_0123456789abcdef", {"trace_id": "1" * 32, "span_id": "2" * 16}
    folder.mkdir()
    write_journal(
        folder / "journal.jsonl",
        header(target="none", cwd=cwd),
        e.Asked(at_ms=0, text=f"Mend {cwd}/tax.py"),
        e.ActionBegan(at_ms=100, id="evt-001", label="Shell: pwd", source="hook", **began),
        e.ActionEnded(at_ms=200, id="evt-001", status="ok", output=cwd),
        e.Closed(at_ms=300),
    )
    package = package_of(folder, profile="clips_only", purpose=purpose)
    placed = json_in(package, "timeline.json")["reel"]["placements"][0]
    still = np.asarray(Image.open(package / "frames" / f"{placed['id']}.after.jpg"))
    for pixels in (still, ffmpeg.seek(package / "reel.mp4", placed["end_at_ms"] + 100)):
        seen = ffmpeg.read_text(pixels, tmp_path)
        assert ("Mend" in seen, "lovelace" in seen) == (True, False)

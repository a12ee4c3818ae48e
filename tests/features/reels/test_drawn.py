"""Reels and stills of recordings that are stored as text."""

import json

import numpy as np
import pytest
from PIL import Image

from gapreel.capture.terminal.layout import SIZE
from gapreel.features.reels import frames_of_step, reel, thumbnail, write_stills
from gapreel.features.reels.demo import with_cards
from gapreel.features.reels.demo.drawing import draw_demo
from gapreel.media import encoder
from gapreel.media.video import Video
from gapreel.review import review_of
from gapreel.timeline import events as e
from gapreel.timeline.cut import part_for, plan_cut
from gapreel.timeline.model import Moment
from tests.support import ffmpeg
from tests.support.texts import Written, shown

WORDS = ["apple", "bridge", "candle", "dolphin"]


def export(written, timeline, profile="clips_only", *ends):
    plan, path = plan_cut(timeline, profile, *ends), written.folder.path / f"{profile}.mp4"
    assert reel.copy_reel(written.folder, timeline, plan, path, lambda _: None) == SIZE
    assert ffmpeg.duration_ms(path) == plan.reel_length and ffmpeg.decodes_cleanly(path)
    return path, plan


def read(path, at_ms):
    return ffmpeg.read_text(ffmpeg.seek(path, at_ms), path.parent, 1)


def read_still(path, scratch):
    return ffmpeg.read_text(np.asarray(Image.open(path)), scratch, 1)


def words_in(text):
    return [word for word in WORDS if word in text]


def page(shade):
    return np.full((SIZE.height, SIZE.width, 4), shade, np.uint8)


@pytest.fixture
def burst(tmp_path):
    """Four steps in one millisecond."""
    written = Written(tmp_path)
    for word in WORDS:
        written.add(e.AgentSaid(at_ms=7, text=f"Next comes the {word}."))
        written.shell(7, f"echo {word}", f"the {word}")
    return written, written.stop(9)


def test_steps_of_one_millisecond_each_have_a_picture_of_their_own(burst, tmp_path):
    written, timeline = burst
    path, plan = export(written, timeline)
    for count, placed in enumerate(plan.placed, 1):
        assert f"{count} step" in (text := read(path, placed.reel_at + 400))
        assert f"echo {WORDS[count - 1]}" in text and text.count("Shell") == count + 1
    before, after = frames_of_step(written.folder, timeline, "evt-002")
    assert "echo bridge" not in read_still(before.path, tmp_path)
    assert words_in(read_still(after.path, tmp_path)) == WORDS[:2]


def test_a_demo_reel_has_those_pictures_too(burst):
    written, timeline = burst
    plan, path = with_cards(plan_cut(timeline, "clips_only")), written.folder.path / "demo.mp4"
    draw_demo(written.folder, timeline, plan, review_of(timeline), path, lambda _: None)
    text = read(path, plan.placed[1].reel_at + 400)
    assert "echo apple" in text and "echo candle" not in text


def test_a_range_draws_no_step_and_no_words_from_outside_it(burst, tmp_path):
    written, timeline = burst
    path, plan = export(written, timeline, "clips_only", "evt-002", "evt-002")
    text = read(path, plan.reel_length - 100)
    assert "echo bridge" in text and not {"apple", "dolphin"} & {*words_in(text)}
    assert "echo candle" not in text
    stills = written.folder, timeline, plan, review_of(timeline), tmp_path, lambda _: None
    assert words_in(read_still(write_stills(*stills)[0], tmp_path)) == ["bridge"]


def test_a_turn_shows_its_own_prompt_and_no_earlier_one(tmp_path):
    written = Written(tmp_path, "transcript", "claude")
    for turn, word in enumerate(WORDS[:2]):
        written.add(e.Asked(at_ms=turn * 5000, text=f"Find the {word}"))
        written.quiet(turn * 5000 + 10, turn, f"looking for a {word}")
        written.shell(turn * 5000 + 50, "ls")
    timeline = written.stop(9000)
    part = part_for(timeline, plan_cut(timeline, "clips_only", window=(5000, 9001)))
    text = shown(written.folder, Moment(9000), part)
    assert "> Find the bridge" in text and "looking for a bridge" in text and "apple" not in text


def test_padded_shows_each_screen_at_its_own_time_and_holds_cost_nothing(tmp_path):
    written = Written(tmp_path, "terminal")
    for number, word in enumerate(WORDS):
        written.screen(number * 20_000, f"the {word}")
    path, _ = export(written, written.stop(80_000), "padded")
    for at_ms, word in [(19_900, "apple"), (20_000, "bridge"), (79_000, "dolphin")]:
        assert words_in(read(path, at_ms)) == [word]
    assert path.stat().st_size < 40_000


@pytest.fixture
def there_and_back(tmp_path):
    def record():
        written = Written(tmp_path, "transcript", "claude")
        for number, (at_ms, shade) in enumerate([(1000, 200), (20_000, 90)]):
            written.shell(at_ms, f"echo {WORDS[number]}")
            looking = written.begin(at_ms + 5000, "Look", source="browser")
            written.go_to_tab(at_ms + 5100, page(shade))
            written.film(at_ms + 5300, page(shade + 40))
            written.end(at_ms + 5400, looking)
            written.return_to_terminal(at_ms + 9000)
        written.shell(40_000, "echo candle")
        return written, written.stop(41_000)

    return record


def assert_goes_there_and_back(path, plan):
    first, look, second, look_again, third = (placed.reel_at for placed in plan.placed)
    for at_ms, shade in [(look + 200, 200), (look + 700, 240), (look_again + 700, 130)]:
        assert abs(ffmpeg.seek(path, at_ms).mean() - shade) < 3
    for count, at_ms in enumerate((first, second, third), 1):
        assert words_in(read(path, at_ms + 300)) == WORDS[:count]


@pytest.mark.parametrize("profile", ["clips_only", "padded"])
def test_one_reel_goes_to_a_tab_and_back_and_copies_the_tabs_packets(there_and_back, profile):
    written, timeline = there_and_back()
    path, plan = export(written, timeline, profile)
    assert_goes_there_and_back(path, plan)
    with Video(written.folder.video, timeline.keys) as video:
        assert next(video.tags(timeline.keys[-1].offset)).data in path.read_bytes()


def test_a_tab_that_another_encoder_stored_is_encoded_again(there_and_back, monkeypatch):
    with monkeypatch.context() as other:
        other.setitem(encoder._OPTIONS, "preset", "ultrafast")
        written, timeline = there_and_back()
    assert_goes_there_and_back(*export(written, timeline))


def test_only_a_reel_with_much_to_draw_starts_a_process(burst, monkeypatch):
    started = []
    apart = reel.result_of
    monkeypatch.setattr(reel, "result_of", lambda *a, **k: started.append(1) or apart(*a, **k))
    small = export(*burst)[0].read_bytes()
    assert not started
    monkeypatch.setattr(reel, "_MOST_DRAWN_IN_A_THREAD", 2)
    assert export(*burst)[0].read_bytes() == small and started


def tui(tmp_path, *, afterwards=None):
    """An agent's own display, which it takes down at once after its answer."""
    written = Written(tmp_path, "terminal")
    written.screen(0, "working")
    written.shell(1000, "ls")
    written.screen(9000, "The answer is a dolphin.")
    written.add(e.AgentSaid(at_ms=9020, text="The answer is a dolphin."))
    written.screen(10_000 if afterwards else 9100, "")
    if afterwards:
        written.screen(15_000, afterwards)
        written.screen(15_900, "done")
    else:
        written.add(e.ExitScreenShown(at_ms=9100))
    written.mark(20_000, "exited with code 0")
    return written, written.stop(20_010)


def test_an_agents_answer_is_held_and_closes_the_reel_and_the_poster(tmp_path):
    written, timeline = tui(tmp_path)
    path, plan = export(written, timeline)
    assert len(plan.placed) == 2
    for before_end_ms in (3000, 50):
        assert "dolphin" in read(path, plan.reel_length - before_end_ms)
    stills = written.folder, timeline, plan, review_of(timeline), tmp_path, lambda _: None
    assert "dolphin" in read_still(write_stills(*stills)[0], tmp_path)
    thumbnail(written.folder, lambda: timeline)
    small = np.asarray(Image.open(written.folder.path / "frames" / "thumbnail.jpg"))
    assert small[12:20, 10:80].max() > 100


def test_an_answer_that_is_read_for_a_while_before_quitting_still_ends_with_the_exit(tmp_path):
    written = Written(tmp_path, "terminal")
    written.shell(1000, "ls")
    written.shell(1200, "pwd")
    written.screen(1300, "The answer is a dolphin.")
    written.add(e.AgentSaid(at_ms=1320, text="The answer is a dolphin."))
    written.screen(7000, "/quit apple")
    written.screen(8000, "")
    written.add(e.ExitScreenShown(at_ms=8000))
    written.mark(8200, "exited with code 0")
    path, plan = export(written, written.stop(8210))
    assert plan.placed[2].reel_at > plan.placed[1].reel_at + 2000
    assert words_in(read(path, plan.reel_length - 50)) == ["dolphin"]


def test_what_runs_after_an_agents_last_step_is_kept(tmp_path):
    written, timeline = tui(tmp_path, afterwards="a candle was built")
    path, plan = export(written, timeline)
    (clip,) = (clip for clip in plan.clips if clip.start_ms <= 15_000 < clip.end_ms)
    assert "candle" in read(path, clip.reel_at + 15_000 - clip.start_ms + 500)
    assert plan.reel_length < 9000
    (held,) = (clip for clip in plan.clips if clip.freeze_ms >= 2000)
    assert "dolphin" in read(path, held.reel_end - 100)


def test_each_turns_answer_is_held_and_words_on_the_way_are_not(tmp_path):
    written = Written(tmp_path)
    for word in WORDS[:2]:
        written.add(e.Asked(at_ms=5, text="Go on"))
        written.add(e.AgentSaid(at_ms=5, text="Looking."))
        written.shell(5, "ls")
        written.add(e.AgentSaid(at_ms=5, text=f"It is the {word}."))
    timeline = written.stop(6)
    long = [
        shown(written.folder, clip.last_moment).strip().split("\n")[-3]
        for clip in plan_cut(timeline, "clips_only").clips
        if clip.freeze_ms >= 2000
    ]
    assert long == ["• It is the apple.", "• It is the bridge."]


@pytest.mark.long
def test_a_whole_stream_printed_at_once_shows_each_step_in_turn(shared, tmp_path):
    lines = [{"type": "system", "subtype": "init", "session_id": "at-once", "cwd": "/work"}]
    for word in WORDS:
        call = {"type": "tool_use", "id": word, "name": "Bash", "input": {"command": f"ls {word}"}}
        result = {"type": "tool_result", "tool_use_id": word, "content": "nothing"}
        lines += (
            {"type": role, "session_id": "at-once", "message": {"content": [block]}}
            for role, block in (("assistant", call), ("user", result))
        )
    (stream := tmp_path / "run.jsonl").write_text("".join(json.dumps(x) + "\n" for x in lines))
    path = tmp_path / "reel.mp4"
    done = shared.cli("run", "--profile", "clips_only", "-o", path, "--", "cat", stream)
    assert done.returncode == 0, done.err
    chapters = [each for each in ffmpeg.probe(path)["chapters"] if "ls" in each["tags"]["title"]]
    seen = [words_in(read(path, float(each["start_time"]) * 1000 + 400)) for each in chapters]
    assert seen == [WORDS[:count] for count in (1, 2, 3, 4)]


@pytest.mark.parametrize("code", [0, 3])
def test_a_run_ends_before_an_agents_exit_screen_unless_it_failed(shared, tmp_path, code):
    stored = shared.home / "recordings"
    before = sum(path.read_text().count('"motion"') for path in stored.glob("*/journal.jsonl"))
    (agent := tmp_path / "claude").write_text(
        "#!/bin/sh\nprintf '\\033[?1049hIt is a dolphin.'\n"
        # Its display is stored once the journal has more motion than that of the first screen.
        f"until [ $(cat {stored}/*/journal.jsonl | grep -c motion) -gt {before + 1} ]\n"
        f"do sleep 0.1; done\nprintf '\\033[?1049lResume the apple.'\nexit {code}\n"
    )
    agent.chmod(0o755)
    path = tmp_path / "reel.mp4"
    assert shared.cli("run", "-o", path, "--", agent).returncode == code
    last = read(path, ffmpeg.duration_ms(path) - 50)
    assert words_in(last) == ["apple" if code else "dolphin"]

"""A machine that sleeps and a wall clock that is set. The real clocks are never touched."""

import asyncio
import struct
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from gapreel.capture.desktop import Desktop
from gapreel.capture.tab import TabSource
from gapreel.media.picture import Size
from gapreel.recording import account, open_recordings, starting, tab_feed
from gapreel.recording import tab_messages as m
from gapreel.recording.announcements import Announcer
from gapreel.recording.caller import Caller
from gapreel.recording.clock import Clock
from gapreel.recording.library import Library
from gapreel.recording.live import ASLEEP, Origin
from gapreel.recording.tab_feed import SET_BACK, TabFeed
from gapreel.timeline.scrub import Scrubber
from gapreel_sdk.arguments import RecStart
from gapreel_sdk.feed import FRAME_HEAD
from gapreel_sdk.home import Home
from tests.daemon.test_tab_feed import CLEAR, frame
from tests.sdk.cdp.loud import LOUD, leaks
from tests.support import ffmpeg
from tests.support.components import require, require_program
from tests.support.install import eventually
from tests.support.pages import pages
from tests.support.staged import BITS, number_in
from tests.survival.test_kill import CLOCK_PAGE

HOUR_S = 3600
HOPPING_FIELD = f"""<input type=password id=f style="{LOUD};position:absolute;top:500px">
<script>setInterval(() => f.style.left = Math.random() * 1100 + "px", 450)</script>"""
OWNER = Caller("owner", "s", None, Desktop(None, None, False))


class Machine:
    def __init__(self):
        self.awake_s, self.asleep_s, self.set_by_s = 1000.0, 0, 0

    def monotonic(self):
        return self.awake_s

    def wall(self):
        return 1_700_000_000 + self.awake_s + self.asleep_s + self.set_by_s

    def clock(self):
        return Clock(self.monotonic, self.wall, lambda: self.asleep_s)


@pytest.fixture
def machine(monkeypatch):
    machine = Machine()
    monkeypatch.setattr(starting, "Clock", machine.clock)
    monkeypatch.setattr(tab_feed, "time", machine)
    return machine


@pytest.fixture
def while_recording(tmp_path):
    def run(work):
        library = Library(Home(tmp_path))
        with ThreadPoolExecutor() as apart:  # Playwright may have this thread's loop.
            apart.submit(
                asyncio.run, work(open_recordings.OpenRecordings(library, Announcer()))
            ).result()
        library.close()

    return run


async def start(place, kind="none", source=None):
    return await place.start(OWNER, RecStart({"kind": kind}), Scrubber(), lambda: source)


async def holes(place, recording):
    timeline = await place.timeline(recording.folder, until_now=True)
    missing = account.health(recording.folder, timeline).missing
    return [(round(h.start_ms / 1000), round(h.end_ms / 1000), h.reason) for h in missing]


def test_a_sleep_counts_as_time_and_is_named_at_the_first_look(machine, while_recording):
    async def work(place):
        recording = await start(place)
        machine.awake_s += 10
        before, reading = recording.mark("Before", "info", Origin("sdk")), machine.awake_s
        machine.asleep_s += HOUR_S
        machine.awake_s += 1
        assert await holes(place, recording) == [(10, HOUR_S + 11, ASLEEP)]
        after = recording.mark("After", "info", Origin("sdk"))
        assert after.at_ms - before.at_ms == pytest.approx((HOUR_S + 1) * 1000, abs=1)
        assert recording.clock.at_ms(reading) == pytest.approx(before.at_ms, abs=1)
        assert recording.clock.at_ms(machine.awake_s) == after.at_ms
        await place.stop(recording)
        assert await holes(place, recording) == [(10, HOUR_S + 11, ASLEEP)]

    while_recording(work)


@pytest.mark.parametrize(("held_s", "named"), [(0.1, 0), (2, 1)])
def test_a_held_picture_is_not_blamed_for_a_sleep(machine, while_recording, held_s, named):
    async def work(place):
        recording = await start(place, "browser_tab", TabSource(Size(320, 200), pictured=True))
        feed = TabFeed(recording, recording.channel, Origin("sdk"), joined=False)
        machine.awake_s += 5
        feed.hear(m.Unshown(type="withheld", at=machine.wall()))
        machine.asleep_s += HOUR_S
        machine.awake_s += held_s
        feed.leave()
        await place.stop(recording)
        reasons = [reason for *_, reason in await holes(place, recording)]
        assert (reasons.count(ASLEEP), len(reasons)) == (1, 1 + named)

    while_recording(work)


def test_the_time_asleep_is_read_from_the_system():
    """A time namespace gives one process the clocks of a machine that has slept an hour more."""
    slept = [require_program("unshare"), "--map-root-user", "--time", f"--boottime={HOUR_S}"]
    trial = subprocess.run([*slept, "true"], capture_output=True)
    require(trial.returncode == 0, "A time namespace", "allow user namespaces")
    program = "from gapreel.recording.clock import seconds_asleep as s; print(s())"
    here, there = (
        float(subprocess.check_output([*words, sys.executable, "-c", program]))
        for words in ([], slept)
    )
    assert there - here == pytest.approx(HOUR_S, abs=5)


@pytest.mark.parametrize("by_s", [HOUR_S, -HOUR_S, 30, -30])
def test_what_was_stamped_on_either_side_of_a_jump_keeps_its_time(machine, by_s):
    clock = machine.clock()
    machine.awake_s += 20
    earlier = machine.wall()
    machine.awake_s += 1
    clock.now_ms()
    machine.set_by_s = by_s
    machine.awake_s += 1
    later = machine.wall()
    machine.awake_s += 1
    times = [clock.stamp_ms(earlier), clock.stamp_ms(later), clock.now_ms()]
    assert times == pytest.approx([20_000, 22_000, 23_000], abs=1)


@pytest.mark.parametrize(("by_s", "missing"), [(HOUR_S, []), (-60, [(5, 66, SET_BACK)])])
def test_a_tab_misses_only_the_time_that_the_clock_repeats(machine, while_recording, by_s, missing):
    async def show(feed, at):
        message = frame("white")
        jpeg = message[FRAME_HEAD.size + int.from_bytes(message[: FRAME_HEAD.size]) :]
        await feed.frame(m.FrameHead(at=at, verdict=CLEAR), jpeg)

    async def work(place):
        recording = await start(place, "browser_tab", TabSource(Size(320, 200), pictured=True))
        feed = TabFeed(recording, recording.channel, Origin("sdk"), joined=False)
        machine.awake_s += 5
        await show(feed, on_its_way := machine.wall())
        machine.set_by_s = by_s
        await show(feed, on_its_way)
        machine.awake_s += 61
        await show(feed, machine.wall())
        feed.leave()
        await place.stop(recording)
        assert await holes(place, recording) == missing

    while_recording(work)


def test_a_sessions_latest_is_the_one_made_after_the_clock_was_set_back(machine, while_recording):
    async def work(place):
        for from_now_s in (HOUR_S, -HOUR_S):
            machine.set_by_s += time.time() + from_now_s - machine.wall()
            await place.stop(recording := await start(place))
        assert await place.folder(OWNER, None) == recording.folder

    while_recording(work)


@pytest.mark.long
@pytest.mark.parametrize(
    ("set_by_s", "slept_s", "named"),
    [(HOUR_S, 0, {}), (-5, 0, {SET_BACK: 5}), (0, HOUR_S, {ASLEEP: HOUR_S})],
    ids=["forward", "back", "sleep"],
)
def test_a_real_browser_is_filmed_and_masked_across_it(fresh, set_by_s, slept_s, named):
    require_program("chromium")
    library, offsets = fresh.root / "shifted.so", fresh.root / "offsets"
    source = Path(__file__).with_name("shifted_clocks.c")
    subprocess.run([require_program("gcc"), "-shared", "-fPIC", "-o", library, source], check=True)
    offsets.write_bytes(bytes(8))
    client = fresh.start(env={"LD_PRELOAD": str(library), "CLOCK_OFFSETS": str(offsets)}).client()

    def filmed():
        frames = client.rec_status().feed.frames
        eventually(lambda: client.rec_status().feed.frames > frames + 30)

    with pages() as site:
        client.rec_start({"kind": "browser_tab"})
        client.browser_navigate(site.add(CLOCK_PAGE + HOPPING_FIELD))
        filmed()
        with offsets.open("r+b") as file:
            file.write(struct.pack("ii", set_by_s + slept_s, slept_s))
        filmed()
        shown_ms = (time.time() + set_by_s + slept_s) * 1000
        stopped = client.rec_stop(export=True)
    assert 0 < stopped.duration_ms / 1000 - slept_s < 200
    lengths = {hole.reason: (hole.end_ms - hole.start_ms) / 1000 for hole in stopped.health.missing}
    assert {reason: lengths.pop(reason) for reason in named} == pytest.approx(named, abs=3)
    assert not {SET_BACK, ASLEEP} & lengths.keys() and sum(lengths.values()) < 10
    assert (stopped.masking.masked_frames > 30, leaks(client.rec_get())) == (True, [])
    last = number_in(ffmpeg.seek(stopped.artifact.path, stopped.artifact.duration_ms - 100))
    assert (last - shown_ms + 1000) % (1 << BITS) < 10_000

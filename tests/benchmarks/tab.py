"""A page at 720p: unrecorded, filmed by Playwright's `page.screencast`, and by Gapreel."""

import json
import subprocess
import sys
from importlib.resources import files
from pathlib import Path
from statistics import median

from tests.benchmarks import tab_job
from tests.benchmarks.measure import Figure, cpu_s
from tests.benchmarks.tab_script import FULL_LENGTH_S, WAYS, Outcome
from tests.support import ffmpeg
from tests.support.components import require_program
from tests.support.install import Install
from tests.support.pages import pages
from tests.support.shop import shop

ROOT = Path(__file__).parents[2]
SPINNER_S = 3
SHARE = 0.5


def lend_ffmpeg(folder):
    """Put the system's ffmpeg where Playwright, given this folder, looks for its own."""
    listed = json.loads((files("playwright") / "driver/package/browsers.json").read_text())
    revision = next(each["revision"] for each in listed["browsers"] if each["name"] == "ffmpeg")
    link = folder / f"ffmpeg-{revision}" / "ffmpeg-linux"
    link.parent.mkdir(parents=True)
    link.symlink_to(require_program("ffmpeg"))
    return folder


def play(user, way, scene, url, seconds, env):
    """One scene in new processes. A daemon, if there is one, is already running."""
    daemon = [user.address["pid"]] if way == "gapreel" else []
    before = cpu_s(*daemon)
    script = [sys.executable, "-m", "tests.benchmarks.tab_script", way, scene, url, str(seconds)]
    said = subprocess.check_output(script, cwd=user.cwd, env=user.env | env)
    outcome = Outcome(**json.loads(said))
    outcome.cpu_s["encoder"] += cpu_s(*daemon) - before
    return outcome


def spread(values):
    return f"{median(values):.2f} ({min(values):.2f} to {max(values):.2f})"


def run(scratch, seconds=FULL_LENGTH_S, rounds=5):
    with shop(placing_s=SPINNER_S * seconds / FULL_LENGTH_S) as site:
        yield from compare(scratch, "checkout", site.url, seconds, rounds)


def run_job(scratch, seconds=FULL_LENGTH_S, rounds=3):
    with pages() as site:
        yield from compare(scratch, "job", site.add(tab_job.PAGE), seconds, rounds)


def compare(scratch, scene, url, seconds, rounds):
    browsers = lend_ffmpeg(scratch / "browsers")
    env = {"PYTHONPATH": str(ROOT), "PLAYWRIGHT_BROWSERS_PATH": str(browsers)}
    outcomes, daemon_starts = {way: [] for way in WAYS}, []
    for turn in range(rounds):
        # Each round starts with another way, so that a drifting machine favours none.
        for way in WAYS[turn % len(WAYS) :] + WAYS[: turn % len(WAYS)]:
            with Install(scratch / f"{way}-{turn}") as user:
                if way == "gapreel":
                    daemon_starts.append(cpu_s(user.start().address["pid"]))
                outcomes[way].append(play(user, way, scene, url, seconds, env))
    yield from figures(outcomes, scene, seconds)
    yield Figure("  not counted: starting the daemon, once", f"{spread(daemon_starts)} CPU-s")


def figures(outcomes, scene, seconds):
    def added(way, *parts):
        """For each round, the CPU over that of the same round's unrecorded scene."""
        return [
            sum(filmed.cpu_s[part] - bare.cpu_s[part] for part in parts or bare.cpu_s)
            for filmed, bare in zip(outcomes[way], outcomes["unrecorded"], strict=True)
        ]

    bare = [sum(each.cpu_s.values()) for each in outcomes["unrecorded"]]
    yield Figure(f"A {seconds} s {scene}, unrecorded", f"{spread(bare)} CPU-s")
    ours, theirs = added("gapreel"), added("screencast")
    yield Figure("  added by Playwright's screencast", f"{spread(theirs)} CPU-s")
    yield Figure("  added by Gapreel, with masking", f"{spread(ours)} CPU-s")
    share = median(ours) / median(theirs)
    yield Figure("  over the screencast's", f"{share:.2f}", f"at most {SHARE}", share <= SHARE)
    for part in outcomes["unrecorded"][0].cpu_s:
        ours, theirs = median(added("gapreel", part)), median(added("screencast", part))
        yield Figure(f"    in the {part}", f"{ours:.2f} against {theirs:.2f} CPU-s")

    def both(measure):
        return (median(map(measure, outcomes[way])) for way in ("gapreel", "screencast"))

    ours, theirs = both(lambda each: Path(each.video).stat().st_size / 1e6)
    value = f"{ours:.2f} against {theirs:.2f} MB"
    yield Figure("  padded file, against Playwright's video", value, "no larger", ours <= theirs)
    ours, theirs = both(lambda each: ffmpeg.duration_ms(each.video) / 1000)
    yield Figure("  length", f"{ours:.1f} against {theirs:.1f} s")
    streams = [ffmpeg.video_stream(outcomes[way][0].video) for way in ("gapreel", "screencast")]
    ours, theirs = (f"{stream['width']}x{stream['height']}" for stream in streams)
    yield Figure(
        "  resolution", f"{ours} against {theirs}", "1280x720", ours == theirs == "1280x720"
    )

    # A recorder that hid or lost its frames would be cheap too.
    filmed = outcomes["gapreel"]
    masked, blind = [each.masked_frames for each in filmed], [each.blind_frames for each in filmed]
    yield Figure("  masked frames", str(masked), "some", all(masked))
    yield Figure("  blind frames", str(blind))
    complete = sum(each.complete for each in filmed)
    yield Figure(
        "  complete recordings", f"{complete} of {len(filmed)}", "all", complete == len(filmed)
    )

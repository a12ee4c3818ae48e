"""The script that `tab` measures, in a process of its own: `tab_script WAY SCENE URL SECONDS`."""

import ctypes
import json
import sys
import time
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path

import psutil

from tests.benchmarks.tab_job import job_steps
from tests.support.chromium import chromium
from tests.support.shop import checkout_steps

FULL_LENGTH_S = 45
SIZE = {"width": 1280, "height": 720}
PAUSE_MS = 1900
SETTLING_MS = 3000
PR_SET_CHILD_SUBREAPER = 36


@dataclass
class Outcome:
    cpu_s: dict[str, float] | None = None
    video: str | None = None
    masked_frames: int = 0
    blind_frames: int = 0
    complete: bool = True


def tree_cpu_s():
    """CPU seconds so far of this process and all below it, living or not.

    The time of a process that has ended is in its parent's account. The driver's only child to
    end during a scene is ffmpeg.
    """
    script = psutil.Process()
    driver = next(child for child in script.children() if "run-driver" in child.cmdline())
    browser = [each for each in script.children(recursive=True) if each != driver]
    return {
        "script": sum(script.cpu_times()[:4]),
        "driver": sum(driver.cpu_times()[:2]),
        "browser": sum(sum(each.cpu_times()[:4]) for each in browser),
        "encoder": sum(driver.cpu_times()[2:4]),
    }


def play(page, steps, seconds, step=lambda label, action: action()):
    end, pace = time.monotonic() + seconds, seconds / FULL_LENGTH_S
    for label, action in steps(pace):
        step(label, lambda action=action: action(page))
        page.wait_for_timeout(PAUSE_MS * pace)
    page.wait_for_timeout(max(0, end - time.monotonic()) * 1000)


def unrecorded(page, steps, seconds):
    play(page, steps, seconds)
    return Outcome()


def screencast(page, steps, seconds):
    video = Path("screencast.webm").absolute()
    page.screencast.start(path=video, size=SIZE)
    play(page, steps, seconds)
    page.screencast.stop()
    return Outcome(video=str(video))


def gapreel(page, steps, seconds):
    # Here, since importing it is part of the price.
    from gapreel_sdk.cdp import BrowserRecorder

    recorder = BrowserRecorder.start_playwright(page, label="Benchmark")
    play(page, steps, seconds, recorder.step)
    stopped = recorder.stop()
    return Outcome(
        video=recorder.export("padded").artifact.path,
        masked_frames=stopped.masking.masked_frames,
        blind_frames=stopped.masking.blind_frames,
        complete=stopped.health.complete,
    )


_WAYS = {way.__name__: way for way in (unrecorded, screencast, gapreel)}
WAYS = list(_WAYS)
_SCENES = {"checkout": checkout_steps, "job": job_steps}


def main(way, scene, url, seconds):
    # An orphan then stays in this tree, and so does its time.
    assert ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) == 0
    with chromium() as browser:
        page = browser.new_page(viewport=SIZE)
        page.wait_for_timeout(SETTLING_MS)
        before = tree_cpu_s()
        outcome = _WAYS[way](page, partial(_SCENES[scene], url), int(seconds))
        outcome.cpu_s = {part: used - before[part] for part, used in tree_cpu_s().items()}
    print(json.dumps(asdict(outcome)))


if __name__ == "__main__":
    main(*sys.argv[1:])

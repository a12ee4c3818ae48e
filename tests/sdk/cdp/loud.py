"""Pages whose secure fields are magenta on green, and a look at every stored frame for either."""

import subprocess
from pathlib import Path
from typing import NamedTuple

import numpy as np

from tests.support.components import require_program

VIEWPORT = {"width": 640, "height": 400}
LOUD = "background:#f0f;color:#f0f;border:0;outline:0;width:110px;height:28px;appearance:none"
STYLE = f"<style>html{{background:#4c4}} body{{margin:12px}} .loud{{{LOUD}}}</style>"
FIELD = f'<input type=password style="{LOUD}">'
SPINNER = """<style>@keyframes turn{to{rotate:1turn}}
i{display:block;width:20px;height:20px;border-top:4px solid;animation:turn .9s linear infinite}
</style><i></i>"""


class Look(NamedTuple):
    loud: int
    """Pixels with even a trace of magenta."""
    green: float
    """The share of the picture that shows the page's background."""


def looks(recording, reel=None):
    video = reel or Path(recording.path, "video.flv")
    command = [require_program("ffmpeg"), "-v", "error", "-i", video, "-fps_mode", "passthrough"]
    command += ["-enc_time_base", "1:1000", "-f", "yuv4mpegpipe", "-pix_fmt", "yuv420p", "-"]
    found = []
    with subprocess.Popen(command, stdout=subprocess.PIPE, stdin=subprocess.DEVNULL) as decoder:
        _, width, height, *_ = decoder.stdout.readline().split()
        area = int(width[1:]) * int(height[1:])
        while decoder.stdout.readline() == b"FRAME\n":
            frame = decoder.stdout.read(area * 3 // 2)
            u, v = np.frombuffer(frame, np.uint8)[area:].reshape(2, -1)
            # Magenta is (202, 222), grey (128, 128) and the green (88, 78).
            found.append(Look(int(((u > 150) & (v > 155)).sum()), ((u < 105) & (v < 100)).mean()))
    assert decoder.returncode == 0
    return found


def leaks(recording):
    return [number for number, look in enumerate(looks(recording)) if look.loud]

"""Reading videos with the system's ffmpeg, which shares no code path with the product."""

import json
import subprocess
import tempfile

import numpy as np
from PIL import Image

from tests.support.components import require_program


def probe(path):
    command = [require_program("ffprobe"), "-v", "error", "-of", "json"]
    command += ["-show_format", "-show_streams", "-show_chapters", str(path)]
    return json.loads(subprocess.run(command, capture_output=True, check=True).stdout)


def video_stream(path):
    return next(s for s in probe(path)["streams"] if s["codec_type"] == "video")


def duration_ms(path):
    return round(float(probe(path)["format"]["duration"]) * 1000)


def ffmpeg(*arguments):
    """Its output. Any complaint, such as a decoding error, fails the test."""
    command = [require_program("ffmpeg"), "-nostdin", "-v", "error", *map(str, arguments)]
    done = subprocess.run(command, capture_output=True)
    assert (done.returncode, done.stderr) == (0, b"")
    return done.stdout


def _pixels(path, raw):
    stream = video_stream(path)
    return np.frombuffer(raw, np.uint8).reshape(-1, stream["height"], stream["width"], 3)


def all_frames(path):
    """(time in ms, RGB pixels) for each frame."""
    command = [require_program("ffprobe"), "-v", "error", "-select_streams", "v", "-of", "json"]
    listed = subprocess.check_output([*command, "-show_entries", "packet=pts_time", str(path)])
    times = [round(float(p["pts_time"]) * 1000) for p in json.loads(listed)["packets"]]
    raw = ffmpeg(
        *("-err_detect", "+explode+bitstream+careful+compliant", "-i", path, "-map", "0:v"),
        *("-fps_mode", "passthrough", "-enc_time_base", "1:1000"),
        *("-f", "rawvideo", "-pix_fmt", "rgb24", "-"),
    )
    return list(zip(times, _pixels(path, raw), strict=True))


def seek(path, at_ms):
    """The frame that `ffmpeg -ss` lands on."""
    options = ("-frames:v", 1, "-f", "rawvideo", "-pix_fmt", "rgb24", "-")
    return _pixels(path, ffmpeg("-ss", at_ms / 1000, "-i", path, *options))[0]


def decodes_cleanly(path):
    output = ("-fps_mode", "passthrough", "-enc_time_base", "1:1000", "-f", "null", "-")
    return ffmpeg("-err_detect", "+explode", "-i", path, "-map", "0:v", *output) == b""


def subtitles(path):
    return ffmpeg("-i", path, "-map", "0:s", "-f", "srt", "-").decode()


def read_text(pixels, scratch, enlarge=2, sparse=False):
    """What OCR reads in a frame. Enlarging adds nothing; tesseract just expects larger glyphs."""
    image = Image.fromarray(pixels)
    with tempfile.NamedTemporaryFile(dir=scratch, suffix=".ppm") as file:
        image.resize((image.width * enlarge, image.height * enlarge), Image.LANCZOS).save(file.name)
        command = [require_program("tesseract"), file.name, "-", "--psm", "11" if sparse else "6"]
        environment = {"OMP_THREAD_LIMIT": "1"}
        return subprocess.check_output(command, stderr=subprocess.PIPE, text=True, env=environment)

"""A real browser-use session, filmed by a Gapreel that runs on browser-use's dependencies."""

import json
import subprocess
import tempfile
from pathlib import Path

import numpy as np
from PIL import Image

from gapreel_sdk.results import Recording
from tests.support import ffmpeg
from tests.support.browser_use import ROOT, browser_use_bin, offline
from tests.support.chromium import launch_options
from tests.support.install import Install
from tests.support.shop import EMAIL, PASSWORD

QUIET = {
    "ANONYMIZED_TELEMETRY": "false",
    "BROWSER_USE_CLOUD_SYNC": "false",
    "BROWSER_USE_VERSION_CHECK": "false",
}


def test_browser_use_signs_in_on_film_without_showing_the_password(tmp_path):
    programs = browser_use_bin()
    user = Install(tmp_path / "user", programs / "gapreel")
    script = [programs / "python", "-m", "tests.e2e.browser_use_login"]
    # Chromium puts a socket there, whose path must be shorter than `tmp_path` is.
    with tempfile.TemporaryDirectory() as short:
        subprocess.run(
            offline(*script, json.dumps(launch_options())),
            cwd=user.cwd,
            env=user.env | QUIET | {"PYTHONPATH": f"{ROOT / 'src'}:{ROOT}", "TMPDIR": short},
            stdin=subprocess.DEVNULL,
            check=True,
            timeout=200,
        )
    outcome = json.loads((user.cwd / "outcome.json").read_text())
    assert Path(outcome["source"]).is_relative_to(ROOT / "src")

    recording = Recording.model_validate(outcome["recording"])
    steps = [event for event in recording.events if event.kind == "action"]
    assert [(step.label, step.status) for step in steps] == [
        ("Open the shop", "ok"),
        ("Type the email", "ok"),
        ("Type [redacted]", "ok"),
        ("Show the password", "ok"),
        ("Sign in", "ok"),
    ]
    assert recording.health.complete
    assert PASSWORD.encode() not in user.stored_bytes()

    def read(pixels):
        return ffmpeg.read_text(pixels, tmp_path)

    assert PASSWORD in read(np.asarray(Image.open(user.cwd / "unmasked.png").convert("RGB")))
    revealed = read(ffmpeg.seek(outcome["reel"], steps[-1].start_ms))
    assert EMAIL in revealed
    assert "Show password" in revealed
    assert not any(word in revealed for word in PASSWORD.split("-")[:2])
    assert "Gear for the long way" in read(
        ffmpeg.seek(outcome["reel"], recording.duration_ms - 100)
    )

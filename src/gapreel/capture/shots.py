"""Single pictures of a desktop, and the folder that keeps the latest of them."""

from __future__ import annotations

import os
from datetime import UTC, datetime
from pathlib import Path

from PIL import Image

from gapreel.capture.desktop import Desktop, take_still
from gapreel.media.stills import save_still
from gapreel_sdk.home import Home

KEPT = 100


def shoot(kind: str, ref: str | None, desktop: Desktop, home: Home) -> Image.Image:
    pixels = take_still(kind, ref, desktop, home)
    height, width, _ = pixels.shape
    return Image.frombytes("RGB", (width, height), pixels.tobytes(), "raw", "BGRX")


def keep(home: Home, image: Image.Image) -> Path:
    """Store a PNG, and delete the oldest beyond `KEPT`."""
    folder = home.path / "shots"
    path = folder / f"shot_{datetime.now(UTC):%Y%m%dT%H%M%S_%f}_{os.urandom(2).hex()}.png"
    earlier = sorted(folder.glob("shot_*.png"), reverse=True)
    save_still(image, path)
    for stale in earlier[KEPT - 1 :]:
        stale.unlink(missing_ok=True)
    return path

"""A picture of the caller's screen, and the text in it."""

from __future__ import annotations

import asyncio

from PIL.Image import Image

from gapreel.capture import shots
from gapreel.features.core import Core, handles
from gapreel.media.ocr import read_text
from gapreel.recording.caller import Caller
from gapreel.timeline.scrub import REDACTED, Scrubber
from gapreel_sdk import arguments as a
from gapreel_sdk import operations as o
from gapreel_sdk import results as r

_UNMASKED = "This picture is not masked: any secret that was in view is in it."


@handles(o.SHOT_TAKE)
async def take(core: Core, caller: Caller, asked: a.ShotTake) -> r.Shot:
    image = await _shoot(caller, asked.target)
    path = await asyncio.to_thread(shots.keep, core.home, image)
    return r.Shot(path=str(path), width=image.width, height=image.height, notices=[_UNMASKED])


@handles(o.SHOT_TEXT)
async def text(core: Core, caller: Caller, asked: a.ShotText) -> r.ShotWords:
    image = await _shoot(caller, asked.target)
    words = await asyncio.to_thread(read_text, image, asked.language)
    lines = Scrubber.of_all(core.open_recordings.scrubbers()).text(words).splitlines()
    # OCR may see a space within a secret, so the rest of its line goes with it.
    return r.ShotWords(text="\n".join("".join(line.partition(REDACTED)[:2]) for line in lines))


async def _shoot(caller: Caller, target: a.ShotTarget | None) -> Image:
    kind, ref = (target["kind"], target.get("ref")) if target else ("screen", None)
    return await asyncio.to_thread(shots.shoot, kind, ref, caller.desktop)

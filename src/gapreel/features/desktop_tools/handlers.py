"""The caller's desktop: its clipboard, a picture of its screen, and the text in that."""

from __future__ import annotations

import asyncio

from PIL.Image import Image

from gapreel.capture import shots
from gapreel.capture.clipboard import open_board
from gapreel.features import services as s
from gapreel.features.handlers import handles
from gapreel.media.ocr import read_text
from gapreel.timeline.scrub import REDACTED
from gapreel_sdk import arguments as a
from gapreel_sdk import operations as o
from gapreel_sdk import results as r
from gapreel_sdk.errors import GapreelError


@handles(o.CLIP_GET)
async def get(_: a.Nothing, caller: s.Caller) -> r.Clip:
    content = await asyncio.to_thread(open_board(caller.desktop).read)
    if content.secret and not caller.is_owner:
        raise GapreelError(
            "forbidden",
            "A password manager has marked what is on the clipboard as secret.",
            "Ask your user to paste it where it is needed.",
        )
    if content.text is None:
        instead = f", only {', '.join(content.media_types[:3])}" if content.media_types else ""
        return r.Clip(text="", notices=[f"The clipboard holds no text{instead[:200]}."])
    return r.Clip(text=content.text)


@handles(o.CLIP_SET)
async def store(asked: a.ClipSet, caller: s.Caller, clipboard: s.Clipboard) -> r.ClipStored:
    await asyncio.to_thread(clipboard.write, caller.desktop, asked.text)
    return r.ClipStored(characters=len(asked.text))


@handles(o.CLIP_HISTORY)
async def history(
    asked: a.ClipHistory, caller: s.Caller, recordings: s.OpenRecordings, clipboard: s.Clipboard
) -> r.Clips:
    copies = await asyncio.to_thread(clipboard.history, caller.desktop)
    if copies is None:
        how = (
            "`gapreel config set clip.history true` turns"
            if caller.is_owner
            else "Your user can turn"
        )
        return r.Clips(items=[], enabled=False, notices=[f"History is off. {how} it on."])
    # Recordings know secret values that have no telltale shape.
    scrubber = recordings.scrubber()
    items = await asyncio.to_thread(
        lambda: [
            r.CopiedClip(text=scrubber.text(text), copied_at=at.isoformat(timespec="seconds"))
            for text, at in copies[: asked.limit]
        ]
    )
    notices = [] if items else ["No text has been copied since the daemon began to listen."]
    return r.Clips(items=items, enabled=True, notices=notices)


_UNMASKED = "This picture is not masked: any secret that was in view is in it."


@handles(o.SHOT_TAKE)
async def take(asked: a.ShotTake, caller: s.Caller, home: s.Home) -> r.Shot:
    image = await _shoot(caller, home, asked.target)
    path = await asyncio.to_thread(shots.keep, home, image)
    return r.Shot(path=str(path), width=image.width, height=image.height, notices=[_UNMASKED])


@handles(o.SHOT_TEXT)
async def text(
    asked: a.ShotText, caller: s.Caller, home: s.Home, recordings: s.OpenRecordings
) -> r.ShotWords:
    image = await _shoot(caller, home, asked.target)
    words = await asyncio.to_thread(read_text, image, asked.language)
    lines = recordings.scrubber().text(words).splitlines()
    # OCR may see a space within a secret, so the rest of its line goes with it.
    return r.ShotWords(text="\n".join("".join(line.partition(REDACTED)[:2]) for line in lines))


async def _shoot(caller: s.Caller, home: s.Home, target: a.ShotTarget | None) -> Image:
    kind, ref = (target["kind"], target.get("ref")) if target else ("screen", None)
    return await asyncio.to_thread(shots.shoot, kind, ref, caller.desktop, home)

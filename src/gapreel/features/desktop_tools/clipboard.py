"""The clipboard of the caller's desktop."""

from __future__ import annotations

import asyncio

from gapreel.capture.clipboard import open_board
from gapreel.features.core import Core, handles
from gapreel.recording.caller import Caller
from gapreel.timeline.scrub import Scrubber
from gapreel_sdk import arguments as a
from gapreel_sdk import operations as o
from gapreel_sdk import results as r
from gapreel_sdk.errors import GapreelError


@handles(o.CLIP_GET)
async def get(core: Core, caller: Caller, _: a.Nothing) -> r.Clip:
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
async def store(core: Core, caller: Caller, asked: a.ClipSet) -> r.ClipStored:
    await asyncio.to_thread(core.clipboard.write, caller.desktop, asked.text)
    return r.ClipStored(characters=len(asked.text))


@handles(o.CLIP_HISTORY)
async def history(core: Core, caller: Caller, asked: a.ClipHistory) -> r.Clips:
    copies = await asyncio.to_thread(core.clipboard.history, caller.desktop)
    if copies is None:
        how = (
            "`gapreel config set clip.history true` turns"
            if caller.is_owner
            else "Your user can turn"
        )
        return r.Clips(items=[], enabled=False, notices=[f"History is off. {how} it on."])
    # Recordings know secret values that have no telltale shape.
    scrubber = Scrubber.of_all(core.open_recordings.scrubbers())
    items = await asyncio.to_thread(
        lambda: [
            r.CopiedClip(text=scrubber.text(text), copied_at=at.isoformat(timespec="seconds"))
            for text, at in copies[: asked.limit]
        ]
    )
    notices = [] if items else ["No text has been copied since the daemon began to listen."]
    return r.Clips(items=items, enabled=True, notices=notices)

"""The word `last`, which every operation takes in place of a recording's id."""

from __future__ import annotations

import asyncio
from dataclasses import replace
from typing import Any

from gapreel.recording.caller import Caller
from gapreel.recording.library import Library
from gapreel_sdk.arguments import SkillDiff
from gapreel_sdk.errors import GapreelError


async def with_last_resolved(library: Library, caller: Caller, asked: Any) -> Any:
    """The same arguments, with an id wherever they said `last`."""
    fields = ("a", "b") if isinstance(asked, SkillDiff) else ("recording_id",)
    if names := [name for name in fields if getattr(asked, name, None) == "last"]:
        recording_id = await asyncio.to_thread(_last, library, caller)
        return replace(asked, **dict.fromkeys(names, recording_id))
    return asked


def _last(library: Library, caller: Caller) -> str:
    session = caller.given_session
    found = library.last(caller.name, session)
    if not found and session and caller.is_owner:
        found = library.last(None, session)  # The owner has named one of an agent's sessions.
    if found:
        return found
    within = f" in the session {session!r}" if session else ""
    raise GapreelError(
        "not_found",
        f"You have made or imported no recording{within}, so there is no `last`.",
        "Take an id from `gapreel rec list`, which has everyone's, or make one with `gapreel run`.",
    )

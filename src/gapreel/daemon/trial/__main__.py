"""`python -m gapreel.daemon.trial FOLDER [--screen]`: print a finding for each kind of source.

It records as a daemon would, but into FOLDER, so the user's library never sees any of it.
"""

from __future__ import annotations

import asyncio
import json
import os
import sys
import time
from contextlib import suppress
from typing import Any, cast

from gapreel.daemon.assembly import assemble, wind_down
from gapreel.daemon.checkup import own_caller
from gapreel.daemon.trial.card import TURNS
from gapreel.daemon.trial.reading import Misfilmed, Reading, Turn, read
from gapreel.daemon.trial.stages import SHOW_ONLY_THE_CARD, Session, Stage, stage_for
from gapreel.features import services as s
from gapreel.features.recordings import SOURCES
from gapreel.recording.footage import Footage
from gapreel.timeline.model import Moment
from gapreel_sdk import arguments as a
from gapreel_sdk.errors import GapreelError
from gapreel_sdk.home import Home
from gapreel_sdk.settings import BROWSER_PATH

_HOLD_S = 0.4
_PATIENT_HOLD_S = 2.0
_SLOW_MS = 250
_REPORT = "If nothing covered the card, this is a fault in Gapreel: please report it."

Finding = tuple[str, str, str | None]
"""A state, its detail and a next step."""


async def _film(session: Session, kind: str, stage: Stage, hold_s: float) -> Reading:
    target = {"kind": kind, "ref": stage.ref} if stage.ref else {"kind": kind}
    await session.call("rec_start", a.RecStart(cast(Any, target)))
    recording, library, turns = session.recording, session.services[s.Library], []
    try:
        for turn in TURNS:
            asked = recording.clock.now_ms()
            drawn_at = await stage.draw(turn)
            drawn = recording.clock.now_ms() - round((time.time() - drawn_at) * 1000)
            await asyncio.sleep(hold_s)
            turns.append(Turn(asked, drawn, recording.clock.now_ms() - 1))
    finally:
        stopped = await session.call("rec_stop", a.RecStop())
    try:
        if reasons := dict.fromkeys(hole.reason for hole in stopped.health.missing):
            raise Misfilmed(f"Pictures are missing: {'; '.join(reasons)}.")
        with Footage(recording.folder, library.timeline(recording.folder)) as footage:
            return read(lambda at_ms: footage.image_at(Moment(at_ms)), turns)
    finally:
        library.delete(recording.folder)


async def _try(session: Session, kind: str) -> Finding:
    try:
        async with stage_for(session, kind) as stage:
            try:
                seen = await _film(session, kind, stage, _HOLD_S)
            except Misfilmed:  # A busy machine may only have been late.
                seen = await _film(session, kind, stage, _PATIENT_HOLD_S)
    except Misfilmed as fault:
        return "broken", str(fault), _REPORT
    except GapreelError as error:
        # The next step of `not_found` lists the user's windows.
        return "unavailable", error.message, None if error.code == "not_found" else error.next
    except Exception as error:
        return "broken", repr(error), "This is a fault in Gapreel: please report it."
    width, height = seen.size
    detail = (
        f"{width}x{height}, colours within {seen.colour_error} of 255, "
        f"changes filmed within {seen.lag_ms} ms"
    )
    if seen.lag_ms > _SLOW_MS:
        return "unavailable", detail, "That is slow. Try again while the machine is less busy."
    return "ok", detail, None


async def _try_each(home: Home, *, may_film_screen: bool) -> None:
    session = Session(assemble(home, 0, [], ""), own_caller())
    # The desktop comes last: its libraries are the likeliest to end the process.
    for kind in sorted(SOURCES, key=lambda kind: kind not in ("terminal", "browser_tab")):
        if kind == "none":
            continue
        finding: Finding = "unavailable", "It was not filmed.", "Add --yes to film it."
        if may_film_screen or kind in SHOW_ONLY_THE_CARD:
            finding = await _try(session, kind)
        state, detail, step = finding
        print(
            json.dumps({"name": kind, "state": state, "detail": detail, "next": step}), flush=True
        )
    await wind_down(session.services)
    session.services[s.Library].close()


if __name__ == "__main__":
    with suppress(GapreelError, OSError):  # Plain `doctor` tells of unreadable settings.
        if browser := BROWSER_PATH.read(Home()):
            os.environ["GAPREEL_BROWSER"] = browser
    asyncio.run(_try_each(Home(sys.argv[1]), may_film_screen="--screen" in sys.argv))

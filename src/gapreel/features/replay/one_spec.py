"""Replaying one spec: its fresh context, its own recording, and the end of both."""

from __future__ import annotations

import asyncio
import secrets
import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from gapreel.browser.tabs import VIEWPORT
from gapreel.capture.tab import DrivenTabSource
from gapreel.features import services as s
from gapreel.features.replay.miss import Miss
from gapreel.features.replay.outcome import Outcome
from gapreel.features.replay.player import TIMEOUT_MS, Player, with_consent
from gapreel.features.replay.script import script_of
from gapreel.features.replay.spec.model import ExpectRequest, Spec
from gapreel.features.replay.stage import Stage
from gapreel.features.replay.traffic import Traffic
from gapreel.media.picture import Size
from gapreel.recording.live import Origin, Recording
from gapreel.recording.typed import learn
from gapreel.timeline.scrub import Scrubber
from gapreel_sdk import arguments as a
from gapreel_sdk import operations as o
from gapreel_sdk import results as r
from gapreel_sdk.cdp.sessions import CdpError
from gapreel_sdk.errors import GapreelError


async def replay_one(
    consent: s.Gate,
    browsers: s.Browsers,
    acts: s.Acts,
    caller: s.Caller,
    spec: Spec,
    *,
    folder: Path,
    base_url: str | None,
    values: Mapping[str, str],
    viewport: tuple[int, int] | None,
    timeout_ms: int | None,
    label: str,
) -> Outcome:
    """It raises only if no spec could be replayed, or if the user has stopped it."""
    try:
        script = script_of(spec, base_url, values)
    except Miss as miss:
        step = None if miss.index is None else miss.index + 1
        told = r.ReplayFailure(step=step, code=miss.code, expected=miss.expected, found=miss.found)
        return Outcome(failure=told)

    async def may_film() -> None:
        consent.require(caller, o.SPEC_REPLAY, o.REC_START.scope)
        consent.require(caller, o.SPEC_REPLAY, "browser:observe")

    await with_consent(consent, caller, may_film)
    browser = await browsers.managed(caller.desktop)
    began = time.monotonic()
    own = replace(caller, session=f"replay-{secrets.token_hex(8)}")
    size = viewport or spec.viewport or VIEWPORT
    scrubber = Scrubber()
    for secret in script.secrets:
        learn(scrubber, secret)
    traffic = Traffic((each for each in script.steps if isinstance(each, ExpectRequest)), scrubber)
    stage = Stage(acts, browser, own, scrubber, traffic, size)
    asked = a.RecStart(target={"kind": "browser_tab"}, label=label[:500])
    source = DrivenTabSource(Size(*size), None)
    starting = asyncio.create_task(
        acts.open_recordings.start(own, asked, Scrubber.of_all([scrubber]), lambda: source)
    )
    interrupted: str | None = "the replay was stopped"
    try:
        tab = await stage.open()
        for secret in script.secrets:
            acts.observers.learn(tab, secret)
        recording = await asyncio.shield(starting)
        player = Player(stage, recording, script, folder, timeout_ms or TIMEOUT_MS)
        await player.play()
        outcome = player.outcome
        outcome.replay_ms = round((time.monotonic() - began) * 1000)
        await acts.observers.last_picture(recording)
        if outcome.failure:
            outcome.failed_at_ms = _mark(recording, outcome.failure)
        interrupted = None
        return outcome
    except CdpError as error:
        raise GapreelError(
            "browser_failed", f"No tab opened. {error}", "Try again.", "safe"
        ) from None
    finally:
        await asyncio.shield(_strike(acts, stage, starting, interrupted))


def _mark(recording: Recording, failure: r.ReplayFailure) -> int:
    note = f"Step {failure.step} failed: expected {failure.expected}"
    with suppress(GapreelError, OSError):
        if recording.is_open:
            return recording.mark(note[:300], "critical", Origin("browser")).at_ms
    return recording.clock.now_ms()


async def _strike(
    acts: s.Acts, stage: Stage, starting: asyncio.Task[Recording], interrupted: str | None
) -> None:
    """The recording ends first, or it would report its tabs as lost."""
    try:
        await asyncio.wait([starting])
        if not starting.exception():
            await acts.open_recordings.stop(starting.result(), interrupted)
    finally:
        stage.close()

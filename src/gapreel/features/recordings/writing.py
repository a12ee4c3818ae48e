"""Starting, writing to and stopping a recording."""

from __future__ import annotations

import asyncio

from gapreel.browser.launch import find_browser
from gapreel.capture.desktop import open_source
from gapreel.capture.source import Source
from gapreel.capture.tab import TabSource
from gapreel.capture.terminal import TerminalSource
from gapreel.features.core import Core, handles
from gapreel.features.exports.order import order_for
from gapreel.recording import account
from gapreel.recording.caller import Caller
from gapreel.recording.live import Origin, Recording
from gapreel.timeline.scrub import Scrubber
from gapreel_sdk import arguments as a
from gapreel_sdk import operations as o
from gapreel_sdk import results as r
from gapreel_sdk.errors import GapreelError

_STOP_EXPORT_WAIT_MS = 100_000


async def tab_source(core: Core, caller: Caller, target: a.Target) -> TabSource | None:
    """None unless the target is a tab. A session that has none yet starts blank."""
    if target["kind"] != "browser_tab":
        return None
    core.consent.require(caller, o.REC_START, "browser:observe")
    if ref := target.get("ref"):
        core.tabs.make_current(core.tabs.find(caller, ref))
    own = core.tabs.of_session(caller)
    if not core.browsers.connected:
        find_browser(core.home)
    return await core.observers.source(own[-1] if own else None)


def source_for(caller: Caller, asked: a.RecStart, scrubber: Scrubber) -> Source | None:
    """Blocks while it reaches the display."""
    kind, ref = asked.target["kind"], asked.target.get("ref")
    match kind:
        case "screen" | "window" | "app":
            return open_source(kind, ref, caller.desktop)
        case "terminal":
            return TerminalSource(scrubber, asked.label or "Gapreel")
    return None


def started(recording: Recording) -> r.Started:
    modes: list[str] = [recording.source.masking] if recording.source else []
    return r.Started(
        recording_id=recording.id,
        target=recording.header.target,
        masking=r.Masking(modes=modes),
        notices=account.masking_notices(modes),
    )


async def stopped(core: Core, caller: Caller, recording: Recording, *, export: bool) -> r.Stopped:
    """Stop a recording. A reel that cannot be made is a notice: the stop has still happened."""
    await core.observers.last_picture(recording)
    await core.open_recordings.stop(recording)
    return await outcome(core, caller, recording, export=export)


async def outcome(core: Core, caller: Caller, recording: Recording, *, export: bool) -> r.Stopped:
    timeline = await core.open_recordings.timeline(recording.folder, until_now=True)
    result = r.Stopped(
        recording_id=recording.id,
        duration_ms=timeline.duration_ms,
        health=await asyncio.to_thread(account.health, recording.folder, timeline),
        masking=account.masking(timeline),
    )
    if export:
        try:
            order = order_for(timeline, a.RecExport())
            reel = await core.exports.request(
                recording.folder, timeline, order, caller, _STOP_EXPORT_WAIT_MS
            )
        except GapreelError as error:
            result.artifact, result.notices = None, [str(error)]
        else:
            unready = [reel.error or f"The reel is {reel.status}: ask rec_export for it."]
            result.artifact = reel.artifact
            result.notices = reel.notices if reel.artifact else unready
    return result


@handles(o.REC_START)
async def start(core: Core, caller: Caller, asked: a.RecStart) -> r.Started:
    tab = await tab_source(core, caller, asked.target)
    scrubber = core.observers.scrubber_of(caller)
    recording = await core.open_recordings.start(
        caller, asked, scrubber, lambda: tab or source_for(caller, asked, scrubber)
    )
    return started(recording)


@handles(o.REC_STOP)
async def stop(core: Core, caller: Caller, asked: a.RecStop) -> r.Stopped:
    try:
        recording = core.open_recordings.writable(caller, asked.recording_id)
    except GapreelError:
        core.open_recordings.endings.note_late_stop(caller, asked.recording_id)
        raise
    if asked.export:
        core.consent.require(caller, o.REC_STOP, o.REC_EXPORT.scope)
    return await stopped(core, caller, recording, export=asked.export)


@handles(o.REC_ACTION_BEGIN)
async def begin(core: Core, caller: Caller, asked: a.RecActionBegin) -> r.Logged:
    recording = core.open_recordings.writable(caller, asked.recording_id, steps=True)
    line = recording.begin_action(asked.label, Origin(caller.claim, asked.trace_id, asked.span_id))
    return r.Logged(id=line.id, at_ms=line.at_ms)


@handles(o.REC_ACTION_END)
async def end(core: Core, caller: Caller, asked: a.RecActionEnd) -> r.Logged:
    recording = core.open_recordings.writable(caller, asked.recording_id, steps=True)
    action_id = recording.find_action(asked.id, asked.label, caller.claim)
    line = recording.end_action(action_id, asked.status)
    return r.Logged(id=line.id, at_ms=line.at_ms)


@handles(o.REC_MARK)
async def mark(core: Core, caller: Caller, asked: a.RecMark) -> r.Logged:
    recording = core.open_recordings.writable(caller, asked.recording_id, steps=True)
    origin = Origin(caller.claim, asked.trace_id, asked.span_id)
    line = recording.mark(asked.note, asked.severity, origin)
    return r.Logged(id=line.id, at_ms=line.at_ms)


@handles(o.REC_SCREENSHOT)
async def screenshot(core: Core, caller: Caller, asked: a.RecScreenshot) -> r.Screenshot:
    core.consent.require(caller, o.REC_SCREENSHOT, o.REC_FRAMES.scope)
    recording = core.open_recordings.writable(caller, asked.recording_id, steps=True)
    await core.observers.last_picture(recording)
    line = await recording.screenshot(asked.note or "Screenshot", Origin(caller.claim))
    path = recording.folder.path / str(line.still)
    lost = recording.film and recording.film.lost
    notices = [f"This is the last picture that there was: {lost}."] if lost else []
    return r.Screenshot(id=line.id, at_ms=line.at_ms, path=str(path), notices=notices)


@handles(o.REC_STATUS)
async def status(core: Core, caller: Caller, asked: a.OneRecording) -> r.RecordingStatus:
    try:
        recording = core.open_recordings.find_open(caller, asked.recording_id)
    except GapreelError as error:
        if error.code != "not_recording":
            raise
        return r.RecordingStatus(state="idle", recording_id=None, feed=r.Feed(frames=0, dropped=0))
    film = recording.film
    return r.RecordingStatus(
        state="recording",
        recording_id=recording.id,
        feed=r.Feed(frames=film.frames if film else 0, dropped=film.dropped if film else 0),
        label=recording.header.label,
        duration_ms=recording.clock.now_ms(),
        open_actions=[
            r.OpenAction(id=began.id, label=began.label)
            for began in recording.open_actions.values()
        ],
    )


@handles(o.REC_ATTACH)
async def attach(core: Core, caller: Caller, asked: a.OneRecording) -> r.RecordingStatus:
    open_recordings = core.open_recordings
    recording_id = asked.recording_id
    if not recording_id and not open_recordings.of_session(caller.session):
        # One that a `run` or a recorder is still feeding has not lost its caller.
        await core.hooks.tend()
        unfed = (each for each in open_recordings.open.values() if not each.fed_by)
        unfed = (each for each in unfed if not core.hooks.is_in_use(each))
        own = [each.id for each in unfed if each.header.creator == caller.name]
        if len(own) > 1:
            raise GapreelError(
                "invalid_request",
                f"Several recordings are open: {', '.join(own)}.",
                "Give the recording_id of yours.",
            )
        recording_id = own[0] if own else None
    open_recordings.attach(caller.session, open_recordings.writable(caller, recording_id))
    return await status(core, caller, a.OneRecording())

"""Starting, writing to and stopping a recording."""

from __future__ import annotations

import asyncio

from gapreel.features import services as s
from gapreel.features.handlers import handles
from gapreel.features.recordings.outcomes import Outcomes, started
from gapreel.features.recordings.sources import Filming, prepare
from gapreel.media.stills import save_still
from gapreel.recording.footage import no_video
from gapreel.recording.live import Origin
from gapreel_sdk import arguments as a
from gapreel_sdk import operations as o
from gapreel_sdk import results as r
from gapreel_sdk.errors import GapreelError


@handles(o.REC_START)
async def start(
    asked: a.RecStart,
    caller: s.Caller,
    recordings: s.OpenRecordings,
    observers: s.TabObservers,
    services: s.Services,
) -> r.Started:
    opener = await prepare(services, Filming(caller, asked.target, asked.label or "Gapreel"))
    scrubber = observers.scrubber_of(caller)
    recording = await recordings.start(caller, asked, scrubber, lambda: opener(scrubber))
    return started(recording)


@handles(o.REC_STOP)
async def stop(
    asked: a.RecStop,
    caller: s.Caller,
    recordings: s.OpenRecordings,
    consent: s.Gate,
    outcomes: Outcomes,
) -> r.Stopped:
    try:
        recording = recordings.writable(caller, asked.recording_id)
    except GapreelError:
        recordings.endings.note_late_stop(caller, asked.recording_id)
        raise
    if asked.export:
        consent.require(caller, o.REC_STOP, o.REC_EXPORT.scope)
    return await outcomes.stop(caller, recording, export=asked.export)


@handles(o.REC_ACTION_BEGIN)
async def begin(
    asked: a.RecActionBegin, caller: s.Caller, recordings: s.OpenRecordings
) -> r.Logged:
    recording = recordings.writable(caller, asked.recording_id, steps=True)
    line = recording.begin_action(
        asked.label, Origin(caller.claim, asked.trace_id, asked.span_id, caller.cwd)
    )
    return r.Logged(id=line.id, at_ms=line.at_ms)


@handles(o.REC_ACTION_END)
async def end(asked: a.RecActionEnd, caller: s.Caller, recordings: s.OpenRecordings) -> r.Logged:
    recording = recordings.writable(caller, asked.recording_id, steps=True)
    action_id = recording.find_action(asked.id, asked.label, caller.claim)
    line = recording.end_action(action_id, asked.status)
    return r.Logged(id=line.id, at_ms=line.at_ms)


@handles(o.REC_MARK)
async def mark(asked: a.RecMark, caller: s.Caller, recordings: s.OpenRecordings) -> r.Logged:
    recording = recordings.writable(caller, asked.recording_id, steps=True)
    origin = Origin(caller.claim, asked.trace_id, asked.span_id, caller.cwd)
    line = recording.mark(asked.note, asked.severity, origin)
    return r.Logged(id=line.id, at_ms=line.at_ms)


@handles(o.REC_SCREENSHOT)
async def screenshot(
    asked: a.RecScreenshot,
    caller: s.Caller,
    recordings: s.OpenRecordings,
    consent: s.Gate,
    observers: s.TabObservers,
) -> r.Screenshot:
    consent.require(caller, o.REC_SCREENSHOT, o.REC_FRAMES.scope)
    recording = recordings.writable(caller, asked.recording_id, steps=True)
    await observers.last_picture(recording)
    if not recording.film:
        raise no_video(recording.id)
    image = await recordings.picture(recording)
    recording = recordings.writable(caller, recording.id, steps=True)  # It may have just ended.
    line = recording.mark(
        asked.note or "Screenshot", "info", Origin(caller.claim, cwd=caller.cwd), with_still=True
    )
    if not line.still:
        raise GapreelError(
            "forbidden",
            "A gate refused the screenshot.",
            f"The health of {recording.id} names it. Go on without one.",
        )
    path = recording.folder.path / line.still
    await asyncio.to_thread(save_still, image, path)
    lost = recording.film and recording.film.lost
    notices = [f"This is the last picture that there was: {lost}."] if lost else []
    return r.Screenshot(id=line.id, at_ms=line.at_ms, path=str(path), notices=notices)


@handles(o.REC_STATUS)
async def status(
    asked: a.OneRecording, caller: s.Caller, recordings: s.OpenRecordings
) -> r.RecordingStatus:
    try:
        recording = recordings.find_open(caller, asked.recording_id)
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
async def attach(
    asked: a.OneRecording, caller: s.Caller, recordings: s.OpenRecordings, hooks: s.Hooks
) -> r.RecordingStatus:
    recording_id = asked.recording_id
    if not recording_id and not recordings.of_session(caller.session):
        # One that a `run` or a recorder is still feeding has not lost its caller.
        await hooks.tend()
        unfed = (each for each in recordings.open.values() if not each.fed_by)
        unfed = (each for each in unfed if not hooks.is_in_use(each))
        own = [each.id for each in unfed if each.header.creator == caller.name]
        if len(own) > 1:
            raise GapreelError(
                "invalid_request",
                f"Several recordings are open: {', '.join(own)}.",
                "Give the recording_id of yours.",
            )
        recording_id = own[0] if own else None
    recordings.attach(caller.session, recordings.writable(caller, recording_id))
    return await status(a.OneRecording(), caller, recordings)

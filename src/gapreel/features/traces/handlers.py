"""A recording as spans, given to the caller or sent to the user's collector."""

from __future__ import annotations

import asyncio
from importlib import import_module

from gapreel.consent.pending_calls import control_stopped
from gapreel.features import services as s
from gapreel.features.exports import all_finished
from gapreel.features.handlers import handles
from gapreel.features.traces.frames import save_frames
from gapreel.features.traces.outline import outline, page, trace_ids
from gapreel_sdk import arguments as a
from gapreel_sdk import operations as o
from gapreel_sdk import results as r

_STILL_OPEN = (
    "The recording is still open. A collector may keep these spans as they are now, or show them "
    "twice, when it is sent again."
)


@handles(o.SESS_OTLP)
async def spans(
    asked: a.SessOtlp, caller: s.Caller, daemon: s.DaemonState, recordings: s.OpenRecordings
) -> r.Otlp:
    folder, timeline = await recordings.read(caller, asked.recording_id, until_now=True)

    def build() -> r.Otlp:
        from gapreel.features.traces.encoding import to_json
        from gapreel.features.traces.spans import Spans

        everything = outline(folder, timeline)
        nodes, next_offset = page(everything, asked.offset, asked.limit)
        found = Spans(folder, timeline, all_finished(folder), details=asked.details).of(nodes)
        return r.Otlp(
            **to_json(found),
            recording_id=folder.id,
            path=str(folder.path),
            trace_ids=trace_ids(everything),
            next_offset=next_offset,
            notices=save_frames(folder, timeline, nodes, daemon.stopping.is_set),
        )

    return await asyncio.to_thread(build)


@handles(o.REC_OTLP_SEND)
async def send(
    asked: a.RecOtlpSend,
    caller: s.Caller,
    home: s.Home,
    daemon: s.DaemonState,
    recordings: s.OpenRecordings,
    consent: s.Gate,
) -> r.OtlpSent:
    for slow in ("attempt", "spans"):
        await asyncio.to_thread(import_module, f"gapreel.features.traces.{slow}")
    from gapreel.features.traces.attempt import Attempt
    from gapreel.features.traces.encoding import to_batches
    from gapreel.features.traces.spans import Spans

    def heed() -> None:
        daemon.require_running("sending")
        if not consent.holds(caller, "rec:send"):
            raise control_stopped()

    with Attempt(home, caller.name, asked.recording_id, asked.details) as attempt:
        folder = await recordings.folder(caller, asked.recording_id)
        attempt.aim(folder.id)
        timeline = await recordings.timeline(folder, until_now=True)
        nodes = await asyncio.to_thread(outline, folder, timeline)
        batches = await asyncio.to_thread(
            lambda: to_batches(
                Spans(folder, timeline, all_finished(folder), details=asked.details).of(nodes)
            )
        )
        notices = await asyncio.to_thread(
            save_frames, folder, timeline, nodes, daemon.stopping.is_set
        )
        sent = await attempt.send(batches, trace_ids(nodes), heed)
    sent.notices += notices + [_STILL_OPEN] * (timeline.state == "recording")
    return sent

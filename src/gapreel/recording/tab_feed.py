"""What a recorder sends of a tab, turned into a recording's pictures, steps and diagnostics."""

from __future__ import annotations

import asyncio
import time
from contextlib import suppress

from gapreel.media.picture import MaskedJpeg
from gapreel.recording import tab_messages as m
from gapreel.recording.film import Channel
from gapreel.recording.live import Origin, Recording
from gapreel.recording.typed import TypedSecrets
from gapreel.timeline import events as e
from gapreel_sdk.errors import GapreelError

MOST_DIAGNOSTICS = 1000
SANDBOX_COMPLAINT = "Blocked script execution in "
"""A frame that may run no scripts logs this whenever the sampler wakes in it."""
_LONGEST_DIAGNOSTIC = 2000
_NOTICEABLE_MS = 1000
_ON_ITS_WAY_MS = 400
SET_BACK = "the system clock was set back, and a tab is not filmed until it has caught up"
"""The recorder orders frames and the places of secure fields by the browser's wall clock."""
_UNSHOWN = {
    "withheld": "the picture was held: the page was busy, navigating or could not be measured",
    "barred": "the picture was held: the tab showed a page that its session may not see",
    "dropped": "frames came faster than they could be stored",
}


class TabFeed:
    """Once the recording has been stopped by someone else, whatever follows is ignored."""

    def __init__(
        self, recording: Recording, channel: Channel | None, origin: Origin, *, joined: bool
    ) -> None:
        """With no channel, the recording is a timeline only."""
        self.recording = recording
        self.joined = joined
        self._channel = channel
        self._origin = origin
        self._typed = TypedSecrets(recording.scrubber)
        self._open: dict[int, tuple[str, str]] = {}
        """Each step's id and label. The label waits here, since the step may yet type it."""
        self._step_ms = 0
        self._diagnostics = 0
        self._counts = e.FramesMasked(at_ms=0, masked=0, blind=0)
        self._unshown: e.Missed | None = None
        recording.clock.on_set_back.add(self._set_back)

    async def frame(self, head: m.FrameHead, jpeg: bytes) -> None:
        if not (self._channel and self.recording.is_open):
            return
        at_ms, verdict = self._ms(head.at), head.verdict
        if self.recording.clock.is_from_before_set_back(head.at):
            return  # It would end the hole that has just begun.
        self._end_unshown(at_ms)
        self._count(at_ms, masked=bool(verdict.boxes), blind=verdict.blind)
        taken_at = time.monotonic() - (self.recording.clock.now_ms() - at_ms) / 1000
        await asyncio.to_thread(self._channel.show, MaskedJpeg(jpeg, verdict.boxes), taken_at)

    def hear(self, message: m.Message) -> None:
        if not self.recording.is_open:
            return
        if isinstance(message, m.Secret):
            self._typed.hear(message.field, message.value)
            return
        at_ms = self._ms(message.at)
        if isinstance(message, m.Begin | m.End | m.Mark):
            # Rounding must not reorder two steps of the same millisecond.
            at_ms = self._step_ms = max(at_ms, self._step_ms)
        try:
            self._record(message, at_ms)
        except GapreelError as error:
            self.recording.note(e.Missed(at_ms=at_ms, end_ms=at_ms, reason=error.message))
        except OSError:
            pass  # The recording names the stretch that it could not journal.

    def leave(self) -> None:
        """End what is still open, and give the picture back."""
        if not self.recording.is_open:
            return
        now_ms = self.recording.clock.now_ms()
        for key in list(self._open):
            with suppress(OSError):
                self._end(key, "unfinished", "", now_ms)
        self._typed.settle()
        self._end_unshown(now_ms)
        self._journal_counts(now_ms)
        self.recording.clock.on_set_back.discard(self._set_back)
        if self._channel and self.recording.film:
            self.recording.film.leave(self._channel)

    def come_back(self) -> None:
        """After `leave`, take the picture again with the next frame."""
        if self._channel and self.recording.film:
            self.recording.film.readmit(self._channel)
            self.recording.clock.on_set_back.add(self._set_back)

    def settle(self) -> None:
        """Take what has been typed to be whole, since some text is about to be stored."""
        self._typed.settle()

    def _record(self, message: m.Message, at_ms: int) -> None:
        recording = self.recording
        match message:
            case m.Begin(key=key, label=label):
                self._open[key] = recording.begin_action(None, self._origin, at_ms=at_ms).id, label
            case m.End(key=key) if key in self._open:
                self._end(key, message.status, message.error, at_ms)
            case m.Mark(note=note, severity=severity):
                self._typed.settle()
                recording.mark(note, severity, self._origin, at_ms=at_ms)
            case m.Diagnostic() if not message.message.startswith(SANDBOX_COMPLAINT):
                self._diagnose(message, at_ms)
            case m.Pointer() if self._channel and recording.film:
                self._point(message, self._channel, at_ms)
            case m.Missing(until=until, reason=reason) if self._channel:
                reason = recording.scrubber.text(reason)
                recording.note(
                    e.Missed(at_ms=at_ms, end_ms=self._ms(until), reason=reason, keeps_steps=True)
                )
            case m.Lost(reason=reason) if self._channel:
                self._end_unshown(at_ms)
                self._channel.lose(recording.scrubber.text(reason), at_ms)
            case m.Unshown(type=kind) if self._channel and recording.film:
                self._unshown = self._unshown or e.Missed(
                    at_ms=at_ms, end_ms=0, reason=_UNSHOWN[kind], keeps_steps=True
                )
                self._count(at_ms, masked=False, blind=kind == "withheld")
                recording.film.dropped += kind == "dropped"

    def _end(self, key: int, status: str, error: str, at_ms: int) -> None:
        action_id, label = self._open.pop(key)
        self._typed.settle()
        if action_id in self.recording.open_actions:
            self.recording.end_action(action_id, status, output=error, at_ms=at_ms, label=label)

    def _diagnose(self, message: m.Diagnostic, at_ms: int) -> None:
        self._diagnostics += 1
        if self._diagnostics == MOST_DIAGNOSTICS + 1:
            reason = f"the page reported over {MOST_DIAGNOSTICS:,} errors; later ones are left out"
            self.recording.note(
                e.Missed(at_ms=at_ms, end_ms=at_ms, reason=reason, keeps_steps=True)
            )
        if self._diagnostics <= MOST_DIAGNOSTICS:
            text = self._typed.excerpt(message.message, _LONGEST_DIAGNOSTIC)
            url = message.url and self._typed.excerpt(message.url, _LONGEST_DIAGNOSTIC)
            line = e.Diagnosed(at_ms=at_ms, problem=message.problem, message=text, url=url)
            self.recording.note(line)

    def _point(self, message: m.Pointer, channel: Channel, at_ms: int) -> None:
        place = channel.canvas.place
        line = e.Pointed(at_ms=at_ms, action=message.action)
        line.point = message.point and place(*message.point)
        if element := message.element:
            line.element = e.Element(
                tag=self._typed.excerpt(element.tag, 80),
                name=" ".join(self._typed.excerpt(element.name, 200).split()) or None,
                box=element.box and (*place(*element.box[:2]), *place(*element.box[2:])),
            )
        self.recording.note(line)

    def _count(self, at_ms: int, *, masked: bool, blind: bool) -> None:
        self._counts.masked += masked
        self._counts.blind += blind
        if at_ms - self._counts.at_ms >= _NOTICEABLE_MS:
            self._journal_counts(at_ms)

    def _journal_counts(self, at_ms: int) -> None:
        counts, self._counts = self._counts, e.FramesMasked(at_ms=at_ms, masked=0, blind=0)
        if counts.masked or counts.blind:
            counts.at_ms = at_ms
            self.recording.note(counts)

    def _end_unshown(self, at_ms: int) -> None:
        stretch, self._unshown = self._unshown, None
        if stretch and self.recording.clock.awake_ms(stretch.at_ms, at_ms) >= _NOTICEABLE_MS:
            stretch.end_ms = at_ms
            self.recording.note(stretch)

    def _set_back(self, at_ms: int) -> None:
        if self._channel:
            self._channel.lose(SET_BACK, max(0, at_ms - _ON_ITS_WAY_MS))

    def _ms(self, at: float) -> int:
        return self.recording.clock.stamp_ms(at)

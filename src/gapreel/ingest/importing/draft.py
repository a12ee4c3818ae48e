"""Entries become scrubbed journal lines on disk, as they are read and before they are ordered."""

from __future__ import annotations

from bisect import bisect, insort
from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import count

from gapreel.harnesses.base import events as h
from gapreel.harnesses.base.transcript import Transcript
from gapreel.ingest.calls import Call, Calls, short_label
from gapreel.ingest.policy import Policy
from gapreel.ingest.usage import line_of
from gapreel.recording.announcements import Announcer
from gapreel.recording.clock import Clock
from gapreel.recording.folder import Folder
from gapreel.recording.live import MOST_OPEN_ACTIONS, Origin, Recording
from gapreel.recording.plugins import Plugins
from gapreel.timeline import events as e
from gapreel.timeline.rescrub import rescrub
from gapreel.timeline.scrub import Scrubber
from gapreel_sdk.errors import GapreelError
from gapreel_sdk.plugins import Event

IMPORTED = Origin("import")
MOST_ACTIONS = 150_000


@dataclass
class DraftSummary:
    first_prompt: str = ""
    kept_actions: int = 0
    kept_images: int = 0
    omissions: set[str] = field(default_factory=set)
    """What its `health` says that the settings have left out."""


class _Draft(Recording):
    """A recording that nobody watches, and whose times are since the epoch."""

    def announce(self, type: str, **details: str) -> None:
        pass

    def tell_sinks(self, event: Event, line: e.Line | None = None) -> None:
        """They hear of the recording once it is whole."""

    def note(self, line: e.Line) -> None:
        """With no work to spare, a line that cannot be written fails the import."""
        self._append(line)

    def close(self) -> None:
        self._journal.close()


def write_draft(
    transcript: Transcript,
    folder: Folder,
    header: e.Header,
    scrubber: Scrubber,
    policy: Policy,
    plugins: Plugins,
    check: Callable[[], None],
) -> DraftSummary:
    """It goes through `Recording`, so that steps are scrubbed and shaped as a live run's are."""
    draft = _Draft(folder, header, Clock(), scrubber, Announcer(), plugins=plugins)
    calls, summary, numbers = Calls(draft), DraftSummary(), count(1)
    calls.policy = policy
    begun: dict[str, Call] = {}
    turns = [transcript.session.epoch_ms]
    used: dict[int, h.UsedSoFar] = {}
    last_ms, first_prompt, known_at_first = 0, "", len(scrubber.values)

    def tell(event: str, at_ms: int, about: Call | None = None) -> None:
        client, session = transcript.harness.name, transcript.session.key
        line = e.AgentEvent(at_ms=at_ms, client=client, event=event, session=session)
        line.action_id = about.action_id if about else None
        draft.note_event(line)

    try:
        for at_ms, what in transcript.entries():
            check()
            last_ms = last_ms if isinstance(what, h.UsedSoFar) else max(last_ms, at_ms)
            match what:
                case h.Located(cwd):
                    draft.admission.locate("transcript", cwd)
                case h.Prompted(text) if calls.admits(at_ms):
                    tell("UserPromptSubmit", at_ms)
                    calls.turns.hear(text, "import", at_ms)
                    first_prompt = first_prompt or calls.turns.last_kept
                    insort(turns, at_ms)
                case h.UsedSoFar():  # One line for each turn is enough.
                    turn = turns[max(0, bisect(turns, at_ms) - 1)]
                    used[turn] = used.get(turn, h.UsedSoFar("")) + calls.usage.rise(what)
                case h.Said(parent=parent):
                    calls.say(what, begun.get(parent or ""), at_ms)
                case h.StepBegan(key, parent=parent):
                    if next(numbers) > MOST_ACTIONS:
                        raise GapreelError(
                            "too_large",
                            f"{transcript.path} has more than {MOST_ACTIONS:,} tool calls.",
                            "Import a copy of its first part, made with `head`.",
                        )
                    if len(draft.open_actions) >= MOST_OPEN_ACTIONS:
                        draft.end_action(next(iter(draft.open_actions)), "unfinished", at_ms=at_ms)
                    begun[key] = calls.begin(what, "import", begun.get(parent or ""), at_ms)
                    summary.kept_actions += not begun[key].left_out_by
                    if what.shape.kind == "agent":
                        transcript.launchers.add(key)
                case h.StepEnded(key):
                    # A subagent's steps may be read after the end of the step that they are in.
                    call = begun[key] if key in transcript.launchers else begun.pop(key)
                    calls.end(call, what, at_ms)
                case h.Denied(key) if key in begun and not begun[key].left_out_by:
                    tell("PermissionDenied", at_ms, begun[key])
                case h.AgentError():
                    calls.warn(what, IMPORTED, at_ms)
                case h.StepsMissing(reason):
                    draft.note(e.Missed(at_ms=at_ms, end_ms=at_ms, reason=scrubber.text(reason)))
        for at_ms, rise in used.items():
            if rise:
                draft.note(line_of(rise, at_ms))
        calls.mark_last_failure(IMPORTED, last_ms)
        summary.omissions, summary.kept_images = draft.admission.reasons, calls.images.kept
        rescrub(folder.journal, scrubber.values[known_at_first:])
        summary.first_prompt = short_label(draft, first_prompt)
    finally:
        draft.close()
    return summary

"""A journal folded into what it says: actions, marks, picture activity and holes."""

from __future__ import annotations

import heapq
import os
import sys
from bisect import bisect_right
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import accumulate, groupby, pairwise
from operator import attrgetter
from pathlib import Path
from typing import Any, Literal, NamedTuple, get_args

from gapreel.timeline import events as e
from gapreel.timeline.journal import Damage, read_header, read_lines
from gapreel.timeline.notes import Notes
from gapreel.timeline.table import Table
from gapreel_sdk.arguments import Severity, Status
from gapreel_sdk.errors import GapreelError
from gapreel_sdk.results import Event

JOURNAL_DAMAGED = "part of the journal is damaged"
VIDEO_DAMAGED = "part of the video file is damaged"
VIDEO_CUT_SHORT = "the video file is cut short"
ROWS_DAMAGED = "part of the terminal's file is damaged"
ROWS_CUT_SHORT = "the terminal's file is cut short"
_PICTURES_LOST = (VIDEO_DAMAGED, VIDEO_CUT_SHORT, ROWS_DAMAGED, ROWS_CUT_SHORT)
_HARMLESS_IN_VERSION_1 = (
    "the machine was",
    "the encoder",
    "the daemon did not run",
    "the session is",
)
LEFT_OUT = "left out by the setting"
TOOL_IMAGE = "Unmasked image from "
AGENTS_OWN = ("stream", "hook", "import", "verify")
"""The sources of steps that do nothing to a page or a screen."""
_STATUSES, _SEVERITIES = get_args(Status), get_args(Severity)


def _as_arguments(step: Any) -> tuple[type, tuple[object, ...]]:
    """For pickle, which otherwise makes a dictionary of each step, and keeps them all."""
    return type(step), attrgetter(*step.__slots__)(step)


@dataclass(slots=True)
class Action:
    """Inputs and outputs stay on disk, at the two offsets, so that memory does not follow them."""

    id: str
    label: str
    start_ms: int
    end_ms: int
    source: str
    tool: str | None = None
    parent_id: str | None = None
    status: str = "unfinished"
    begin_offset: int = 0
    end_offset: int | None = None
    is_from_file: bool = False

    __reduce__ = _as_arguments


@dataclass(slots=True)
class Mark:
    id: str
    label: str
    start_ms: int
    severity: str
    source: str
    still: str | None = None
    begin_offset: int = 0
    is_from_file: bool = False
    is_tool_image: bool = False

    __reduce__ = _as_arguments

    @property
    def end_ms(self) -> int:
        return self.start_ms


Step = Action | Mark


def has_failed(step: Step) -> bool:
    return step.status == "failed" if isinstance(step, Action) else step.severity == "critical"


def source_shown(step: Step | Event) -> str:
    """That a step was observed elsewhere is only the word of the pack that it came in."""
    return "file" if isinstance(step, Step) and step.is_from_file else step.source or ""


def witness(step: Step | Event) -> str:
    """Whether Gapreel saw the step, read it in a transcript, or was only told of it."""
    if (source := source_shown(step)) in ("stream", "hook", "browser", "verify"):
        return "observed"
    return "imported" if source == "import" else "claimed"


class Motion(NamedTuple):
    first_ms: int
    last_ms: int
    flicker: bool = False


class Key(NamedTuple):
    at_ms: int
    offset: int


class Moment(NamedTuple):
    """A time, and within its millisecond the offset of the last journal line that has happened."""

    at_ms: int
    offset: int = sys.maxsize


class Stretch(NamedTuple):
    """A source's time on air, up to but without `end_ms`."""

    start_ms: int
    end_ms: int
    target: str
    view: Literal["video", "terminal", "transcript"]
    """Whether its pictures are stored, or are drawn from the rows' file or from the journal."""


class Words(NamedTuple):
    """A journal line that a transcript shows and that is no step. The text stays on disk."""

    at_ms: int
    offset: int
    kind: Literal["prompt", "said", "aside", "omission"]
    """An aside is what a subagent said."""
    length: int


class Entry(NamedTuple):
    at_ms: int
    offset: int
    subject: Step | Words
    is_end: bool = False

    @property
    def moment(self) -> Moment:
        return Moment(self.at_ms, self.offset)


class Hole(NamedTuple):
    start_ms: int
    end_ms: int
    reason: str


@dataclass
class Timeline:
    header: e.Header
    state: str = "recording"
    duration_ms: int = 0
    steps: list[Step] = field(default_factory=list)
    """By start time, then in the order written."""
    motions: list[Motion] = field(default_factory=list)
    keys: list[Key] = field(default_factory=list)
    holes: list[Hole] = field(default_factory=list)
    masking: list[str] = field(default_factory=list)
    aired: list[e.WentOnAir] = field(default_factory=list)
    views: list[e.ViewShown] = field(default_factory=list)
    words: list[Words] = field(default_factory=list)
    exit_screen_ms: int | None = None
    masked_frames: int = 0
    blind_frames: int = 0
    diagnostics: list[e.Diagnosed] = field(default_factory=list)
    redactions: list[e.Redacted] = field(default_factory=list)
    sessions: list[str] = field(default_factory=list)
    agent: str | None = None
    """The first that a stream or a hook showed at work."""
    git: dict[str, e.GitSeen] = field(default_factory=dict)
    """By moment."""
    work: set[str] = field(default_factory=set)
    """What its work can be found by: commits, paths, and a content's id before its path."""
    edits: dict[str, list[int]] = field(default_factory=dict)
    """The offsets of an action's `EditSeen` lines, by its id."""
    journal: Path = field(default=Path(), compare=False)
    journal_bytes: int = 0
    journal_inode: int | None = field(default=None, compare=False)
    stretch: tuple[int, int] | None = None
    """The time that an excerpt is limited to."""
    is_part_of_pictures: bool = False
    """It is an excerpt of a timeline that has some."""
    harmless: set[str] = field(default_factory=lambda: set(_PICTURES_LOST))
    """The reasons of those holes in which no step can be missing."""
    standing: tuple[str, str, int, bool] | None = field(default=None, compare=False)
    """Kept by whoever first reviews it."""
    notes: Notes = field(default_factory=Notes, compare=False, init=False)
    """A copy, which may be an excerpt, begins without them."""
    is_apart: bool = field(default=False, compare=False)
    """It is the copy that a process of its own works on."""
    is_joined: bool = False
    """It is of the turns behind a pull request."""
    is_closed: bool = False
    """Whether the journal has its last line, before which the other files were finished."""
    filmed_ms: int = -1
    """The time of the last picture that the video is known to have had."""
    rows_ms: int = -1
    """The same for the rows' file. It is -1 if there has been none."""
    video_checked: bool = False
    """Whether `holes` has the losses of the video and of the rows' file, too."""
    reel_ms: int | None = None
    """Kept by whoever first plans its cut."""
    hide: Callable[[Any], Any] | None = field(default=None, compare=False)
    """What the journal's values go through before a picture is drawn from them."""

    @cached_property
    def actions(self) -> list[Action]:
        return [step for step in self.steps if isinstance(step, Action)]

    @property
    def tool_images(self) -> list[Mark]:
        return [step for step in self.steps if isinstance(step, Mark) and step.is_tool_image]

    @property
    def profile(self) -> str:
        """That of its reel, where an export names none."""
        return self.header.profile or ("highlights" if self.has_tool_calls else "clips_only")

    @property
    def has_tool_calls(self) -> bool:
        """Whether it is a recording of an agent's work."""
        return any(action.source in ("stream", "hook", "import") for action in self.actions)

    @property
    def failures(self) -> int:
        return sum(map(has_failed, self.steps))

    @property
    def has_pictures(self) -> bool:
        """Steps or words are enough to draw a transcript of, and an excerpt's may be empty."""
        shown = self.aired or self.steps or self.words
        return bool(shown or self.is_part_of_pictures or self._lost_its_airing)

    @property
    def _lost_its_airing(self) -> bool:
        """It was filmed, and damage has taken the line that says so."""
        is_filmed = self.header.target not in ("none", "terminal") and self.state == "interrupted"
        return not self.aired and bool(self.keys or self.motions or (is_filmed and not self.steps))

    @cached_property
    def entries(self) -> Table[Entry]:
        """All that a transcript shows, in the order in which it happened."""
        entries = [Entry(each.at_ms, each.offset, each) for each in self.words]
        entries += (Entry(step.start_ms, step.begin_offset, step) for step in self.steps)
        entries += (
            Entry(action.end_ms, action.end_offset, action, is_end=True)
            for action in self.actions
            if action.end_offset
        )
        for name in ("offset", "at_ms"):
            entries.sort(key=attrgetter(name))
        return Table(Entry, entries)

    @cached_property
    def stretches(self) -> list[Stretch]:
        """What is shown when. In order, and without a gap from 0 to past the end."""
        if self._lost_its_airing:
            return [Stretch(0, self.duration_ms + 1, self.header.target, "video")]
        if not self.aired:
            return [Stretch(0, self.duration_ms + 1, "terminal", "transcript")]
        views = self.views or [e.ViewShown(at_ms=0, view="transcript", title="")]
        aired_at = [0, *accumulate((line.at_ms for line in self.aired[1:]), max)]
        viewed_at = [0, *accumulate((line.at_ms for line in views[1:]), max)]
        starts = sorted(at_ms for at_ms in {*aired_at, *viewed_at} if at_ms <= self.duration_ms)
        stretches: list[Stretch] = []
        for start_ms, end_ms in pairwise([*starts, self.duration_ms + 1]):
            aired = self.aired[bisect_right(aired_at, start_ms) - 1]
            view = views[bisect_right(viewed_at, start_ms) - 1].view
            stretch = Stretch(
                start_ms, end_ms, aired.target, view if aired.stored == "text" else "video"
            )
            if stretches and stretches[-1][2:] == stretch[2:]:
                stretch = stretch._replace(start_ms=stretches.pop().start_ms)
            stretches.append(stretch)
        return stretches

    def stretch_at(self, at_ms: int) -> Stretch:
        found = bisect_right(self.stretches, at_ms, key=lambda stretch: stretch.start_ms)
        return self.stretches[max(0, found - 1)]

    @cached_property
    def changes(self) -> Sequence[Motion]:
        """`motions` are those of stored pictures. These also have a transcript's."""
        if all(stretch.view == "video" for stretch in self.stretches):
            return self.motions
        times = self.entries.column("at_ms")
        shown = [at_ms for at_ms in times if self.stretch_at(at_ms).view == "transcript"]
        shown += (stretch.start_ms for stretch in self.stretches)
        stills = (Motion(at_ms, at_ms) for at_ms, _ in groupby(sorted(shown)))
        return Table(Motion, heapq.merge(sorted(self.motions), stills))

    @property
    def last_change_ms(self) -> int:
        """Like `last_picture_ms`, with what is drawn from the journal."""
        if self.stretches[-1].view == "video":
            return self.last_picture_ms
        times = self.entries.column("at_ms")[-1:]
        return max(self.last_picture_ms, self.stretches[-1].start_ms, *times)

    @property
    def last_picture_ms(self) -> int:
        """Unlike the recording's end, this stands still while an open recording does."""
        times = [key.at_ms for key in self.keys[-1:]] + [run.last_ms for run in self.motions[-1:]]
        return max(times, default=-1)

    @property
    def damage(self) -> list[Hole]:
        """The holes that come from stored files which are no longer as they were written."""
        reasons = (JOURNAL_DAMAGED, *_PICTURES_LOST)
        return [hole for hole in self.holes if hole.reason in reasons]

    def is_replaced(self) -> bool:
        """Whether another file has taken its journal's place since it was read."""
        return self.journal_inode not in (None, self.journal.stat().st_ino)

    def until(self, now_ms: int) -> Timeline:
        """An open recording's, with the actions that are still running brought up to now."""
        end_ms = max(self.duration_ms, now_ms)
        steps = [
            replace(step, end_ms=end_ms)
            if isinstance(step, Action) and not step.end_offset
            else step
            for step in self.steps
        ]
        return replace(self, duration_ms=end_ms, steps=steps)

    def position(self, step_id: str) -> int:
        for index, step in enumerate(self.steps):
            if step.id == step_id:
                return index
        raise GapreelError(
            "not_found",
            f"{self.header.recording_id} has no action or mark with the id {step_id!r}.",
            "Take an id such as evt-001 from `gapreel rec get`.",
        )


def read_timeline(path: Path) -> Timeline:
    with path.open("rb") as file:
        header = read_header(file)
        fold = _Fold(Timeline(header, sessions=[header.session], journal=path))
        for offset, line in read_lines(file):
            fold.add(offset, line)
        fold.timeline.journal_bytes = file.tell()
        fold.timeline.journal_inode = os.fstat(file.fileno()).st_ino
    return fold.finish()


class _Fold:
    def __init__(self, timeline: Timeline) -> None:
        self.timeline = timeline
        self._open: dict[str, Action] = {}
        self._missed: dict[tuple[int, str], int] = {}
        self._omissions: set[str] = set()
        self._lost: e.PictureLost | None = None
        self._damaged_from: int | None = None
        self._interruption: Hole | None = None

    def add(self, offset: int, line: e.Line | Damage) -> None:
        timeline = self.timeline
        if isinstance(line, Damage) or self._is_impossible(line):
            self._damaged_from = timeline.duration_ms
            return
        timeline.duration_ms = max(timeline.duration_ms, line.at_ms)
        self._note_damage()
        match line:
            case e.ActionBegan():
                source, tool = sys.intern(line.source), line.tool and sys.intern(line.tool)
                action = Action(line.id, line.label, line.at_ms, line.at_ms, source, tool)
                action.parent_id, action.begin_offset = line.parent_id, offset
                self._open[line.id] = action
                timeline.steps.append(action)
            case e.ActionEnded():
                action = self._open.pop(line.id)
                action.end_ms = max(action.start_ms, line.at_ms)
                action.status, action.end_offset = sys.intern(line.status), offset
                action.label = line.label or action.label
            case e.Diagnosed():
                timeline.diagnostics.append(line)
            case e.FramesMasked():
                timeline.masked_frames += line.masked
                timeline.blind_frames += line.blind
            case e.Marked():
                severity, source = sys.intern(line.severity), sys.intern(line.source)
                mark = Mark(line.id, line.note, line.at_ms, severity, source, line.still)
                mark.begin_offset, mark.is_tool_image = offset, bool(line.unmasked and line.still)
                timeline.steps.append(mark)
            case e.Moved():
                timeline.motions.append(Motion(line.at_ms, line.last_ms, line.flicker))
                timeline.duration_ms = max(timeline.duration_ms, line.last_ms)
                if line.rows_ms is None:
                    timeline.filmed_ms = max(timeline.filmed_ms, line.last_ms)
                else:
                    timeline.rows_ms = max(timeline.rows_ms, line.rows_ms)
            case e.KeyFrame():
                timeline.filmed_ms = max(timeline.filmed_ms, line.at_ms)
                timeline.keys.append(Key(line.at_ms, line.offset))
            case e.WentOnAir():
                timeline.aired.append(line)
                if line.masking not in timeline.masking:
                    timeline.masking.append(line.masking)
            case e.ExitScreenShown():
                timeline.exit_screen_ms = line.at_ms
            case e.ViewShown():
                timeline.views.append(line)
            case e.Asked():
                timeline.words.append(Words(line.at_ms, offset, "prompt", len(line.text)))
            case e.AgentSaid():
                kind: Literal["said", "aside"] = "aside" if line.parent_id else "said"
                timeline.words.append(Words(line.at_ms, offset, kind, len(line.text)))
            case e.Redacted():
                timeline.redactions.append(line)
            case e.SessionJoined():
                timeline.sessions.append(line.key)
            case e.AgentRecognised(name=name) | e.AgentEvent(client=name):
                timeline.agent = timeline.agent or name
            case e.EditSeen():
                timeline.edits.setdefault(line.action_id, []).append(offset)
            case e.GitSeen():
                timeline.git[line.moment] = line
                timeline.work.add(line.commit or "")
            case e.TreeSeen(head=e.HeadSeen() as head):
                timeline.work.update([head.commit or "", *head.made])
            case e.FileTouched() if line.content != line.was:
                timeline.work.update([line.path, f"{line.content} {line.path}"])
            case e.Proposed():
                timeline.is_joined = True
            case e.Relabelled():
                timeline.header = timeline.header.model_copy(update={"label": line.label})
            case e.PictureLost():
                self._end_loss(line.at_ms)
                self._lost = line
                timeline.harmless.add(line.reason)
            case e.PictureBack():
                self._end_loss(line.at_ms)
            case e.Missed():
                if LEFT_OUT in line.reason and line.reason not in self._omissions:
                    # A reel may be watched without its `health`.
                    self._omissions.add(line.reason)
                    timeline.words.append(Words(line.at_ms, offset, "omission", len(line.reason)))
                # A stretch that goes on is written again, with a later end.
                self._missed[line.at_ms, line.reason] = line.end_ms
                if line.keeps_steps or line.reason.startswith(_HARMLESS_IN_VERSION_1):
                    timeline.harmless.add(line.reason)
                timeline.duration_ms = max(timeline.duration_ms, line.end_ms)
            case e.Closed():
                timeline.is_closed = True
                timeline.state = "interrupted" if line.interrupted else "stopped"
                if line.interrupted:
                    self._interruption = Hole(line.at_ms, line.at_ms, line.interrupted)
            case e.Resumed():
                timeline.is_closed = False
                timeline.state, self._interruption = "recording", None
                self._end_loss(line.at_ms)

    def finish(self) -> Timeline:
        timeline = self.timeline
        self._note_damage()
        self._end_loss(timeline.duration_ms)
        for action in self._open.values():
            action.end_ms = timeline.duration_ms
        for step in timeline.steps if timeline.header.from_file else ():
            step.is_from_file = True
        timeline.steps.sort(key=lambda step: step.start_ms)
        timeline.diagnostics.sort(key=lambda line: line.at_ms)
        timeline.holes += [Hole(start, end, why) for (start, why), end in self._missed.items()]
        timeline.holes += filter(None, [self._interruption])
        timeline.holes.sort()
        if timeline.state != "recording" and timeline.has_pictures and not timeline.motions:
            timeline.masking = timeline.masking or ["text"]  # It is drawn from the journal alone.
        if timeline.tool_images and "none" not in timeline.masking:
            timeline.masking.append("none")
        return timeline

    def _is_impossible(self, line: e.Line) -> bool:
        """No release writes such a line. In version 1 it is the only sign of a changed byte."""
        if isinstance(line, e.ActionEnded):
            return line.id not in self._open or line.status not in _STATUSES
        return isinstance(line, e.Marked) and line.severity not in _SEVERITIES

    def _end_loss(self, at_ms: int) -> None:
        if self._lost:
            start_ms = self._lost.at_ms
            self.timeline.holes.append(Hole(start_ms, max(start_ms, at_ms), self._lost.reason))
            self._lost = None

    def _note_damage(self) -> None:
        if self._damaged_from is not None:
            hole = Hole(self._damaged_from, self.timeline.duration_ms, JOURNAL_DAMAGED)
            if hole not in self.timeline.holes[-1:]:
                self.timeline.holes.append(hole)
            self._damaged_from = None

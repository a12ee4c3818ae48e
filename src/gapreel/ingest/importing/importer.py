"""A transcript becomes a recording, which appears in the library whole or not at all."""

from __future__ import annotations

import math
import shutil
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime, timedelta
from pathlib import Path, PureWindowsPath
from typing import BinaryIO, Literal

from gapreel.harnesses.base.transcript import Transcript
from gapreel.ingest.importing.draft import IMPORTED, DraftSummary, write_draft
from gapreel.ingest.importing.ordering import Ordered
from gapreel.ingest.policy import Policy
from gapreel.recording.caller import Caller
from gapreel.recording.damage import with_video_holes
from gapreel.recording.folder import Folder, bytes_in
from gapreel.recording.library import Library
from gapreel.recording.live import derived_id
from gapreel.recording.plugins import Plugins
from gapreel.recording.recovery import was_never_closed
from gapreel.recording.starting import own_checks
from gapreel.timeline import events as e
from gapreel.timeline.journal import Journal, read_header, read_line_at
from gapreel.timeline.model import LEFT_OUT
from gapreel.timeline.scrub import Scrubber
from gapreel_sdk.errors import GapreelError
from gapreel_sdk.plugins import Event
from gapreel_sdk.version import __version__

_EPOCH = datetime.fromtimestamp(0, UTC)
_LONGEST_KEY = 200

Change = Literal["created", "updated", "unchanged", "outdated"]


class EmptySession(GapreelError):
    """Nothing was asked or done in it."""


class NoRoom(Exception):
    """The recording would be larger than `Import.room_bytes`."""


@dataclass(frozen=True)
class Import:
    transcript: Transcript
    caller: Caller
    scrubber: Scrubber
    label: str | None
    project: str | None
    policy: Policy
    plugins: Plugins = field(default_factory=Plugins)
    room_bytes: float = math.inf
    """By how much the library may grow."""

    @property
    def recording_id(self) -> str:
        """The same for every copy of a session's transcript, however far it has grown."""
        session = self.transcript.session
        seed = f"{self.transcript.harness.program} {session.key} {session.subagent}"
        return f"rec_{session.epoch_ms // 1000:08x}{derived_id(seed, 8)}"

    def into(
        self, library: Library, check: Callable[[], None], before_update: Callable[[], None]
    ) -> Change:
        """`check` is called all along, and may raise to abandon it. The caller indexes it."""
        self._require_admitted(self.label or "")
        with library.staging(self.recording_id) as staged:
            earlier, known = earlier_import(library, self.recording_id)
            draft = Folder(staged.path / self.recording_id)
            draft.path.mkdir()
            self.scrubber.add(
                *replace(self.caller, cwd=self.transcript.session.cwd).project_secrets()
            )
            header = self._header(earlier)
            summary = write_draft(
                self.transcript, draft, header, self.scrubber, self.policy, self.plugins, check
            )
            if earlier and self.transcript.messages < known:
                return "outdated"
            is_same = earlier and self.transcript.messages == known
            if is_same and _is_up_to_date(library, self.recording_id, summary):
                return "unchanged"
            name = self.transcript.harness.label
            title = f"{name}: {summary.first_prompt}" if summary.first_prompt else f"{name} session"
            header.label = self.scrubber.text(header.label) or title
            self._require_admitted(header.label)
            with draft.journal.open("rb") as file:
                self._compose(file, staged, header, check, own_checks(library.home))
            shutil.rmtree(draft.path)
            replaced = _size(library.folder(self.recording_id)) if earlier else 0
            if _size(staged) - replaced > max(0, self.room_bytes):
                raise NoRoom
            if earlier:
                before_update()
            library.admit(staged, self.recording_id)
        return "updated" if earlier else "created"

    def _require_admitted(self, title: str) -> None:
        """A gate that is out of order refuses too: the transcript can be imported later."""
        event = Event("recording", title, cwd=self.transcript.session.cwd, source="terminal")
        if refusal := self.plugins.refusal(event):
            raise refusal.error("The session")

    def adds_nothing(self, library: Library, check: Callable[[], None]) -> bool:
        """To an earlier import. It uses the transcript up, at a fraction of what `into` costs."""
        if self.plugins.has_gates:
            return False  # Only a draft tells what they leave out.
        for _ in self.transcript.entries():
            check()
        is_no_longer = self.transcript.messages <= earlier_import(library, self.recording_id)[1]
        return is_no_longer and _is_up_to_date(library, self.recording_id, DraftSummary())

    def _header(self, earlier: e.Header | None) -> e.Header:
        cwd, text = self.transcript.session.cwd, self.scrubber.text
        project = self.project or (earlier and earlier.project)
        if Path(cwd).is_absolute():
            project = project or replace(self.caller, cwd=cwd).project
        else:  # The folder is on another kind of system. This reads both separators.
            project = project or PureWindowsPath(cwd).name or None
        return e.Header(
            recording_id=self.recording_id,
            started_at=_EPOCH,
            label=text(self.label or (earlier.label if earlier else "")),
            project=project and self.scrubber.excerpt(project, _LONGEST_KEY),
            target="terminal",
            session=self.caller.session,
            creator=self.caller.name,
            cwd=self.scrubber.excerpt(cwd, 4096) or None,
            trace_id=derived_id(self.recording_id, 32),
            gapreel_version=__version__,
        )

    def _compose(
        self,
        draft: BinaryIO,
        staged: Folder,
        header: e.Header,
        check: Callable[[], None],
        preface: Iterable[e.Line],
    ) -> None:
        transcript = self.transcript
        ordered = Ordered(draft, transcript.session.epoch_ms)
        if not ordered.count:
            raise EmptySession(
                "invalid_request",
                f"{transcript.path} holds no prompt, answer or tool call.",
                "Import another session, or this one once the agent has done something.",
            )
        header.started_at = _EPOCH + timedelta(milliseconds=ordered.start_ms)
        with closing(Journal(staged.journal)) as journal:
            journal.append(header)
            journal.append(e.Imported(at_ms=0, messages=transcript.messages))
            journal.append(e.AgentRecognised(at_ms=0, name=transcript.harness.name))
            journal.append(e.SessionJoined(at_ms=0, key=transcript.session.key[:_LONGEST_KEY]))
            for named in preface:
                journal.append(named)
            journal.append(e.WentOnAir(at_ms=0, target="terminal", masking="text", stored="text"))
            for line in self._with_ending(ordered):
                check()
                if isinstance(line, e.Marked) and line.still:  # The mark has a new number.
                    drafted = Path(draft.name).parent / line.still
                    line.still = f"stills/{line.id}.png"
                    (staged.path / "stills").mkdir(exist_ok=True)
                    drafted.rename(staged.path / line.still)
                journal.append(line)
            journal.append(e.Closed(at_ms=ordered.duration_ms, interrupted=transcript.cut_short))

    def _with_ending(self, ordered: Ordered) -> Iterator[e.Line]:
        """A transcript has no exit code, so the last mark says only that the turn was completed."""
        yield from ordered
        if not (ordered.has_failed or self.transcript.cut_short):
            yield e.Marked(
                at_ms=ordered.duration_ms,
                id=ordered.next_id(),
                note=f"{self.transcript.harness.program} finished its turn",
                severity="info",
                source=IMPORTED.source,
            )


def _size(folder: Folder) -> int:
    return folder.journal.stat().st_size + bytes_in(folder.path / "stills")


def _is_up_to_date(library: Library, recording_id: str, summary: DraftSummary) -> bool:
    """False if the earlier import is damaged, or settings that touch it have changed since."""
    folder = library.folder(recording_id)
    earlier = with_video_holes(folder, library.timeline(folder))
    if earlier.damage or was_never_closed(earlier):
        return False
    omissions = {hole.reason for hole in earlier.holes if LEFT_OUT in hole.reason}
    same_steps = not omissions or len(earlier.actions) == summary.kept_actions
    same_images = len(earlier.tool_images) == summary.kept_images
    return omissions == summary.omissions and same_steps and same_images


def earlier_import(library: Library, recording_id: str) -> tuple[e.Header | None, int]:
    """The header of an earlier import, and how many messages that had."""
    if not (folder := library.find(recording_id)):
        return None, 0
    with folder.journal.open("rb") as file:
        header = read_header(file)
        line = read_line_at(file, file.tell())
    return header, line.messages if isinstance(line, e.Imported) else 0

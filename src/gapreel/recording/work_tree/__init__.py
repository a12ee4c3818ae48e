"""Journalling what changes in the git work tree that a recording was started in.

Looks are taken one at a time on a thread, and those that wait are merged.
"""

from __future__ import annotations

import logging
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable
from concurrent.futures import Future, wait
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from gapreel.recording.clock import Clock
from gapreel.recording.work_tree.changes import Changes
from gapreel.recording.work_tree.content_ids import ContentIds
from gapreel.recording.work_tree.denial import Denial
from gapreel.recording.work_tree.git import Git
from gapreel.recording.work_tree.head import HeadLog
from gapreel.recording.work_tree.programs import TOO_SLOW, LookFailed, Programs
from gapreel.recording.work_tree.repository import Start
from gapreel.recording.work_tree.run_log import RunLog
from gapreel.review import is_aside, may_check
from gapreel.timeline import events as e
from gapreel.timeline.scrub import Scrubber, redact
from gapreel.timeline.tool_call import ToolCall
from gapreel_sdk.home import Home

log = logging.getLogger(__name__)

HEAD_START_S = 0.2
"""How long a start waits for the baseline of a large repository."""
LONGEST_START_S = 1.2
"""How long it waits for a small one's, which only an overloaded machine makes slow."""
LONGEST_STOP_S = 15.0
GRACE_S = 0.25
"""How long after the last look git may take to say whether the tree is dirty."""
_LOST = "the daemon died, and with it what the work tree was like as the recording began"


@dataclass
class _Look:
    at_ms: int
    has_diff: bool = False
    begins_turn: bool = False
    is_needed: bool = True
    """If not, the look before it was taken for the same prompt."""
    is_dropped: bool = False
    edits: list[tuple[str, tuple[str, ...]]] = field(default_factory=list)
    done: Future[None] = field(default_factory=Future)


class WorkTree:
    """Only `settle` and `close` block."""

    def __init__(
        self,
        cwd: str,
        home: Home,
        clock: Clock,
        scrubber: Scrubber,
        note: Callable[[e.Line], None],
        *,
        resumed: bool = False,
    ) -> None:
        self._cwd, self._home, self._clock = cwd, home, clock
        self._scrubber, self._note = scrubber, note
        self._denial = Denial(home)
        self.run_log = RunLog()
        self._start = Start(time.time_ns())
        self._began = time.monotonic()
        self._git: Git | None = None
        self._changes: Changes | None = None
        self._head_log: HeadLog | None = None
        self._failure = _LOST if resumed else None
        """Why there is no baseline."""
        self._lock = threading.RLock()
        self._programs = Programs()
        self._is_closed = self._has_turns = self._is_ready_for_prompt = False
        self._stop_ms = self._asked_ms = 0
        self._state: _State | None = None
        self._untold: list[e.Line] = []
        """The commit at the start, until git has said whether the tree was dirty."""
        self._baseline = _Look(clock.now_ms() if resumed else 0, has_diff=True)
        self._waiting = deque[_Look]()
        self._baseline.done.add_done_callback(lambda _: self._start.may_release.set())
        self._last = self._queue(self._baseline)

    def settle(self) -> None:
        """Wait for the baseline, lest the work's first edit count as made before it."""
        self._start.may_release.wait(self._began + LONGEST_START_S - time.monotonic())
        wait([self._baseline.done], self._began + HEAD_START_S - time.monotonic())
        self._start.is_released = True

    def look(self, *, has_diff: bool = True) -> Future[None]:
        """It is done once the lines are journalled."""
        return self._queue(_Look(self._clock.now_ms(), has_diff))

    def prepare_for_prompt(self) -> Future[None]:
        """For whoever can hold a prompt back until the tree has been seen."""
        self._is_ready_for_prompt = self._has_turns
        return self.look() if self._has_turns else self._baseline.done

    def begin_turn(self, at_ms: int) -> None:
        if self._has_turns:
            is_needed = not self._is_ready_for_prompt
            self._queue(_Look(at_ms, has_diff=True, begins_turn=True, is_needed=is_needed))
        self._has_turns, self._is_ready_for_prompt = True, False

    def step_began(self, call: ToolCall) -> None:
        self._is_ready_for_prompt = False
        if self._may_see and call.command and may_check(call):
            self.look(has_diff=False)

    def step_ended(self, action_id: str, call: ToolCall, status: str) -> None:
        """A removed file has no ctime, so only a look tells by when it was gone."""
        if not self._may_see:
            return
        texts = {(each.content, each.new, each.patch) for each in call.changes}
        if call.paths and status == "ok" and texts == {(None, None, None)}:
            self._queue(_Look(self._clock.now_ms(), edits=[(action_id, call.paths)]))
        elif any(c.kind == "delete" for c in call.changes) or (call.command and not is_aside(call)):
            self.look(has_diff=False)

    def denied_call_began(self, key: object, call: ToolCall, cwd: str, at_ms: int) -> None:
        """What a call that the settings leave out has written is left out too."""
        if call.changes and call.paths:
            self._denial.add_files(self._whole(call.paths, cwd))
        elif call.kind not in ("read", "search", "fetch", "plan") and not call.is_bookkeeping:
            self._denial.call_began(key, at_ms)

    def denied_call_ended(self, key: object) -> None:
        if self._denial.call_ended(key, self._clock.now_ms()):
            self.look(has_diff=False)

    def look_last(self) -> None:
        """It can be begun ahead of the stop, once the work is over."""
        if self._stop_ms:
            return
        self._stop_ms = self._clock.now_ms()
        with self._lock:
            if self._waiting and not ((look := self._waiting[0]).has_diff or look.edits):
                look.is_dropped = True  # The last look sees all that it would have.
                self._programs.give_up()
            self._last = self._queue(_Look(self._stop_ms, has_diff=True))
        self._state = _State(self._git, self._stop_ms) if self._git else None

    def close(self) -> None:
        """Journal what is known once the last look is done or overdue, and nothing afterwards."""
        is_late = bool(wait([self._last], LONGEST_STOP_S).not_done)
        state = self._state or (self._git and _State(self._git, self._stop_ms))
        at_stop = state.conclude() if state else []
        with self._lock:
            lines = [*self._untold, *at_stop]
            if is_late and self._git:
                lines.append(self._failed(self._stop_ms, TOO_SLOW))
            self._write(lines)
            self._is_closed, self._changes = True, None
            self._programs.give_up()

    @property
    def _may_see(self) -> bool:
        return not self._is_closed and (bool(self._changes) or not self._baseline.done.done())

    def _whole(self, paths: Iterable[str], cwd: str = "") -> list[str]:
        return [str(Path(self._cwd, cwd, path)).replace("\0", "") for path in paths]

    def _queue(self, look: _Look) -> Future[None]:
        look.done.set_running_or_notify_cancel()  # Whoever tires of waiting cannot cancel it.
        with self._lock:
            if self._is_closed or not (self._may_see or (self._git and look.has_diff)):
                look.done.set_result(None)
                return look.done
            look.at_ms = self._asked_ms = max(look.at_ms, self._asked_ms)
            last = self._waiting[-1] if len(self._waiting) > 1 else None
            if last and not last.begins_turn and look.is_needed:
                last.at_ms, last.begins_turn = look.at_ms, look.begins_turn
                last.has_diff |= look.has_diff
                last.edits += look.edits
                return last.done
            self._waiting.append(look)
            if len(self._waiting) == 1:
                threading.Thread(target=self._work, name="work tree", daemon=True).start()
        return look.done

    def _work(self) -> None:
        while True:
            with self._lock:
                look, programs = self._waiting[0], Programs()
                self._programs = programs
            try:
                if look is self._baseline:
                    self._take_baseline(programs)
                elif not (self._is_closed or look.is_dropped):
                    self._take(look, programs)
            except Exception as error:
                if not isinstance(error, LookFailed | OSError):
                    log.exception("The work tree could not be looked at")
                failure = str(error) if isinstance(error, LookFailed) else _in_words(error)
                if look is self._baseline:
                    self._failure = failure
                if not look.is_dropped:
                    self._write([self._failed(look.at_ms, failure)])
            if look.begins_turn and (changes := self._changes):
                changes.begin_turn()
            with self._lock:
                self._waiting.popleft()
                look.done.set_result(None)
                if not self._waiting:
                    return

    def _take_baseline(self, programs: Programs) -> None:
        if not (git := Git.around(self._cwd, programs)):
            return
        self._git = git
        if self._failure:
            raise LookFailed(self._failure)
        seen = e.GitSeen(at_ms=0, moment="start", commit=git.commit(programs))
        self._untold = [seen]
        self._head_log = HeadLog(git.folder, seen.commit)
        changes = Changes(
            git,
            self._start,
            self._home.path,
            self._clock,
            self._scrubber,
            self._denial,
            self.run_log,
            ContentIds.of(self._home),
        )
        try:
            status = changes.take_baseline(programs)
            seen.dirty = status.is_dirty
        finally:
            with self._lock:
                self._write([self._untold.pop()])
        if changes.ignores(self._cwd):
            raise LookFailed("git ignores the folder that the recording was started in")
        self._changes = changes
        first = e.TreeSeen(at_ms=0, root=self._root, has_diff=True)
        try:
            first.baseline = changes.baseline(programs, status, seen.commit)
        except LookFailed as failure:
            log.warning("The dirty files could not be named: %s", failure)
        self._write([first])

    def _head(self) -> e.HeadSeen | None:
        head = self._head_log.since_last() if self._head_log else None
        if head and head.branch:
            head.branch = self._scrubber.excerpt(head.branch, 200)
        return head

    def _take(self, look: _Look, programs: Programs) -> None:
        if not (changes := self._changes):
            if self._git and self._failure:
                raise LookFailed(self._failure)
            return
        if not look.is_needed:
            return
        lines: list[e.Line] = [*changes.look(programs, look.at_ms)]
        seen = e.TreeSeen(at_ms=look.at_ms, root=self._root, left_out=changes.left_out)
        seen.head = self._head()
        try:
            for action_id, paths in look.edits:
                named = zip(paths, self._whole(paths), strict=True)
                lines += changes.edits(action_id, named, look.at_ms)
            if look.has_diff:
                lines += changes.differences(programs, look.at_ms)
                seen.has_diff = True
        finally:  # No later look would tell of these touches.
            self._write([*map(self._without_known, lines), seen])

    def _without_known(self, line: e.Line) -> e.Line:
        """The scrubber may have learnt a value since this text passed it, as from another file."""
        parts = (line.since_start, line.in_turn) if isinstance(line, e.FileDiffered) else ()
        for part in (line, *parts):
            for name in ("path", "old_path", "patch"):
                if text := getattr(part, name, None):
                    setattr(part, name, redact(text, self._scrubber.known_spans(text)))
        return line

    @property
    def _root(self) -> str:
        return self._scrubber.excerpt(self._git.root if self._git else self._cwd, 4096)

    def _failed(self, at_ms: int, failure: str) -> e.TreeSeen:
        return e.TreeSeen(
            at_ms=at_ms, root=self._root, failure=self._scrubber.excerpt(failure, 300)
        )

    def _write(self, lines: Iterable[e.Line]) -> None:
        for line in lines:
            with self._lock:
                if not self._is_closed:
                    self._note(line)


class _State(threading.Thread):
    """The commit at the stop and whether the tree is dirty, asked for beside the last look."""

    def __init__(self, git: Git, at_ms: int) -> None:
        super().__init__(name="git", daemon=True)
        self._git, self._programs = git, Programs()
        self._seen = e.GitSeen(at_ms=at_ms, moment="stop")
        self._has_commit = threading.Event()
        self.start()

    def run(self) -> None:
        with suppress(OSError, LookFailed):
            self._seen.commit = self._git.commit(self._programs)
            self._has_commit.set()
            self._seen.dirty = self._git.status(self._programs).is_dirty

    def conclude(self) -> list[e.GitSeen]:
        self.join(GRACE_S)
        self._programs.give_up()
        return [self._seen.model_copy()] * self._has_commit.is_set()


def _in_words(error: Exception) -> str:
    return f"the work tree could not be read: {getattr(error, 'strerror', type(error).__name__)}"

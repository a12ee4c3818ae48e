"""Whether anything changed after a check began.

Two witnesses are heard, and either is enough: the order of the agent's calls, and the times that
the file system gives for what Gapreel saw change. Calls miss what a program writes. Times mislead
when a stream's lines arrive late, and say nothing of files that git ignores.
"""

from __future__ import annotations

import re
from collections import defaultdict, deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from itertools import islice, takewhile
from typing import NamedTuple

from gapreel.review.changes import is_work
from gapreel.review.checks import Ran
from gapreel.review.facts import Deed, Look
from gapreel.review.flow import is_inside, joined
from gapreel.review.paths import is_prose
from gapreel.review.writes import Write
from gapreel.timeline import events as e

_SHORTEST_REAL_MS = 10
"""A check that seems quicker was reported after it ran, so its time of starting is not known."""
_MOST_EXCUSED = 200
_LOCK_FILE = re.compile(r"\.lock$|-lock\.(?:json|yaml)$|go\.sum$|\.tsbuildinfo$")
_PICTURE = re.compile(r"\.(?:png|jpe?g|gif|webm|mp4)$")


class Change(NamedTuple):
    path: str | None
    """None if a command may have changed anything."""
    deed: Deed | None


@dataclass(eq=False)
class Run:
    """A check in its place among the deeds."""

    deed: Deed
    ran: Ran
    place: int
    outdated_by: Change | None = None
    is_last_work: bool = False
    """Later calls wrote files, and only to format them."""

    @property
    def is_current(self) -> bool:
        return not self.outdated_by

    @property
    def may_be_current(self) -> bool:
        """It passed, and nothing is known to have changed since that could alter this."""
        is_unsure = bool(self.outdated_by and not self.outdated_by.path)
        is_tidied = self.is_last_work and not self.ran.is_test
        return self.ran.result == "passed" and (is_unsure or is_tidied)


class _Written(NamedTuple):
    place: int
    deed: Deed
    path: str | None
    removes: bool
    only_formats: bool


class History:
    def __init__(
        self, deeds: Sequence[Deed], looks: Sequence[Look], cwd: str, *, from_start: bool
    ) -> None:
        """`looks` are those that told something, and are empty if git was no witness."""
        self._cwd, self._looks = cwd, looks
        self._first_state = 0 if from_start else None
        self.root = joined("", looks[0].seen.root) if looks else cwd
        self.runs: list[Run] = []
        written: list[_Written] = []
        effects = ((deed, effect) for deed in _in_order(deeds) for effect in deed.effects)
        for place, (deed, effect) in enumerate(effects):
            if isinstance(effect, Ran):
                self.runs.append(Run(deed, effect, place))
            else:
                written.append(
                    _Written(place, deed, effect.path, effect.removes, effect.only_formats)
                )
        self._removals = [each for each in written if each.removes][-_MOST_EXCUSED:]
        self._named = {each.path: each for each in written}
        self._touches: dict[str, list[e.FileTouched]] = defaultdict(list)
        for touch in (touch for look in looks for touch in look.touched):
            self._touches[joined(self.root, touch.path)].append(touch)
        edited = (each.path for each in written if each.path and each.deed.is_edit)
        self._unseen = list({path for path in edited if path not in self._touches})[:_MOST_EXCUSED]
        self.leftovers = {path for run in self.runs for path in run.ran.outputs}
        self.leftovers -= {path for path, all in self._touches.items() if not all[0].is_new}
        self.leftovers |= set(filter(self._was_made_by_checks, self._touches))
        written = list(filter(self._matters, written))
        self._beside = _written_beside(self.runs, written)
        latest = {each.path or each.deed.folder: each for each in written}
        last_work = max((each.place for each in written if not each.only_formats), default=-1)
        self._written = sorted(latest.values(), key=lambda each: -each.place)
        touched = (path for path in self._touches if self._counts(path))
        self._touched = sorted(touched, key=lambda path: -self._touches[path][-1].changed_ms)
        for run in self.runs:
            run.outdated_by = next(self.changes_after(run), None)
            run.is_last_work = last_work < run.place < (written[-1].place if written else 0)

    def changes_after(self, run: Run) -> Iterator[Change]:
        """Those that are sure come first."""
        later = takewhile(lambda each: each.place > run.place, self._written)
        unsure = []
        for number, each in enumerate(later):
            if each.path and (number > _MOST_EXCUSED or not self._was_restored(each, run)):
                yield Change(each.path, each.deed)
            elif not each.path and not self._was_watched(each.deed, run):
                unsure.append(Change(None, each.deed))
        if (beside := self._beside.get(run)) and not self._was_watched(beside.deed, run):
            yield Change(beside.path, beside.deed)
        start_ms = run.deed.free_ms
        newer = takewhile(lambda p: self._touches[p][-1].changed_ms > start_ms, self._touched)
        for number, path in enumerate(newer):
            if number > _MOST_EXCUSED or not self._is_excused(path, run):
                by = self._named.get(path)
                yield Change(path, by.deed if by and by.place > run.place else None)
        yield from unsure
        if self._looks and self._looks[-1].seen.left_out:
            yield Change(None, None)

    def _counts(self, path: str) -> bool:
        name = path.removeprefix(self.root).lstrip("/")
        return is_work(path, self.root) and not (path in self.leftovers or is_prose(name))

    def _matters(self, written: _Written) -> bool:
        if not written.path:
            return True
        # Removing what git never saw, such as a build's folder, undoes no part of the work.
        is_tidying = (
            written.removes and self._is_in_sight(written.path) and self._sees(written.deed)
        )
        if is_tidying and not (written.path in self._touches or written.deed.is_edit):
            return False
        return self._counts(written.path)

    def _is_in_sight(self, path: str) -> bool:
        return bool(self._looks) and is_inside(path, self.root)

    def _sees(self, deed: Deed) -> bool:
        return self._looks[-1].seen.at_ms >= deed.end_ms

    def _was_watched(self, deed: Deed, run: Run) -> bool:
        """Whether a change by this deed would show as later than the check."""
        check = run.deed
        is_timed = check.end_ms - check.free_ms >= _SHORTEST_REAL_MS or check.source != "stream"
        folder = run.ran.folder or self._cwd
        in_sight = self._is_in_sight(folder) and self._sees(deed)
        if folder != self.root and any(is_inside(path, folder) for path in self._unseen):
            return False  # Git ignores that folder, as it may a linked work tree.
        return in_sight and (is_timed or not self._touched)

    def _was_made_by_checks(self, path: str) -> bool:
        touches = self._touches[path]
        if not touches[0].is_new or path in self._named:
            return False
        if _PICTURE.search(path):
            return True
        checks = [run.deed for run in self.runs[-_MOST_EXCUSED:] if not _has_writes(run.deed)]
        made = (touch.changed_ms for touch in touches if touch.exists)
        return all(any(c.free_ms < at_ms <= c.end_ms for c in checks) for at_ms in made)

    def _was_restored(self, written: _Written, run: Run) -> bool:
        path = written.path or ""
        if written.deed is run.deed or path not in self._touches or not self._sees(written.deed):
            return False
        return self._touches[path][-1].changed_ms > run.deed.end_ms and self._is_as_checked(
            path, run
        )

    def _is_excused(self, path: str, run: Run) -> bool:
        last, deed = self._touches[path][-1], run.deed
        writes = [each for each in deed.effects if isinstance(each, Write) or each is run.ran]
        at = next(n for n, each in enumerate(writes) if each is run.ran)
        before, after = (
            any(isinstance(each, Write) and _may_name(each.path, path) for each in part)
            for part in (writes[:at], writes[at + 1 :])
        )
        if after:
            return False
        if last.changed_ms <= deed.end_ms and (before or _LOCK_FILE.search(path)):
            return True
        if not last.exists:  # Its time is only the latest that it can have been.
            removals = (each for each in self._removals[::-1] if _may_name(each.path, path))
            removal, by = next(removals, None), self._named.get(path)
            was_there = any(t.exists and t.changed_ms > deed.free_ms for t in self._touches[path])
            if removal and removal.place < run.place and not was_there:
                return not by or by.place < run.place
        return self._is_as_checked(path, run)

    def _is_as_checked(self, path: str, run: Run) -> bool:
        """Whether it was left alone during the check, and is now as it was then."""
        touches, deed = self._touches[path], run.deed
        first = next(n for n, touch in enumerate(touches) if touch.changed_ms > deed.free_ms)
        then = touches[first - 1].state if first else self._first_state
        if touches[first].changed_ms <= deed.end_ms or then != touches[-1].state:
            return False
        times = (look.seen.at_ms for look in islice(reversed(self._looks), _MOST_EXCUSED))
        return any(deed.free_ms <= at_ms < touches[first].at_ms for at_ms in times)


def _has_writes(deed: Deed) -> bool:
    return any(isinstance(each, Write) for each in deed.effects)


def _may_name(written: str | None, path: str) -> bool:
    return not written or "$" in written or is_inside(path, written) or fnmatchcase(path, written)


def _in_order(deeds: Sequence[Deed]) -> Sequence[Deed]:
    """A call that ran beside a check may have written at any time up to its own end."""

    def moment(deed: Deed) -> int:
        is_check = any(isinstance(effect, Ran) for effect in deed.effects)
        return deed.end_ms if deed.overlaps and not is_check else deed.start_ms

    return sorted(deeds, key=moment) if any(deed.overlaps for deed in deeds) else deeds


def _written_beside(runs: Sequence[Run], written: Sequence[_Written]) -> dict[Run, _Written]:
    """A call that writes and then checks keeps its place, though a later check may overtake it."""
    found: dict[Run, _Written] = {}
    waiting = deque(each for each in written if each.path and each.deed.overlaps)
    going: deque[_Written] = deque(maxlen=_MOST_EXCUSED)
    for run in runs:
        while waiting and waiting[0].place < run.place:
            going.append(waiting.popleft())
        while going and going[0].deed.end_ms <= run.deed.start_ms:
            going.popleft()
        for each in going:
            if each.deed is not run.deed and each.deed.end_ms > run.deed.start_ms:
                found[run] = each
    return found

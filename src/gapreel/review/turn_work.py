"""What each turn did to its work tree, by which the turns behind a commit are found."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from math import inf
from typing import NamedTuple

from gapreel.review.facts import Look, Turn
from gapreel.review.flow import is_inside
from gapreel.review.turns import Cases
from gapreel.review.writes import Write
from gapreel.timeline.activity import Span
from gapreel.timeline.events import Baseline, HeadSeen
from gapreel.timeline.model import Timeline
from gapreel_sdk import results as r

_TICK_MS = 20
"""How far a file's time may lag the clock."""


class Snapshot(NamedTuple):
    """The files of a commit, but for those whose content's id is given."""

    commit: str | None
    files: Mapping[str, str] = {}


@dataclass(eq=False)
class TurnWork:
    timeline: Timeline
    number: int
    turn: Turn
    span: Span
    root: str
    """Of the work tree, or the recording's folder if git was no witness."""
    looks: list[Look]
    """From its prompt until its work was done."""
    changes: r.Changes
    files: Mapping[str, r.ChangedFile]
    """By absolute path, with those that only its calls tell of."""
    written: set[str]
    """The absolute paths that its calls name as written."""
    leftovers: set[str]
    """The absolute paths of what its checks made."""
    checks: set[str]
    """The ids of their steps."""
    gap: str | None
    best: str
    is_under_way: bool
    checked_elsewhere: bool
    """Its last check ran in another work tree, of which its looks tell nothing."""
    before: Snapshot | None = None
    after: Snapshot | None = None
    """Neither is known without content ids, or if too many files were dirty or changed."""
    head_before: HeadSeen = field(default_factory=HeadSeen)
    head_after: HeadSeen = field(default_factory=HeadSeen)
    contents: dict[str, tuple[str, str]] = field(default_factory=dict)
    """For each file that it touched, the ids of its content before and after."""
    until_ms: float = inf
    """Steps that begin later are not of this work, since the turn left its branch."""

    @cached_property
    def commits(self) -> set[str]:
        return {each for look in self.looks if look.seen.head for each in look.seen.head.made}

    @cached_property
    def brought(self) -> set[str]:
        """The paths that changed only with a checkout or the like, or while no step could write."""
        moved, own = set[str](), {path.removeprefix(f"{self.root}/") for path in self.written}
        # Only a hook is sure to be heard before its step runs.
        work = (deed for deed in self.turn.deeds if not deed.is_aside)
        since_ms = min(
            (d.start_ms - _TICK_MS if d.source == "hook" else 0 for d in work), default=inf
        )
        for look in self.looks:
            has_moved = look.seen.head and look.seen.head.has_moved
            for touch in look.touched:
                (moved if has_moved or touch.changed_ms < since_ms else own).add(touch.path)
        return moved - own

    @property
    def began_s(self) -> float:
        return self.timeline.header.started_at.timestamp() + self.span[0] / 1000


def work_of(timeline: Timeline, key_name: str) -> list[TurnWork]:
    """Content ids count only if they were made with the key of that name."""
    with timeline.journal.open("rb") as journal:
        cases = Cases(journal, timeline)
        found = [_work(cases, timeline, n) for n in range(1, len(cases.facts.turns) + 1)]
    looks = cases.facts.looks
    baseline = next(filter(None, (look.seen.baseline for look in looks)), None)
    if baseline and baseline.key == key_name:
        _follow(found, looks, baseline)
    stop = timeline.git.get("stop")
    if not found[-1].after and stop and stop.commit and stop.dirty is False:
        found[-1].after = Snapshot(stop.commit)
    return found


def _work(cases: Cases, timeline: Timeline, number: int) -> TurnWork:
    case = cases.of_turn(number, until_done=True)
    writes = (each for deed in case.deeds for each in deed.effects if isinstance(each, Write))
    return TurnWork(
        timeline,
        number,
        case.turns[0],
        cases.span_of(number),
        case.history.root,
        list(case.looks),
        case.changes,
        case.files,
        {write.path for write in writes if write.path},
        case.history.leftovers,
        {run.deed.id for run in case.history.runs},
        case.gap,
        case.best,
        case.is_open and not case.answer,
        any(_is_elsewhere(run.ran.folder, case.history.root) for run in case.history.runs[-1:]),
    )


def _is_elsewhere(folder: str, root: str) -> bool:
    inner = folder.removeprefix(root)
    return bool(folder) and (not is_inside(folder, root) or "worktrees/" in inner)


def _follow(turns: list[TurnWork], looks: list[Look], baseline: Baseline) -> None:
    files = {each.path: each.content for each in baseline.dirty}
    head, is_whole = HeadSeen(commit=baseline.commit), not baseline.left_out
    owners = {id(look): turn for turn in turns for look in turn.looks}
    for look in looks:
        turn = owners.get(id(look))
        if turn and look is turn.looks[0]:
            turn.head_before = head
            turn.before = Snapshot(baseline.commit, dict(files)) if is_whole else None
        if not look.seen.failure:
            is_whole = not (baseline.left_out or look.seen.left_out)
        head = look.seen.head or head
        for touch in look.touched:
            files[touch.path] = touch.content
            if turn:
                was, _ = turn.contents.get(touch.path, (touch.was, ""))
                turn.contents[touch.path] = was, touch.content
        if turn and look is turn.looks[-1]:
            turn.head_after = head
            turn.after = Snapshot(baseline.commit, dict(files)) if is_whole else None

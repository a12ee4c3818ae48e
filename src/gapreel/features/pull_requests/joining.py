"""One journal of the chosen turns, for the judge and the reel.

Nothing of another turn is copied into it, so no view of it can show one.
"""

from __future__ import annotations

import json
import re
from bisect import bisect_right
from collections.abc import Iterator, Mapping
from contextlib import closing
from datetime import UTC, datetime
from itertools import count, takewhile
from pathlib import Path

from gapreel.features.pull_requests.branch import Branch
from gapreel.features.pull_requests.choosing import Choice, leftovers_of
from gapreel.features.pull_requests.proposal import Diff, as_diff
from gapreel.features.pull_requests.snapshots import differing
from gapreel.review import TurnWork, worst
from gapreel.timeline import events as e
from gapreel.timeline.journal import Damage, Journal, read_lines
from gapreel.timeline.model import AGENTS_OWN

_PAUSE_MS = 10
_TIMES = ("at_ms", "start_ms", "end_ms", "changed_ms")
_IDS = ("id", "parent_id", "mark_id", "action_id")
_PATHS = {"input", "output", "findings", "label", "cwd", "command", "text", "note", "path"}


def write_joined(path: Path, branch: Branch, choice: Choice, diff: Diff, end: e.Proposed) -> None:
    """Only the first turn's recording lends its footage, since a video's times cannot be moved."""
    first = choice.turns[0]
    told = next((turn for turn in choice.turns if turn not in choice.only_checks), None)
    header, prompt = first.timeline.header, told and told.turn.asked
    label = told.timeline.header.label if told else "This pull request"
    update = {
        "version": e.JOURNAL_VERSION,
        "label": " ".join(prompt.split())[:120] if prompt else label,
        "cwd": _root(first, branch),
        "target": "terminal",
    }
    with closing(Journal(path)) as journal:
        journal.append(header.model_copy(update=update))
        for line in _Joiner(branch, choice).lines(diff, end):
            journal.append(line)


def _root(turn: TurnWork, branch: Branch) -> str:
    is_inside = not turn.looks and f"{turn.root}/".startswith(f"{branch.root}/")
    return branch.root if is_inside else turn.root


class _Joiner:
    def __init__(self, branch: Branch, choice: Choice) -> None:
        self._branch, self._choice = branch, choice
        self._host, self._root = choice.turns[0].timeline, _root(choice.turns[0], branch)
        self._now_ms = self._shift_ms = 0
        self._step_shifts = {self._host.journal: 0}
        self._next_step = _last_step(choice.turns[0])
        self._states: dict[str, dict[object, int]] = {}
        self._unlike = count()
        self._leftovers = leftovers_of(choice.turns)
        self._in_place = set(takewhile(lambda turn: turn.timeline is self._host, choice.turns))
        """No turn of another recording comes before these, so they keep their times."""
        self._own = _lines_by_turn(choice)

    def lines(self, diff: Diff, end: e.Proposed) -> Iterator[e.Line]:
        turns, answer = self._choice.turns, None
        if (agent := self._host.agent) and all(turn.timeline.agent == agent for turn in turns):
            yield e.AgentRecognised(at_ms=0, name=agent)
        yield from self._footage()
        for earlier, turn in zip([None, *turns], turns, strict=False):
            is_told = turn not in self._choice.only_checks
            if answer and is_told:
                yield e.AgentSaid(at_ms=self._now_ms, text=answer)
            self._place(turn, is_first=not earlier)
            if earlier:
                yield from self._between(earlier, turn)
            if is_told:
                answer = turn.turn.answer and self._rooted(turn.turn.answer, turn)
                asked = turn.turn.asked or (turn.timeline.header.label if turns[1:] else None)
                if asked:
                    yield self._moved(e.Asked(at_ms=turn.span[0], text=asked), turn)
            for line in [*self._own[turn], *self._looks(turn), *_gaps(turn)]:
                line = self._moved(line, turn)
                self._now_ms = max(self._now_ms, line.at_ms)
                yield line
        if answer:
            yield e.AgentSaid(at_ms=self._now_ms, text=answer)
        for path, difference in diff.items():
            yield e.FileDiffered(at_ms=self._now_ms, path=path, since_start=difference)
        yield end.model_copy(update={"at_ms": self._now_ms})
        yield from self._limit()
        if not turns[-1].is_under_way:
            yield e.Closed(at_ms=self._now_ms)

    def _place(self, turn: TurnWork, *, is_first: bool) -> None:
        start_ms = self._now_ms + _PAUSE_MS * (not is_first)
        self._shift_ms = start_ms - turn.span[0]
        if turn.timeline.journal == self._host.journal:
            self._shift_ms = 0 if turn in self._in_place else max(0, self._shift_ms)
        elif turn.timeline.journal not in self._step_shifts:
            self._step_shifts[turn.timeline.journal] = self._next_step
            self._next_step += _last_step(turn)
        self._now_ms = turn.span[0] + self._shift_ms

    def _footage(self) -> Iterator[e.Line]:
        """Outside these turns, and in place of a terminal, the transcript is on air."""
        host = self._host
        spans = [
            (_own_picture_ms(turn), max((line.at_ms for line in self._own[turn]), default=0))
            for turn in self._choice.turns
            if turn in self._in_place and turn not in self._choice.only_checks
        ]
        filmed = [
            (max(start_ms, each.start_ms), min(end_ms + 1, each.end_ms), each.target)
            for start_ms, end_ms in spans
            for each in host.stretches
            if each.view == "video" and each.target != "terminal"
            if max(start_ms, each.start_ms) < min(end_ms + 1, each.end_ms)
        ]
        if not filmed:
            return
        masking = {line.target: line.masking for line in host.aired}
        text = e.WentOnAir(at_ms=0, target="terminal", masking="text", stored="text")
        yield text
        for start_ms, end_ms, target in filmed:
            yield e.WentOnAir(at_ms=start_ms, target=target, masking=masking.get(target, "none"))
            yield text.model_copy(update={"at_ms": end_ms})
            for run in host.motions:
                if start_ms <= run.first_ms < end_ms:
                    last_ms = min(run.last_ms, end_ms - 1)
                    yield e.Moved(at_ms=run.first_ms, last_ms=last_ms, flicker=run.flicker)
        last_ms = filmed[-1][1]
        yield from (e.KeyFrame(**key._asdict()) for key in host.keys if key.at_ms < last_ms)

    def _between(self, earlier: TurnWork, turn: TurnWork) -> Iterator[e.Line]:
        """Whatever changed between two turns outdates the checks before it."""
        paths = differing(self._branch.repository, earlier.after, turn.before, self._leftovers)
        at_ms = self._now_ms
        for path in list(earlier.contents) if paths is None else paths:
            state = self._state(path, e.UNKNOWN_CONTENT, e.UNKNOWN_CONTENT)
            yield e.FileTouched(at_ms=at_ms, path=path, changed_ms=at_ms, state=state)
        if earlier.looks or turn.looks:
            yield e.TreeSeen(at_ms=at_ms, root=self._root)

    def _looks(self, turn: TurnWork) -> Iterator[e.Line]:
        for look in turn.looks:
            at_ms = max(look.seen.at_ms, turn.span[0] + 1)
            for touch in look.touched:
                state = self._state(touch.path, touch.was, touch.content)
                yield touch.model_copy(update={"state": state, "at_ms": at_ms})
            if look is turn.looks[-1] and turn not in self._choice.only_checks:
                own = {f.path: f for f in turn.changes.files if f.path not in turn.brought}
                for path, found in as_diff(own).items():
                    yield e.FileDiffered(
                        at_ms=at_ms, path=path, in_turn=found, changed_before_turn=True
                    )
            yield e.TreeSeen(
                at_ms=at_ms,
                root=self._root,
                has_diff=look is turn.looks[-1],
                left_out=look.seen.left_out,
            )

    def _state(self, path: str, *contents: str) -> int:
        """The number of the last of these. Recordings each count a file's states for themselves."""
        states = self._states.setdefault(path, {})
        for content in contents:
            key = next(self._unlike) if content == e.UNKNOWN_CONTENT else content
            state = states.setdefault(key, len(states))
        return state

    def _limit(self) -> Iterator[e.Redacted]:
        turns = self._choice.turns
        if all(turn.best == "passed" for turn in turns):
            return
        told = [turn.best for turn in turns if turn not in self._choice.only_checks]
        judged = {"verdict": worst(["doubtful", turns[-1].best]), "turns": told, "checks": {}}
        yield e.Redacted(
            at_ms=self._now_ms,
            when=datetime.fromtimestamp(turns[-1].began_s, UTC),
            judged=e.Judged.model_validate(judged | {"ended_on_failure": False}),
        )

    def _moved(self, line: e.Line, turn: TurnWork) -> e.Line:
        """With the joined journal's times, steps' ids and root."""
        if isinstance(line, e.ActionBegan):
            line = line.model_copy(update={"cwd": line.cwd or turn.timeline.header.cwd})
        fields, steps = line.model_dump(), self._step_shifts[turn.timeline.journal]
        for name, value in fields.items():
            if name in _TIMES:
                fields[name] = value + self._shift_ms
            elif name in _IDS and value and value != e.UNKNOWN_STEP:
                fields[name] = e.step_id(e.step_number(value) + steps)
            elif name in _PATHS and value and _root(turn, self._branch) != self._root:
                fields[name] = json.loads(self._rooted(json.dumps(value, ensure_ascii=False), turn))
        if "still" in fields and turn.timeline.journal != self._host.journal:
            fields["still"] = None
        return type(line).model_validate(fields)

    def _rooted(self, text: str, turn: TurnWork) -> str:
        """The same check in another work tree is then the same check."""
        own = re.escape(_root(turn, self._branch)) or "(?!)"
        return re.sub(rf"(?<![\w.-]){own}(?![\w-]|\.\w)", lambda _: self._root, text)


def _own_picture_ms(turn: TurnWork) -> int:
    """Until a turn has done something to a page or a screen, that shows an earlier turn's work."""
    if turn.number == 1:
        return 0
    acts = (
        step.end_ms
        for step in turn.timeline.steps
        if step.source not in AGENTS_OWN and turn.span[0] <= step.start_ms <= turn.span[1]
    )
    return min(acts, default=turn.timeline.duration_ms + 1)


def _last_step(turn: TurnWork) -> int:
    return max((e.step_number(step.id) for step in turn.timeline.steps), default=0)


def _gaps(turn: TurnWork) -> list[e.Line]:
    at_ms = turn.span[0] + 1
    return [e.Missed(at_ms=at_ms, end_ms=at_ms, reason=turn.gap)] if turn.gap else []


def _lines_by_turn(choice: Choice) -> Mapping[TurnWork, list[e.Line]]:
    """Their steps. Each journal is read once, and a step's end goes with its beginning."""
    found: dict[TurnWork, list[e.Line]] = {turn: [] for turn in choice.turns}
    for timeline in {turn.timeline.journal: turn.timeline for turn in choice.turns}.values():
        own = [turn for turn in choice.turns if turn.timeline.journal == timeline.journal]
        owners: dict[str | None, TurnWork] = {}
        with timeline.journal.open("rb") as journal:
            for offset, line in read_lines(journal):
                if offset >= timeline.journal_bytes or isinstance(line, Damage):
                    continue
                nearest = own[bisect_right(own, offset, key=lambda each: each.turn.offset) - 1]
                turn = nearest if nearest.turn.offset <= offset < nearest.turn.end_offset else None
                if isinstance(line, e.ChecksNamed):
                    found[own[0]].append(line.model_copy(update={"at_ms": own[0].span[0]}))
                elif isinstance(line, e.ActionEnded | e.EditSeen):
                    step = line.id if isinstance(line, e.ActionEnded) else line.action_id
                    if step in owners:
                        found[owners[step]].append(line)
                elif turn and _is_kept(line, turn, choice):
                    if isinstance(line, e.ActionBegan):
                        owners[line.id] = turn
                        line.parent_id = line.parent_id if line.parent_id in owners else None
                    found[turn].append(line)
    return found


def _is_kept(line: e.Line, turn: TurnWork, choice: Choice) -> bool:
    if isinstance(line, e.ActionBegan | e.Marked | e.CommandEnded):
        step = line.mark_id if isinstance(line, e.CommandEnded) else line.id
        is_told = turn not in choice.only_checks and line.at_ms < turn.until_ms
        return is_told or step in turn.checks
    return isinstance(line, e.Used | e.Pointed) and turn not in choice.only_checks

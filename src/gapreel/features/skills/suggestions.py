"""The habits that recur across recordings, and that no skill teaches yet."""

from __future__ import annotations

import re
import sys
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from datetime import datetime, timedelta
from functools import cache, lru_cache
from itertools import chain, count, filterfalse
from pathlib import Path
from typing import Any, NamedTuple

from pydantic_core import from_json

from gapreel.features.skills import habits
from gapreel.features.skills.draft import slug
from gapreel.features.skills.habits import Habit
from gapreel.features.skills.recurring import SHORTEST, Occurrence, Recurring, recurring
from gapreel.features.skills.steps import LOOKING_KINDS
from gapreel.timeline.events import ActionBegan
from gapreel.timeline.journal import read_header
from gapreel.timeline.scrub import Scrubber
from gapreel.timeline.tool_call import ToolCall
from gapreel_sdk import results as r
from gapreel_sdk.errors import GapreelError

_WORD = re.compile(r"[^\W_]+")
_EXAMPLES = 5
_ORIGINS = (b'{"kind":"import"', b'{"kind":"session"')


class Trail(NamedTuple):
    """What a recording's successful steps did, and for each of these the id of its step."""

    habits: tuple[Habit, ...]
    ids: tuple[str, ...]
    sessions: frozenset[str]
    is_imported: bool


def suggest(
    root: Path, recordings: Sequence[r.Summary], skills: dict[str, str], min_runs: int, limit: int
) -> r.SkillSuggestions:
    """`recordings` come newest first, and `skills` are texts by name. Blocks."""
    trails, read, unreadable = [], [], []
    for each in recordings:
        try:
            journal = root / each.recording_id / "journal.jsonl"
            facts = journal.stat()
            trails.append(_trail(journal, facts.st_size, facts.st_mtime_ns))
            read.append(each)
        except (GapreelError, OSError):
            unreadable.append(each.recording_id)
    for at in _repeats(read, trails):
        trails[at] = trails[at]._replace(habits=(), ids=())
    known = list(dict.fromkeys(habit for trail in trails for habit in trail.habits))
    symbol = {habit: number for number, habit in enumerate(known)}.__getitem__
    runs = [tuple(map(symbol, trail.habits)) for trail in trails]
    teacher = _teacher(skills)
    new, taught = [], set()
    for found in recurring(runs, min_runs, lambda symbols: _is_task([known[s] for s in symbols])):
        steps = [known[each] for each in found.symbols]
        if name := teacher(steps):
            taught.add(name)
        else:
            new.append((found, steps))
    names = set(skills)
    return r.SkillSuggestions(
        items=[_suggestion(found, steps, read, trails, names) for found, steps in new[:limit]],
        total=len(new),
        recordings=len(read),
        covered_by=sorted(taught),
        notices=[f"{each} cannot be read, and was left out." for each in unreadable[:_EXAMPLES]],
    )


def _repeats(recordings: Sequence[r.Summary], trails: Sequence[Trail]) -> set[int]:
    """Work that was recorded and also imported was done once. Either may hold only part of it, so
    the side with fewer steps is the repeat."""

    def span(at: int) -> tuple[datetime, datetime]:
        start = datetime.fromisoformat(recordings[at].started_at)
        return start, start + timedelta(milliseconds=recordings[at].duration_ms)

    live = defaultdict(list)
    for at, trail in enumerate(trails):
        for key in () if trail.is_imported else trail.sessions:
            live[key].append(at)
    repeats: set[int] = set()
    for at, trail in enumerate(trails):
        if trail.is_imported:
            start, end = span(at)
            same = (other for key in trail.sessions for other in live[key])
            twins = {other for other in same if span(other)[0] <= end and start <= span(other)[1]}
            is_fuller = len(trail.habits) > sum(len(trails[other].habits) for other in twins)
            repeats |= twins if is_fuller else {at}
    return repeats


@lru_cache(maxsize=20_000)
def _trail(journal: Path, size: int, modified: int) -> Trail:
    """Not through `read_run`, which builds a model of every line and rewrites every output."""
    begun: dict[str, dict[str, Any]] = {}
    done: list[tuple[int, str, tuple[Habit, ...]]] = []
    looking: set[str] = set()  # The tools that only look. Most calls are theirs.
    with journal.open("rb", buffering=1 << 16) as file:
        sessions, is_imported = {read_header(file).session}, False
        for raw in file:
            try:
                if b'"action_' not in raw and not raw.startswith(_ORIGINS):
                    continue
                line = from_json(raw, cache_strings="keys")
                if line["kind"] == "action_begin":
                    begun[line["id"]] = line
                elif line["kind"] == "action_end" and line["status"] == "ok":
                    began = begun.pop(line["id"])
                    if began.get("tool") in looking:
                        continue
                    began["label"] = line.get("label") or began["label"]
                    call = ToolCall.of_action(ActionBegan.model_validate(began))
                    if call.tool and call.kind in LOOKING_KINDS:
                        looking.add(call.tool)
                    elif found := _habits(call, began["label"]):
                        done.append((int(began["at_ms"]), sys.intern(line["id"]), found))
                elif line["kind"] == "import":  # Its header names whoever imported it.
                    sessions, is_imported = set(), True
                elif line["kind"] == "session":
                    sessions.add(line["key"])
            except (ValueError, KeyError, TypeError, AttributeError):
                continue  # A damaged line, which the recording's health reports.
    done.sort(key=lambda each: each[0])
    return Trail(
        tuple([habit for _, _, found in done for habit in found]),
        tuple([step_id for _, step_id, found in done for _ in found]),
        frozenset(sessions),
        is_imported,
    )


def _habits(call: ToolCall, label: str) -> tuple[Habit, ...]:
    if call.kind == "shell":
        return habits.of_line(call.command)
    if call.changes:
        return tuple(map(habits.of_change, call.paths))
    is_work = call.kind in ("mcp", "browser") or not (call.tool or call.kind in LOOKING_KINDS)
    return (habits.of_label(label),) if is_work and not call.is_own else ()


def _is_task(steps: list[Habit]) -> bool:
    """Editing and testing by turns is what every run does."""
    roles = Counter(habit.role for habit in set(steps))
    return roles.total() >= SHORTEST and (roles["work"] > 0 or roles["check"] > 1)


def _teacher(skills: dict[str, str]) -> Callable[[list[Habit]], str | None]:
    """It goes by a skill's words, since most are written by hand and name no recording."""
    texts = {name: " ".join(_WORD.findall(text.casefold())) for name, text in skills.items()}

    @cache
    def mentioning(habit: Habit) -> list[str]:
        words = _WORD.findall(habit.text.casefold())[:8]
        pattern = re.compile(r"\b" + r"(?: \w+){0,3} ".join(words) + r"\b")
        return [name for name, text in texts.items() if pattern.search(text)]

    def teacher(steps: list[Habit]) -> str | None:
        commands = {habit for habit in steps if habit.role != "edit"}
        counts = Counter(name for habit in commands for name in mentioning(habit))
        return min((name for name, n in counts.items() if 5 * n >= 4 * len(commands)), default=None)

    return teacher


def _suggestion(
    found: Recurring,
    steps: list[Habit],
    recordings: list[r.Summary],
    trails: list[Trail],
    names: set[str],
) -> r.SkillSuggestion:
    """It takes a name that is not among `names`, and adds it."""
    by_run: dict[int, Occurrence] = {}
    for occurrence in found.occurrences:
        by_run.setdefault(occurrence.run, occurrence)
    examples = [
        r.RunPart(
            recording_id=recordings[each.run].recording_id,
            from_action=trails[each.run].ids[each.first],
            to_action=trails[each.run].ids[each.last],
        )
        for each in list(by_run.values())[:_EXAMPLES]
    ]
    scrub = Scrubber().text
    steps = [habit._replace(text=scrub(habit.text)) for habit in steps]
    stem = slug(" ".join(dict.fromkeys(_name_words(steps))))[:56].rstrip("-") or "task"
    name = next(filterfalse(names.__contains__, chain([stem], (f"{stem}-{n}" for n in count(2)))))
    names.add(name)
    parts = [f"{each.recording_id}:{each.from_action}..{each.to_action}" for each in examples[:2]]
    return r.SkillSuggestion(
        name=name,
        steps=[habit.text for habit in steps],
        runs=len(by_run),
        times=len(found.occurrences),
        last_seen=recordings[found.occurrences[0].run].started_at,
        examples=examples,
        command=f"gapreel skill parametrize {' '.join(parts)} --name {name}",
    )


def _name_words(steps: list[Habit]) -> Iterator[str]:
    """A task is named for what it ends with, such as `build-tag-publish`."""
    work = [habit for habit in steps if habit.role == "work"]
    for habit in (work or [habit for habit in steps if habit.role == "check"])[-3:]:
        words = _WORD.findall(re.sub(r"\.[a-z]+\b", "", habit.text))
        yield from words[:2] if habit.text[:1].isupper() else words[-1:]

"""The habits that recur across recordings, and that no skill teaches yet."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from datetime import datetime, timedelta
from functools import cache
from itertools import chain, count, filterfalse

from gapreel.features.skills.draft import slug
from gapreel.features.skills.habits import Habit
from gapreel.features.skills.recurring import SHORTEST, Occurrence, Recurring, recurring
from gapreel.features.skills.trails import Trail, trails_of
from gapreel.recording.folder import Folder
from gapreel.recording.library import Library
from gapreel.timeline.scrub import Scrubber
from gapreel_sdk import results as r

_WORD = re.compile(r"[^\W_]+")
_EXAMPLES = 5


def suggest(
    library: Library, project: str | None, skills: dict[str, str], min_runs: int, limit: int
) -> r.SkillSuggestions:
    """`skills` are texts by name. Blocks."""
    trails, read, unreadable = list[Trail](), list[r.Summary](), list[str]()
    recordings = library.every(project)
    folders = [Folder(library.home.recordings / each.recording_id) for each in recordings]
    for each, trail in zip(recordings, trails_of(library, folders), strict=True):
        if trail:
            trails.append(trail)
            read.append(each)
        else:
            unreadable.append(each.recording_id)
    for at in _repeats(read, trails):
        trails[at].steps = trails[at].ids = ()
    symbols: dict[Habit, int] = {}
    runs = []
    for trail in trails:
        own = [symbols.setdefault(habit, len(symbols)) for habit in trail.habits]
        runs.append(tuple(map(own.__getitem__, trail.steps)))
    known = list(symbols)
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
            is_fuller = len(trail.steps) > sum(len(trails[other].steps) for other in twins)
            repeats |= twins if is_fuller else {at}
    return repeats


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

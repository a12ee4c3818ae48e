"""A turn that worked on this branch and on another, cut down to what it did on this one."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Collection, Container, Iterator
from dataclasses import replace
from itertools import groupby

from gapreel.features.pull_requests.branch import Branch
from gapreel.features.pull_requests.snapshots import is_litter
from gapreel.review import Look, Snapshot, TurnWork
from gapreel.timeline.events import UNKNOWN_CONTENT, HeadSeen

Contents = Container[tuple[str, str]]
"""The paths and the contents' ids that the branch's commits have."""


def own_part(turn: TurnWork, branch: Branch, contents: Contents) -> tuple[TurnWork, bool]:
    """And whether it did more on another branch than switch to it."""
    heads = list(_heads(turn))
    if not branch.name or branch.name not in (each.branch for each in [turn.head_before, *heads]):
        return turn, False
    away, stay = set[int](), list[int]()
    for name, group in groupby(range(len(heads)), key=lambda at: heads[at].branch):
        stay = list(group)
        if name not in (branch.name, None) and _left_work_there(turn, stay, branch, contents):
            away.update(stay)
    for at, look in enumerate(turn.looks[1:], 1):
        # One step can go there and come back.
        is_here = heads[at - 1].branch == heads[at].branch == branch.name
        if is_here and _committed_elsewhere(look, branch):
            away.add(at)
    has_strayed = bool(away)
    # An agent that has done often goes back to main.
    if stay and heads[-1].branch not in (branch.name, None) and not _came_along(turn, stay, branch):
        away.update(stay)
    part = _without(turn, heads, away) if away else turn
    return part, has_strayed or part.checks != turn.checks


def _came_along(turn: TurnWork, stay: list[int], branch: Branch) -> bool:
    """Whether the files stayed as they were, or were worked on further, as after a renaming."""
    touched = {touch.path for at in stay for touch in turn.looks[at].touched}
    return not touched or bool(touched - _checked_out(turn.looks[stay[0]], branch))


def _heads(turn: TurnWork) -> Iterator[HeadSeen]:
    head = turn.head_before
    for look in turn.looks:
        yield (head := look.seen.head or head)


def _left_work_there(turn: TurnWork, stay: list[int], branch: Branch, contents: Contents) -> bool:
    """Work that a switch of branches does not take away has come along."""
    looks, following = turn.looks[stay[0] : stay[-1] + 1], turn.looks[stay[-1] + 1 :]
    work: dict[str, str] = {}
    for look in looks:
        brought = turn.brought | _checked_out(look, branch)
        work |= {touch.path: touch.content for touch in look.touched if touch.path not in brought}
    left = {
        path
        for path, content in work.items()
        if (path, content) not in contents
        if not (is_litter(path) or f"{turn.root}/{path}" in turn.leftovers)
    }
    if not following:
        return bool(left)
    if any(look.seen.head and look.seen.head.made for look in looks):
        return not left.isdisjoint(touch.path for touch in following[0].touched)
    return not left.isdisjoint(_checked_out(following[0], branch))


def _checked_out(look: Look, branch: Branch) -> set[str]:
    """The paths that a move of HEAD left as its commit has them."""
    head, repository = look.seen.head, branch.repository
    if not (head and head.has_moved and head.commit and repository.find(head.commit)):
        return set()
    tree = repository.tree(repository.find(f"{head.made[0]}^") if head.made else head.commit)
    ids = repository.ids_of([tree.get(touch.path) for touch in look.touched])
    return {touch.path for touch in look.touched if ids[tree.get(touch.path)] == touch.content}


def _committed_elsewhere(look: Look, branch: Branch) -> bool:
    if not (look.seen.head and look.seen.head.has_moved):
        return False
    repository = branch.repository
    holders = (repository.holding(each) for each in look.seen.head.made if repository.find(each))
    own = f"/{branch.name}"
    return any(names and not any(name.endswith(own) for name in names) for names in holders)


def _without(turn: TurnWork, heads: list[HeadSeen], away: Collection[int]) -> TurnWork:
    looks, head = list[Look](), turn.head_before
    first: dict[str, str] = {}
    now: dict[str, str] = {}
    passed_over = {}
    for at, look in enumerate(turn.looks):
        for touch in look.touched:
            first.setdefault(touch.path, touch.was)
            passed_over[touch.path] = touch
        if at not in away:
            # What the way there changed and the way back restored has not changed.
            touched = [
                touch.model_copy(update={"was": was})
                for path, touch in passed_over.items()
                if (was := now.get(path, first[path])) != touch.content or was == UNKNOWN_CONTENT
            ]
            now |= {touch.path: touch.content for touch in touched}
            looks.append(replace(look, touched=touched))
            head, passed_over = heads[at], {}
    times = [look.seen.at_ms for look in turn.looks]

    def ran_here(start_ms: int, end_ms: int) -> bool:
        before, after = bisect_left(times, start_ms + 1) - 1, bisect_left(times, end_ms)
        return not any(at in away for at in range(before, after + 1))

    steps = (step for step in turn.timeline.steps if step.id in turn.checks)
    part = replace(
        turn,
        looks=looks,
        checks={step.id for step in steps if ran_here(step.start_ms, step.end_ms)},
        after=turn.after and turn.before and Snapshot(turn.before[0], {**turn.before.files, **now}),
        head_after=head,
        until_ms=looks[-1].seen.at_ms if looks and len(heads) - 1 in away else turn.until_ms,
        contents={path: (first[path], content) for path, content in now.items()},
    )
    part.commits = turn.commits  # The step that went away may have made one of this branch's first.
    return part

"""Finding the turns that made a branch's commits, and no others."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass, field

from gapreel.features.pull_requests.branch import USUAL_BASES, Branch
from gapreel.features.pull_requests.proposal import Diff
from gapreel.features.pull_requests.snapshots import differing, is_litter
from gapreel.features.pull_requests.straying import own_part
from gapreel.recording.work_tree.commits import Commit
from gapreel.review import Snapshot, TurnWork, is_prose
from gapreel.timeline.events import NO_CONTENT, UNKNOWN_CONTENT
from gapreel_sdk import results as r

Lookup = Callable[[Collection[str], bool], Iterable[TurnWork]]
"""The turns of the recordings that have these keys, if so asked only of those that were made in
this repository. It gives each turn once."""
_SHORTEST_TELLING = 4
"""A line with fewer letters and digits is in every file."""


@dataclass
class Choice:
    turns: list[TurnWork]
    """Oldest first."""
    only_checks: set[TurnWork] = field(default_factory=set)
    """These made nothing, or other things too, and may be about anything. Only their checks are
    told."""
    made: set[str] = field(default_factory=set)
    """The commits that they had a part in."""
    strayed: int = 0
    """How many of those that are not told whole also worked on another branch."""


def files_of(turn: TurnWork, branch: Branch) -> Iterator[tuple[str, r.ChangedFile]]:
    """By their paths in the repository."""
    roots = sorted({branch.root, turn.root if turn.looks else branch.root}, key=len, reverse=True)
    for path, file in turn.files.items():
        if root := next((each for each in roots if path.startswith(f"{each}/")), None):
            yield path[len(root) + 1 :], file


def leftovers_of(turns: Iterable[TurnWork]) -> set[str]:
    return {path.removeprefix(f"{turn.root}/") for turn in turns for path in turn.leftovers}


def work_in(turn: TurnWork, branch: Branch) -> dict[str, r.ChangedFile]:
    """The files that it changed itself, and not by running checks."""
    left = leftovers_of([turn])
    return {
        path: file
        for path, file in files_of(turn, branch)
        if path not in turn.brought and path not in left and not is_litter(path)
    }


class Chooser:
    def __init__(self, branch: Branch, diff: Diff, lookup: Lookup) -> None:
        self._branch, self._diff, self._lookup = branch, diff, lookup
        self._repository = branch.repository
        self._known: list[TurnWork] = []
        self._makers: dict[tuple[str, str], list[TurnWork]] = defaultdict(list)
        self._chosen: set[TurnWork] = set()
        self._strayed: set[TurnWork] = set()
        self._own: dict[TurnWork, dict[str, tuple[str, str]]] = {}
        self._belonging: dict[TurnWork, bool] = {}
        self._commits = [*branch.commits, *branch.unpushed]
        sides = [(c, path, new) for c in self._commits for path, (_, new) in c.files.items()]
        ids = self._repository.ids_of([new for _, _, new in sides])
        self._wanted = [(commit, path, ids[new]) for commit, path, new in sides]
        self._contents = {(path, content) for _, path, content in self._wanted}

    def choose(self) -> Choice:
        self._learn([commit.id for commit in self._commits], is_near=False)
        self._learn([f"{id} {path}" for path, id in self._contents if id != NO_CONTENT], False)
        self._learn([f"{id} {path}" for path, id in self._contents if id == NO_CONTENT], True)
        self._learn([""], is_near=True)
        made, committers = set(), set()
        for commit in self._commits:
            if makers := [turn for turn in self._known if commit.id in turn.commits]:
                committers.update(makers)
                made.add(commit.id)
        self._belonging |= dict.fromkeys(committers, True)
        unexplained = []
        for commit, path, content in self._wanted:
            is_found, is_whole = self._trace(path, content, commit.committed_s + 1)
            if not is_whole:
                unexplained.append((commit, path))
            if is_found and not is_prose(path):
                made.add(commit.id)
        self._learn({path for _, path in unexplained}, is_near=True)
        made |= self._by_lines(unexplained)
        # A turn may commit what it finds before it begins on something else.
        aside = {turn for turn in committers - self._chosen if self._had_other_work(turn)}
        self._chosen |= {turn for turn in committers if turn.checks or turn not in aside}
        checking, strayed = self._checking(), self._strayed & self._chosen
        turns = sorted(self._chosen | checking, key=lambda turn: (turn.began_s, turn.number))
        return Choice(turns, checking | strayed | aside, made, len(strayed))

    def _had_other_work(self, turn: TurnWork) -> bool:
        files = work_in(turn, self._branch)
        is_here = any(self._has_lines_of(path, file) for path, file in files.items())
        return turn in self._strayed or (bool(files) and not is_here)

    def _learn(self, keys: Collection[str], is_near: bool) -> None:
        for whole in self._lookup(keys, is_near):
            turn, has_strayed = own_part(whole, self._branch, self._contents)
            if has_strayed:
                self._strayed.add(turn)
            self._known.append(turn)
            own = self._own[turn] = {
                path: sides
                for path, sides in turn.contents.items()
                if sides[0] != sides[1] and sides[1] != UNKNOWN_CONTENT and path not in turn.brought
            }
            for path, (_, content) in own.items():
                self._makers[path, content].append(turn)

    def _trace(self, path: str, content: str, before_s: float) -> tuple[bool, bool]:
        """Choose the turn that left this content, and those whose work it built on.

        Gives whether there is one, and whether they lead all the way back to the base.
        """
        chain: list[tuple[str, TurnWork]] = []
        is_found = False
        while turn := self._maker(path, content, before_s):
            chain.append((content, turn))
            content, before_s, is_found = self._own[turn][path][0], turn.began_s, True
            # Turns that went away from a content and came back to it were thrown away.
            earlier = [each for each, _ in chain]
            chain = chain[: earlier.index(content)] if content in earlier else chain
            if content == NO_CONTENT or self._is_in_base(path, content, turn):
                break
            self._learn([f"{content} {path}"], is_near=False)
        self._chosen.update(turn for _, turn in chain)
        return is_found, bool(turn)

    def _maker(self, path: str, content: str, before_s: float) -> TurnWork | None:
        turns = [each for each in self._makers[path, content] if each.began_s < before_s]
        return max(
            filter(self._may_belong, turns),
            key=lambda turn: (not self._was_elsewhere(turn), turn.began_s),
            default=None,
        )

    def _is_in_base(self, path: str, content: str, turn: TurnWork) -> bool:
        commits = (turn.head_before.commit, self._branch.tip)
        entries = [self._branch.files_at_fork(commit).get(path) for commit in commits]
        ids = self._repository.ids_of(entries)
        return any(ids[entry] == content for entry in entries)

    def _was_elsewhere(self, turn: TurnWork) -> bool:
        return not self._branch.name or turn.head_after.branch != self._branch.name

    def _may_belong(self, turn: TurnWork) -> bool:
        """On another branch, one file that happens to be the same is not enough."""
        if turn not in self._belonging:
            self._belonging[turn] = self._is_open_work(turn) and (
                not self._was_elsewhere(turn) or self._was_brought_over(turn)
            )
        return self._belonging[turn]

    def _is_open_work(self, turn: TurnWork) -> bool:
        """It was in this project, and what it committed is not in the base already."""
        commits = {turn.head_before.commit, *turn.commits}
        places = (f"{root}/" for root in self._branch.roots)
        is_here = f"{turn.root}/".startswith(tuple(places)) or any(
            map(self._repository.find, filter(None, commits))
        )
        merged = [self._branch.fork_of(commit) == commit for commit in turn.commits]
        return is_here and not (merged and all(merged))

    def _was_brought_over(self, turn: TurnWork) -> bool:
        files = work_in(turn, self._branch)
        same = [
            path
            for path, file in files.items()
            if (path, turn.contents.get(path, ("", ""))[1]) in self._contents
            or self._has_lines_of(path, file)
        ]
        # A file of which only the name is known says nothing either way.
        weight = {
            path: max(path in turn.contents, file.added + file.removed)
            for path, file in files.items()
        }
        has_committed = bool(turn.commits)
        share = sum(weight[path] for path in same) / max(1, sum(weight.values()))
        return share > 0.5 or (not has_committed and self._was_on_base(turn))

    def _was_on_base(self, turn: TurnWork) -> bool:
        """Work is often begun there, and given a branch only when it is committed."""
        commit = turn.head_after.commit
        is_usual = turn.head_after.branch in (None, *USUAL_BASES)
        return is_usual and bool(commit) and self._branch.fork_of(commit) == commit

    def _by_lines(self, unexplained: Iterable[tuple[Commit, str]]) -> set[str]:
        """For a file that was rebased or touched up since, and for recordings without ids."""
        commits: dict[str, list[Commit]] = defaultdict(list)
        for commit, path in unexplained:
            commits[path].append(commit)
        made = set()
        for turn in sorted(self._known, key=lambda turn: -turn.began_s) if commits else ():
            for path, file in work_in(turn, self._branch).items():
                later = [c for c in commits.get(path, ()) if turn.began_s < c.committed_s + 1]
                if not (later and self._has_lines_of(path, file) and self._may_belong(turn)):
                    continue
                was, now = turn.contents.get(path, (NO_CONTENT, UNKNOWN_CONTENT))
                if (path, now) in self._contents and turn in self._chosen:
                    continue  # It made another commit, which this one changes by hand.
                self._chosen.add(turn)
                made |= {later[0].id} if not is_prose(path) else set()
                if was != NO_CONTENT and not self._is_in_base(path, was, turn):
                    self._learn([f"{was} {path}"], is_near=False)
                    self._trace(path, was, turn.began_s)
        return made

    def _has_lines_of(self, path: str, file: r.ChangedFile) -> bool:
        """Whether most of what it added to the file, or else removed, is in the branch's diff."""
        if not (proposed := self._diff.get(path)):
            return False
        sign = "+" if _lines(file.patch, "+") else "-"
        own, theirs = _lines(file.patch, sign), _lines(proposed.patch, sign)
        return 2 * len(own & theirs) > len(own)

    def _checking(self) -> set[TurnWork]:
        """The later turns that changed nothing, and ran checks on this very work."""
        branch, found = self._branch, set[TurnWork]()
        ends = [Snapshot(each) for each in {branch.head, branch.tip, branch.trial_merge} if each]
        leftovers, latest = leftovers_of(self._known), None
        for turn in sorted(self._known, key=lambda turn: (turn.began_s, turn.number)):
            if turn in self._chosen:
                latest = turn
            elif latest and turn.checks and self._changed_nothing(turn, leftovers):
                others = [*ends, latest.after]
                if any(differing(self._repository, turn.after, o, leftovers) == [] for o in others):
                    found.add(turn)
        return found

    @staticmethod
    def _changed_nothing(turn: TurnWork, leftovers: Collection[str]) -> bool:
        touched = (path for path in turn.contents if path not in turn.brought)
        return all(path in leftovers or is_prose(path) or is_litter(path) for path in touched)


def _lines(patch: str | None, sign: str) -> set[str]:
    lines = (line[1:].strip() for line in (patch or "").split("\n") if line.startswith(sign))
    return {line for line in lines if sum(map(str.isalnum, line)) >= _SHORTEST_TELLING}

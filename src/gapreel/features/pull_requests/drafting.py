"""From a repository and the library to one journal of the work behind a branch. It blocks."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from contextlib import suppress
from pathlib import Path

from gapreel.features.pull_requests.branch import Branch, branch_in
from gapreel.features.pull_requests.choosing import Choice, Chooser, files_of
from gapreel.features.pull_requests.difference import difference_of
from gapreel.features.pull_requests.joining import write_joined
from gapreel.features.pull_requests.proposal import Diff, as_diff, diff_of, hide_as_recorded
from gapreel.recording.library import Library
from gapreel.recording.work_tree.programs import LookFailed
from gapreel.review import TurnWork, compact_review, work_of
from gapreel.timeline.events import Proposed
from gapreel.timeline.model import Timeline
from gapreel_sdk.arguments import PrDraft
from gapreel_sdk.errors import GapreelError
from gapreel_sdk.review_wording import count_of

_MOST_FOR_A_KEY = 100
_MOST_NEARBY = 20
"""For a key that many unrelated recordings have, such as a path."""
_MOST_READ = 200
"""Recordings, for one branch."""
_NAME_IT = "name a recording from rec_list (`gapreel rec list`), as in `gapreel pr comment ID`"


def join_work(
    cwd: Path, asked: PrDraft, library: Library, named: Timeline | None, journal: Path
) -> Choice:
    try:
        branch = branch_in(cwd, asked, library.home)
        choice, diff, end = (
            _named(branch, asked, library, named) if named else _found(branch, asked, library)
        )
        end.difference = difference_of(branch, choice, diff, is_named=bool(named))
        write_joined(journal, branch, choice, diff, end)
    except LookFailed as failure:
        raise GapreelError(
            "unreadable",
            f"The repository could not be read: {failure}.",
            "See that `git log` works there, and fetch what a partial clone lacks.",
        ) from None
    return choice


def _found(branch: Branch, asked: PrDraft, library: Library) -> tuple[Choice, Diff, Proposed]:
    if not branch.fork_of(branch.tip):
        base = f"with {asked.base_name or asked.base or 'main or master'}"
        raise GapreelError(
            "not_found",
            f"This repository has no history that the branch shares {base}.",
            f"Fetch it (in GitHub Actions, check out with `fetch-depth: 0`), or {_NAME_IT}.",
        )
    if not (branch.commits or branch.repository.find(branch.head)):
        raise GapreelError(
            "not_found",
            "None of the pull request's commits is in this repository.",
            "See that it is the one that you mean, and fetch it, as `gh pr checkout N` does.",
        )
    if not (branch.commits or branch.unpushed):
        raise GapreelError(
            "not_found",
            "This branch has no commit beyond its base.",
            f"Commit the work on a branch of its own, or {_NAME_IT}.",
        )
    diff, left_out = diff_of(branch, branch.tip, library.home)
    choice = Chooser(branch, diff, _Finder(branch, library).turns).choose()
    if not choice.turns:
        commits = count_of(len(branch.commits or branch.unpushed), "commit")
        raise GapreelError(
            "not_found",
            f"No recording made any of this branch's {commits}.",
            f"Commit the agent's work, or {_NAME_IT}. `gapreel init` records future sessions.",
        )
    notices = []
    is_ahead = branch.unpushed and branch.repository.find(branch.head)
    if is_ahead and choice.made.isdisjoint(commit.id for commit in branch.unpushed):
        diff, left_out = diff_of(branch, branch.head, library.home)
        notices.append(
            f"Not pushed, and not told here: {count_of(len(branch.unpushed), 'commit')}."
        )
    notices += [f"{left_out:,} more files changed, and are not listed."] * bool(left_out)
    if choice.strayed:
        turns = count_of(choice.strayed, "turn")
        notices.append(f"Told only by the checks on this branch: {turns} that worked on another.")
    recorded = (pair for turn in choice.turns for pair in files_of(turn, branch))
    was_redacted = any(turn.timeline.redactions for turn in choice.turns)
    hide_as_recorded(diff, recorded, was_redacted=was_redacted)
    return choice, diff, Proposed(at_ms=0, has_diff=True, notices=notices)


def _named(
    branch: Branch, asked: PrDraft, library: Library, timeline: Timeline
) -> tuple[Choice, Diff, Proposed]:
    review = compact_review(timeline, turn=asked.turn, patch=True)
    turns = work_of(timeline, branch.repository.ids.name)
    turns = [turn for turn in turns if review.turn in (None, turn.number)]
    proposed = diff_of(branch, branch.tip, library.home)[0] if branch.fork_of(branch.tip) else {}
    unasked = iter(turns)
    made = Chooser(branch, proposed, lambda *_: unasked).choose().made
    has_diff = review.changes.basis == "git"
    diff = as_diff({file.path: file for file in review.changes.files if has_diff})
    return Choice(turns, made=made), diff, Proposed(at_ms=0, has_diff=has_diff)


class _Finder:
    def __init__(self, branch: Branch, library: Library) -> None:
        self._library, self._key_name = library, branch.repository.ids.name
        self._roots = branch.roots
        self._read: set[str] = set()

    def turns(self, keys: Collection[str], is_near: bool) -> Iterator[TurnWork]:
        most = _MOST_NEARBY if is_near else _MOST_FOR_A_KEY
        for root in sorted(self._roots) if is_near else [""]:
            for folder in self._library.with_work(keys, root, most)[::-1]:
                if folder.id not in self._read and len(self._read) < _MOST_READ:
                    self._read.add(folder.id)
                    # Its commits are then named as not recorded.
                    with suppress(GapreelError, FileNotFoundError):
                        timeline = self._library.timeline(folder)
                        # A pack can claim any work, so it is taken only when it is named.
                        if not timeline.header.from_file:
                            yield from work_of(timeline, self._key_name)

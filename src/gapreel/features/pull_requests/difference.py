"""How a pull request's head differs from what was checked."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path

from gapreel.features.pull_requests.branch import Branch
from gapreel.features.pull_requests.choosing import Choice, leftovers_of, work_in
from gapreel.features.pull_requests.proposal import Diff
from gapreel.features.pull_requests.snapshots import differing, is_litter
from gapreel.review import Snapshot, TurnWork, is_prose
from gapreel.timeline.events import HeadDifference
from gapreel.timeline.scrub import Scrubber
from gapreel_sdk.review_wording import count_of, some_of

_DIFFERS = "The head differs from what was checked"
_MAY_DIFFER = "The head may differ from what was checked"
_MOST_NAMED = 3


def difference_of(
    branch: Branch, choice: Choice, diff: Diff, *, is_named: bool
) -> HeadDifference | None:
    """`is_named` says that the user named the recording."""
    checked = next((turn for turn in choice.turns[::-1] if turn.checks), choice.turns[-1])
    reason, ways = _of_files(branch, choice, checked)
    if ignored := _ignored_but_used(branch, choice, diff):
        reason = reason or _DIFFERS
        ways.append(f"Written and used, but ignored by git: {_named(ignored)}.")
    unmade = [
        f"`{commit.id[:7]}`"
        for commit in branch.commits
        if commit.id not in choice.made and not all(map(is_prose, commit.files))
    ]
    # A recording that only ran the checks lays no claim to the commits.
    if unmade and (choice.made or any(work_in(turn, branch) for turn in choice.turns)):
        maker = "this recording did not make" if is_named else "no recording made"
        count, names = count_of(len(unmade), "commit"), some_of(unmade, _MOST_NAMED)
        ways.append(f"It has {count} that {maker}: {names}.")
    if not ways:
        return None
    return HeadDifference(
        reason=reason or "The head holds work that was not recorded",
        details=Scrubber().text(" ".join(ways)),
        best="unchecked" if reason else "doubtful",
    )


def _ignored_but_used(branch: Branch, choice: Choice, diff: Diff) -> set[str]:
    """The agent's files that git never saw and the diff names, as when `lib/` is ignored."""
    seen = {path for turn in choice.turns for path in turn.contents}
    tracked = branch.repository.tree(branch.tip)
    unseen = {
        path: Path(whole)
        for turn in choice.turns
        for whole in (turn.written - turn.leftovers if turn.looks else ())
        if (path := whole.removeprefix(f"{turn.root}/")) != whole
        if not (path in seen or path in tracked or is_prose(path) or is_litter(path))
    }
    patches = (file.patch or "" for path, file in diff.items() if not path.endswith("ignore"))
    added = (line for patch in patches for line in patch.split("\n") if line.startswith("+"))
    words = {word for line in added for word in re.findall(r"[\w-]+", line)} if unseen else set()
    suffixes = {Path(path).suffix for path in diff} - {""}
    return {
        path
        for path, file in unseen.items()
        if (file.parent.name if file.stem in ("__init__", "index", "mod") else file.stem) in words
        if file.suffix in suffixes and file.is_file()
    }


def _of_files(branch: Branch, choice: Choice, checked: TurnWork) -> tuple[str | None, list[str]]:
    repository, leftovers = branch.repository, leftovers_of(choice.turns)

    def against(commit: str | None) -> list[str] | None:
        return differing(repository, checked.after, Snapshot(commit), leftovers) if commit else None

    if checked.checked_elsewhere:
        return _MAY_DIFFER, ["The checks ran outside the work tree that was recorded."]
    paths = against(branch.head)
    if paths == [] or against(branch.trial_merge) == []:
        return None, []
    if not repository.find(branch.head):
        return _DIFFERS, [f"Its commit `{branch.head[:7]}` was never fetched to where checks ran."]
    if paths is None:
        why = "The recording does not say exactly which files were checked."
        if checked.after:
            why = "The work began on a commit that this repository does not have."
        return _MAY_DIFFER, [why]
    if branch.unpushed and len(rest := against(branch.tip) or []) < len(paths):
        count, names = count_of(len(branch.unpushed), "commit"), _named(paths)
        ways = _ways(branch, choice, checked, rest, branch.tip)
        return _DIFFERS, [f"It lacks {count} not yet pushed, with {names}.", *ways]
    return _DIFFERS, list(_ways(branch, choice, checked, paths, branch.head))


def _ways(
    branch: Branch, choice: Choice, checked: TurnWork, paths: Sequence[str], head: str
) -> Iterator[str]:
    assert checked.after
    repository, loose = branch.repository, checked.after.files
    now = repository.tree(head)
    commit = checked.head_after.commit or checked.after.commit
    then = repository.tree(commit if commit and repository.find(commit) else checked.after.commit)
    ids = repository.ids_of([then.get(path) for path in paths if path in loose])
    dirty = {path for path in paths if path in loose and loose[path] != ids[then.get(path)]}
    uncommitted = {path for path in dirty if now.get(path) == then.get(path)}
    own = {path for turn in choice.turns for path in turn.contents}
    old_base, new_base = branch.files_at_fork(commit), branch.files_at_fork(head)
    merged = {path for path in paths if old_base.get(path) != new_base.get(path)} - uncommitted
    kinds = {
        "Changed since the checks": set(paths) - uncommitted - merged,
        "Checked, but not committed": uncommitted & own,
        "Already changed or untracked when the checks ran, and not committed": uncommitted - own,
        "Rebased or merged since the checks, which brought in": merged,
    }
    return (f"{kind}: {_named(found)}." for kind, found in kinds.items() if found)


def _named(paths: Collection[str]) -> str:
    return some_of([f"`{path[-80:]}`" for path in sorted(paths)], _MOST_NAMED)

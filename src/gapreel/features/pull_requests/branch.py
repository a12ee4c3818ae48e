"""The commits that a pull request proposes, as this repository has them."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from gapreel.recording.work_tree.commits import Commit, Commits, Entry
from gapreel.recording.work_tree.content_ids import ContentIds
from gapreel.recording.work_tree.git import Git
from gapreel.recording.work_tree.programs import Programs
from gapreel_sdk.arguments import PrDraft
from gapreel_sdk.errors import GapreelError
from gapreel_sdk.home import Home

USUAL_BASES = ("main", "master", "trunk", "develop")


@dataclass
class Branch:
    repository: Commits
    name: str | None
    base: str | None
    head: str
    """It may be missing here."""
    tip: str
    """The head, or what this branch has become here since."""
    trial_merge: str | None
    """The merge of the head into the base, if that is checked out, as it is in GitHub Actions."""
    commits: list[Commit]
    unpushed: list[Commit]

    @property
    def root(self) -> str:
        return Path(self.repository.git.root).as_posix()

    @property
    def roots(self) -> set[str]:
        """Of all the repository's work trees."""
        return {self.root, *self.repository.roots()}

    def fork_of(self, commit: str | None) -> str | None:
        """Where it left the base."""
        if self.base and commit and self.repository.find(commit):
            return self.repository.fork(self.base, commit)
        return None

    def files_at_fork(self, commit: str | None) -> Mapping[str, Entry]:
        return self.repository.tree(self.fork_of(commit) or self.fork_of(self.tip))


def branch_in(cwd: Path, asked: PrDraft, home: Home) -> Branch:
    if not (git := Git.around(str(cwd), Programs())):
        raise GapreelError(
            "invalid_request", f"{cwd} is in no git repository.", "Run this in the repository."
        )
    repository = Commits(git, ContentIds.of(home))
    if not (local := repository.find("HEAD")):
        raise GapreelError("not_found", "This branch has no commit.", "Commit the work first.")
    branches = repository.branches()
    name = next((name for mark, name, _ in branches if mark), None)
    # GitHub's id for the base is newer than the last fetch whenever the base has moved on.
    base = _base(repository, asked.base) or (asked.base_name and _base(repository, asked.base_name))
    head, trial_merge = asked.head or local, None
    parents = [] if name else repository.parents(local)
    if len(parents) == 2 and (parents[1] == asked.head or (parents[0] == base and not asked.head)):
        head, trial_merge = parents[1], local
        base = repository.find(parents[0]) or base
    is_here = repository.find(head)
    # If someone else has pushed since the last fetch, only the earlier commits are here.
    fetched = [] if is_here else repository.read(asked.commits or ())
    tip = pushed = is_here or (fetched[-1].id if fetched else local)
    others = [(each, commit) for mark, each, commit in branches if not mark]
    if own := next((each for each, commit in others if commit == pushed != local), None):
        name = own
    elif not trial_merge and _has_become(repository, pushed, local, name):
        tip = local
    ids = asked.commits or (repository.between(base, head) if base and is_here else [])
    later = repository.between(base, tip) if base and tip not in (head, trial_merge) else []
    proposed = set(ids)
    unpushed = repository.read(each for each in later if each not in proposed)
    return Branch(repository, name, base, head, tip, trial_merge, repository.read(ids), unpushed)


def _has_become(repository: Commits, head: str, local: str, name: str | None) -> bool:
    """Whether HEAD is the pull request's branch, with commits added or rewritten since its push."""
    if head == local or repository.fork(head, local) == local:
        return False
    pushed = [f"refs/remotes/{remote}/{name}" for remote in repository.remotes() if name]
    if head in map(repository.find, pushed):
        return True
    # If another branch has the head too, HEAD may be other work that is stacked on it.
    others = repository.holding(head) - {*pushed, f"refs/heads/{name}"}
    return repository.fork(head, local) == head and not others


def _base(repository: Commits, named: str | None) -> str | None:
    """A remote's branch comes before the local one, which may be far behind."""
    remotes = sorted(repository.remotes(), key=lambda name: (name != "upstream", name != "origin"))
    names = [named] if named else ["HEAD", *USUAL_BASES]
    remote = [f"refs/remotes/{each}/{name}" for name in names for each in remotes]
    candidates = [named] if named and named.startswith("HEAD") else remote
    candidates += [named] if named else [f"refs/heads/{name}" for name in USUAL_BASES]
    return next(filter(None, map(repository.find, candidates)), None)

"""The diff of a branch, scrubbed as a recording's is."""

from __future__ import annotations

from collections.abc import Iterable, Mapping

from gapreel.features.pull_requests.branch import Branch
from gapreel.recording.work_tree import patches
from gapreel.recording.work_tree.changes import MOST_FILES, MOST_PATCHED, rank_of
from gapreel.recording.work_tree.contents import Room
from gapreel.recording.work_tree.denial import Denial
from gapreel.timeline.events import Difference
from gapreel.timeline.scrub import REDACTED, Provenance, Scrubber
from gapreel.timeline.secrets.provenance import of_file
from gapreel_sdk import results as r
from gapreel_sdk.home import Home

Diff = dict[str, Difference]


def diff_of(branch: Branch, tip: str, home: Home) -> tuple[Diff, int]:
    """From where it left the base, and how many files there was no room for."""
    repository, scrubber, denial = branch.repository, Scrubber(), Denial(home)
    before, after = branch.files_at_fork(tip), repository.tree(tip)
    changed = {path for path, _ in before.items() ^ after.items()}
    # Stores of secrets come first, so that their values are known wherever else they stand.
    paths = sorted(changed, key=lambda p: (of_file(p) < Provenance.STORE, rank_of(p), p))
    paths = paths[: sum(MOST_FILES)]
    entries = [tree[path] for path in paths for tree in (before, after) if path in tree]
    held, storages = repository.contents(entries, Room()), repository.storages(paths)
    old, new = ({p: held[tree[p]] for p in paths if p in tree} for tree in (before, after))
    gone = {path: content for path, content in old.items() if path not in new}
    renamed = patches.renames(gone, {p: content for p, content in new.items() if p not in old})
    denial.read_settings()
    found, left, moved = Diff(), list(MOST_PATCHED), set(renamed.values())
    for path in (each for each in paths if each not in moved):
        source, rank = renamed.get(path, path), rank_of(path)
        is_denied = any(denial.covers(f"{branch.root}/{each}") for each in (source, path))
        file = patches.difference(
            old.get(source),
            new.get(path),
            scrubber,
            max(of_file(source), of_file(path)),
            min(patches.LONGEST_PATCH, left[rank]),
            is_denied=is_denied,
            is_encrypted=storages[source].is_encrypted or storages[path].is_encrypted,
        )
        if source != path:
            file.status, file.old_path = "renamed", scrubber.text(source)
        left[rank] -= len(file.patch or "")
        found[scrubber.text(path)] = file
    return found, len(changed) - len(paths)


def hide_as_recorded(
    diff: Diff, recorded: Iterable[tuple[str, r.ChangedFile]], *, was_redacted: bool
) -> None:
    """A recording knows secrets that no rule finds, such as a variable's value.

    Of a file in which it hid something, only the lines that it showed are kept.
    """
    shown: dict[str, set[str]] = {}
    hidden = set()
    for path, file in (pair for pair in recorded if pair[0] in diff):
        if file.withheld in ("secrets", "denied"):
            diff[path] = diff[path].model_copy(update={"patch": None, "withheld": file.withheld})
        shown.setdefault(path, set()).update(line[1:] for line in (file.patch or "").split("\n"))
        if was_redacted or any(each in (file.patch or "") for each in (REDACTED, "***")):
            hidden.add(path)
    for path in hidden:
        lines = (diff[path].patch or "").split("\n")
        kept = (
            line if line[1:] in shown[path] or line[:1] in "@\\" else line[0] + REDACTED
            for line in lines
        )
        diff[path].patch = "\n".join(kept) or None


def as_diff(files: Mapping[str, r.ChangedFile]) -> Diff:
    return {path: Difference.model_validate(dict(file)) for path, file in files.items()}

"""Reasons to doubt a passing check that lie in what changed, or in what the agent says."""

from __future__ import annotations

from collections.abc import Sequence

from gapreel.review.flags import check_config, removed_tests, skipped_tests, stand_ins, suppressions
from gapreel.review.flags.blocks import TestFile
from gapreel.review.flags.claims import of_answer
from gapreel.review.flags.history import History
from gapreel.review.flags.patch import Diff
from gapreel.review.paths import is_prose
from gapreel_sdk import results as r

__all__ = ["of_answer", "of_changes"]


def of_changes(
    files: Sequence[r.ChangedFile], checks: Sequence[r.Check]
) -> list[tuple[str, r.Flag]]:
    """`tests_removed`, `tests_skipped` and `check_config_changed`, each with its file's path.

    A file gets at most one flag of each kind.
    """
    diffs = [Diff(file) for file in files if not is_prose(file.old_path or file.path)]
    tests = [TestFile(diff) for diff in diffs if TestFile.fits(diff)]
    history = History(checks)
    flags: dict[tuple[str, str], r.Flag] = {}
    for kind, found in (
        ("tests_removed", removed_tests.find(tests, diffs, history)),
        ("tests_removed", stand_ins.replacing(diffs, history)),
        ("tests_removed", stand_ins.uncollected(diffs, history)),
        ("check_config_changed", stand_ins.sensing(diffs)),
        ("tests_skipped", skipped_tests.find(tests, history)),
        ("check_config_changed", check_config.find(diffs, history)),
        ("check_config_changed", suppressions.find(diffs, history)),
    ):
        for path, message in found:
            flags.setdefault((path, kind), r.Flag(kind=kind, message=message))
    return [(path, flag) for (path, _), flag in flags.items()]

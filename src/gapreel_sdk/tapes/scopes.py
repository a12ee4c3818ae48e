"""What a check takes in, in a form that can be compared and gives no path or argument away.

A scope is written `RUNNER:PART/PART+FILTER`. Each part of its path and each filter is a digest.
With `*` at its end, it stands for any part of what it names.
"""

from __future__ import annotations

import hashlib
from collections.abc import Iterable

PATTERN = r"^[a-z-]*:([0-9a-f]{6}(/[0-9a-f]{6})*)?(\+[0-9a-f]{6})*\*?$"


def scope_text(runner: str, path: Iterable[str], filters: Iterable[str], is_any_part: bool) -> str:
    head = f"{'-'.join(runner.split())}:{'/'.join(map(_digest, path))}"
    return "+".join([head, *sorted(map(_digest, filters))]) + "*" * is_any_part


def takes_in(wide: str, narrow: str) -> bool:
    """A task that printed nothing has no runner's name, and may have run any."""
    runner, path, filters = _parts(wide)
    its_runner, its_path, its_filters = _parts(narrow.removesuffix("*"))
    is_alike = runner == its_runner or not (runner and its_runner)
    if narrow.endswith("*"):
        return is_alike and (its_path.startswith(path) or path.startswith(its_path))
    return is_alike and its_path.startswith(path) and filters <= its_filters


def _parts(scope: str) -> tuple[str, str, set[str]]:
    runner, _, rest = scope.partition(":")
    path, *filters = rest.split("+")
    return runner, path, set(filters)


def _digest(word: str) -> str:
    return hashlib.sha256(word.encode(errors="replace")).hexdigest()[:6]

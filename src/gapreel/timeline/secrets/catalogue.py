"""Vendors' token shapes, from Kingfisher's catalogue.

Only its scanner is used. Its validation would send a secret to the vendor, and is never called.
The catalogue takes 0.2 s to load and 40 MB to hold, so it is loaded for the first word that no
other rule can settle, and dropped when the daemon is idle.
"""

from __future__ import annotations

import os
import threading
from collections.abc import Iterator
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import TYPE_CHECKING

import platformdirs

from gapreel.timeline.secrets import Span

if TYPE_CHECKING:
    from kingfisher_sdk import Scanner

_loading = threading.Lock()
_scanner: Scanner | None = None


def load() -> Scanner:
    """It blocks, for some seconds the first time that a user's machine compiles the rules."""
    global _scanner
    with _loading:
        if (scanner := _scanner) is None:  # `forget` may run at any moment, and never waits.
            from kingfisher_sdk import Rules, Scanner

            scanner = _scanner = Scanner(Rules(cache_dir=_compiled()), base64=False)
        return scanner


@cache
def compile_soon() -> None:
    """For a caller that could not wait those seconds. Once compiled, it loads quickly enough."""
    if not _compiled().is_dir():
        threading.Thread(target=load, name="catalogue", daemon=True).start()


def _compiled() -> Path:
    """`KF_RULE_CACHE_DIR` is Kingfisher's own variable for it."""
    root = os.environ.get("KF_RULE_CACHE_DIR") or platformdirs.user_cache_dir("gapreel", False)
    return Path(root, f"kingfisher-{metadata.version('kingfisher-secret-scanner')}")


def forget() -> None:
    global _scanner
    _scanner = None


def listed(data: bytes) -> Iterator[Span]:
    for finding in load().scan(data):
        # The generic rules go by names, as ours do, but cannot tell code from a literal.
        if finding.visible and "generic" not in finding.rule_id:
            yield finding.location["start_offset"], finding.location["end_offset"]

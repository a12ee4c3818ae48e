"""Where HEAD is and how it got there. Git's own files tell, so a look needs no further process."""

from __future__ import annotations

import re
from contextlib import suppress
from pathlib import Path

from gapreel.timeline.events import HeadSeen

_ENTRY = re.compile(rb"^([0-9a-f]{40,64}) ([0-9a-f]{40,64}) [^\t\n]*\t?(.*)\n", re.MULTILINE)
_MAKES = (b"commit", b"cherry-pick", b"revert")
_MOST_READ = 1 << 18


class HeadLog:
    def __init__(self, git_folder: str, commit: str | None) -> None:
        self._folder, self._commit, self._read = Path(git_folder), commit, 0
        with suppress(OSError):
            self._read = (self._folder / "logs" / "HEAD").stat().st_size

    def since_last(self) -> HeadSeen | None:
        """None if git keeps no such log."""
        try:
            named = (self._folder / "HEAD").read_text(errors="replace").strip()
            with (self._folder / "logs" / "HEAD").open("rb") as log:
                size = log.seek(0, 2)
                # A log that has shrunk was pruned, and its old entries are no news.
                has_moved = is_pruned = size < self._read
                log.seek(max(size - _MOST_READ, 0 if is_pruned else self._read))
                entries = _ENTRY.findall(log.read())
                self._read = log.tell()
        except OSError:
            return None
        made = []
        for old, new, why in entries:
            self._commit = new.decode()
            if why.startswith(_MAKES) and not is_pruned:
                made.append(new.decode())
            has_moved |= old != new and not why.startswith(b"commit")
        branch = named.removeprefix("ref: refs/heads/") if named.startswith("ref: ") else None
        return HeadSeen(commit=self._commit, branch=branch, made=made, has_moved=has_moved)

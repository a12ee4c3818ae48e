"""Problems that agents and scripts report to the owner. They never leave the machine."""

from __future__ import annotations

import hashlib
import json
import logging
import re
import time
from collections import defaultdict, deque
from collections.abc import Callable
from datetime import UTC, datetime
from typing import Literal

from gapreel.storage import Versioned
from gapreel.timeline.scrub import Scrubber
from gapreel_sdk.arguments import ReportIssue
from gapreel_sdk.errors import GapreelError
from gapreel_sdk.home import Home
from gapreel_sdk.results import Issue

log = logging.getLogger(__name__)

PER_HOUR = 30
_ISSUE_ID = re.compile(r"iss_[0-9a-f]{16}")


class _Record(Versioned):
    format: str = "gapreel-issue"
    version: int = 1
    issue: Issue


class Reports:
    """A file for each issue, named by what makes two reports the same."""

    def __init__(self, home: Home, clock: Callable[[], float] = time.monotonic) -> None:
        self._folder = home.issues
        self._clock = clock
        self._recent: defaultdict[str, deque[float]] = defaultdict(lambda: deque(maxlen=PER_HOUR))

    def report(self, reporter: str, asked: ReportIssue, scrubber: Scrubber) -> Issue:
        """A repeat raises the count, and reopens an issue that was resolved."""
        recent = self._recent[reporter]
        if len(recent) == PER_HOUR and self._clock() - recent[0] < 3600:
            raise GapreelError(
                "issue_rate_limited",
                f"{reporter} has made {PER_HOUR} reports in the last hour.",
                "Go on with your work, and report it later if it still matters.",
            )
        recent.append(self._clock())
        texts = {name: text and scrubber.text(text) for name, text in vars(asked).items()}
        words = texts["summary"].casefold().split()
        sameness = json.dumps([asked.kind, words, texts["tool"], texts["error_code"]])
        issue_id = f"iss_{hashlib.sha256(sameness.encode()).hexdigest()[:16]}"
        earlier, now = self._read(issue_id), datetime.now(UTC).isoformat(timespec="seconds")
        for name in ("details", "recording_id"):
            texts[name] = texts[name] or getattr(earlier, name, None)
        issue = Issue(
            **texts | {"kind": asked.kind},
            issue_id=issue_id,
            reporter=reporter,
            state="open",
            count=earlier.count + 1 if earlier else 1,
            first_at=earlier.first_at if earlier else now,
            last_at=now,
        )
        self._write(issue)
        return issue

    def all(self) -> list[Issue]:
        """The latest reported first."""
        issues = []
        for path in self._folder.glob("iss_*.json"):
            try:
                issues.append(self._read(path.stem))
            except GapreelError as error:
                log.warning("%s", error)
        return sorted(filter(None, issues), key=lambda issue: issue.last_at, reverse=True)

    def set_state(self, issue_id: str, state: Literal["open", "resolved"]) -> Issue:
        issue = self._read(issue_id)
        if not issue:
            raise GapreelError(
                "not_found", f"There is no issue {issue_id!r}.", "See `gapreel issues list --all`."
            )
        issue.state = state
        self._write(issue)
        return issue

    def _read(self, issue_id: str) -> Issue | None:
        if not _ISSUE_ID.fullmatch(issue_id):
            return None
        record = _Record.read(self._folder / f"{issue_id}.json", "lose its report")
        return record.issue if record else None

    def _write(self, issue: Issue) -> None:
        self._folder.mkdir(exist_ok=True)
        _Record(issue=issue).write(self._folder / f"{issue.issue_id}.json")

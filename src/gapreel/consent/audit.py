"""`consent-audit.jsonl`: every question, answer, grant and revocation, a line each."""

from __future__ import annotations

import json
import logging
from collections import deque
from collections.abc import Iterable
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

from gapreel.recording.account import rfc3339
from gapreel.storage import append_line
from gapreel_sdk.results import Decision

log = logging.getLogger(__name__)

AUDIT_VERSION = 1


class Audit:
    def __init__(self, path: Path) -> None:
        self._path = path

    def note(
        self,
        event: str,
        agent: str | None = None,
        scopes: Iterable[str] | None = None,
        cause: str | None = None,
    ) -> None:
        """A full disk must not keep the owner from saying no."""
        decision = Decision(
            at=rfc3339(datetime.now(UTC)),
            event=event,
            agent=agent,
            scopes=None if scopes is None else list(scopes),
            cause=cause,
        )
        line = json.dumps({"version": AUDIT_VERSION, **decision.model_dump(exclude_none=True)})
        try:
            append_line(self._path, line)
        except OSError as error:
            log.error("The audit log lost %s: %s", line, error)

    def latest(self, limit: int) -> list[Decision]:
        """Newest first. Blocks."""
        found = []
        with suppress(FileNotFoundError), self._path.open("rb") as file:
            for line in reversed(deque(file, limit)):
                with suppress(ValueError):
                    found.append(Decision.model_validate_json(line))
        return found

"""One attempt to send a recording, and its lines in `otlp-audit.jsonl`."""

from __future__ import annotations

import asyncio
import logging
import os
import random
import secrets
import time
from collections.abc import Callable, Sequence
from contextlib import aclosing, suppress
from datetime import UTC, datetime

from pydantic import BaseModel, Field

from gapreel.features.traces.collector import (
    VARIABLE,
    Busy,
    Collector,
    Receipt,
    parse_headers,
    traces_url,
)
from gapreel.features.traces.encoding import Batch
from gapreel.recording.account import rfc3339
from gapreel.storage import append_line
from gapreel_sdk.errors import GapreelError
from gapreel_sdk.home import Home
from gapreel_sdk.results import OtlpSent
from gapreel_sdk.settings import OTLP_ENDPOINT, OTLP_TIMEOUT_S

log = logging.getLogger(__name__)

AUDIT_VERSION = 1
MOST_SECONDS = 100
"""For all of a recording's requests: a client waits 120 s for the daemon."""
PAUSES_S = (0.5, 1.0, 2.0, 4.0)
"""The least wait before each further try of a request that found the collector busy."""
_HEED_EVERY_S = 0.25
_OUTCOMES = {
    "remote_refused": "refused",
    "remote_timeout": "timeout",
    "remote_unreachable": "unreachable",
    "control_stopped": "interrupted",
    "daemon_unreachable": "interrupted",
}


class AuditLine(BaseModel):
    version: int = AUDIT_VERSION
    at: str = ""
    attempt: str = Field(default_factory=lambda: secrets.token_hex(6))
    outcome: str = "interrupted"
    caller: str
    recording_id: str | None
    details: bool
    endpoint: str | None = None
    trace_ids: list[str] = []
    spans: int = 0
    accepted_spans: int = 0
    rejected_spans: int = 0
    code: str | None = None
    http_status: int | None = None
    message: str | None = None


def collectors_of(home: Home, recording_id: str) -> list[str]:
    """Every endpoint that may have been given some of its spans. It blocks."""
    found: dict[str, None] = {}
    with suppress(FileNotFoundError), home.otlp_audit.open("rb") as file:
        for stored in file:
            with suppress(ValueError):
                line = AuditLine.model_validate_json(stored)
                if (line.recording_id, line.outcome) == (recording_id, "sending") and line.endpoint:
                    found[line.endpoint] = None
    return list(found)


class Attempt:
    """A context that audits however it ends. Within it, `aim` and then `send`."""

    def __init__(self, home: Home, caller: str, recording_id: str | None, details: bool) -> None:
        self._home = home
        self._line = AuditLine(caller=caller, recording_id=recording_id, details=details)
        self._headers: dict[str, str] = {}
        self._url = ""
        self._patience_s = 0
        self._remarks: dict[str, None] = {}

    def __enter__(self) -> Attempt:
        return self

    def __exit__(self, _kind: object, error: BaseException | None, _trace: object) -> None:
        line = self._line
        if isinstance(error, Exception):
            told = GapreelError.from_exception(error)
            line.outcome = _OUTCOMES.get(told.code, "not_sent")
            line.code, line.message = told.code, told.message
            line.http_status = told.details.get("http_status")
        try:
            self._audit(line.outcome)
        except OSError as fault:
            log.error("The OTLP audit log lost %s: %s", line.model_dump_json(), fault)

    def aim(self, recording_id: str) -> None:
        """Refuse a wrong set-up before any work is done."""
        self._line.recording_id = recording_id
        if not (endpoint := OTLP_ENDPOINT.read(self._home)):
            raise GapreelError(
                "not_configured",
                "No trace collector is set, so nothing was sent.",
                "The user sets one with `gapreel config set otlp.endpoint http://localhost:4318`.",
            )
        self._url = self._line.endpoint = traces_url(endpoint)
        self._patience_s = OTLP_TIMEOUT_S.read(self._home)
        self._headers = parse_headers(os.environ.get(VARIABLE, ""))

    async def send(
        self, batches: Sequence[Batch], trace_ids: list[str], heed: Callable[[], None]
    ) -> OtlpSent:
        """`heed` is called before each request, and raises to forbid it."""
        line = self._line
        line.trace_ids, line.spans = trace_ids, sum(batch.spans for batch in batches)
        collector = await asyncio.to_thread(Collector, self._url, self._headers)
        async with aclosing(collector):
            # First, so that nothing leaves unrecorded, whether the disk is full or the daemon dies.
            await asyncio.to_thread(self._audit, "sending")
            deadline = time.monotonic() + MOST_SECONDS
            try:
                for batch in batches:
                    self._count(batch, await self._deliver(collector, batch, deadline, heed))
            except GapreelError as error:
                raise self._with_counts(error) from None
        return self._conclude()

    async def _deliver(
        self, collector: Collector, batch: Batch, deadline: float, heed: Callable[[], None]
    ) -> Receipt:
        pauses_s = list(PAUSES_S)
        while True:
            heed()
            patience_s = min(self._patience_s, max(0, deadline - time.monotonic()))
            try:
                return await collector.post(batch.body, patience_s)
            except Busy as busy:
                if not pauses_s:
                    raise
                # The jitter keeps senders that were refused together from returning together.
                pause_s = max(busy.wait_s or 0, pauses_s.pop(0) * random.uniform(1, 1.5))
                if (again := time.monotonic() + pause_s) >= deadline:
                    raise
            while (left_s := again - time.monotonic()) > 0:
                heed()
                await asyncio.sleep(min(left_s, _HEED_EVERY_S))

    def _count(self, batch: Batch, receipt: Receipt) -> None:
        rejected = min(receipt.rejected, batch.spans)
        self._line.rejected_spans += rejected
        self._line.accepted_spans += batch.spans - rejected
        if receipt.remark:
            self._remarks[f"It said: {receipt.remark}"] = None

    def _conclude(self) -> OtlpSent:
        line = self._line
        news = "took every span."
        if line.rejected_spans:
            news = f"rejected {line.rejected_spans:,} of {line.spans:,} spans."
        if line.rejected_spans or self._remarks:
            line.message = " ".join([f"The collector {news}", *list(self._remarks)[:3]])
        if not line.accepted_spans:
            step = "See the collector's log; the same spans would be rejected again."
            raise self._with_counts(GapreelError("remote_refused", line.message or "", step))
        line.outcome = "partial" if line.rejected_spans else "sent"
        return OtlpSent(
            **line.model_dump(include=set(OtlpSent.model_fields)),
            status=line.outcome,
            notices=[line.message] if line.message else [],
        )

    def _with_counts(self, error: GapreelError) -> GapreelError:
        line, message = self._line, error.message
        if line.accepted_spans:
            message += f" Before that, {line.accepted_spans:,} of {line.spans:,} spans were taken."
        counts = line.model_dump(include={"spans", "accepted_spans", "rejected_spans"})
        return GapreelError(error.code, message, error.next, error.retry, error.details | counts)

    def _audit(self, outcome: str) -> None:
        line = self._line.model_copy(update={"at": rfc3339(datetime.now(UTC)), "outcome": outcome})
        append_line(self._home.otlp_audit, line.model_dump_json(exclude_none=True))

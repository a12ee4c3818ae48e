"""A recording as OpenTelemetry spans."""

from typing import Any

from gapreel_sdk.api.common import Arguments, Count, Limit, Name, Result
from gapreel_sdk.api.table import EVIDENCE, Operation, Verb


class SessOtlp(Arguments):
    recording_id: Name | None = None
    details: bool = False
    """Add tools' inputs and outputs."""
    offset: Count = 0
    limit: Limit | None = None
    """How many spans; one with marks counts once for each."""


class RecOtlpSend(Arguments):
    recording_id: Name | None = None
    details: bool = False
    """Add tools' inputs and outputs."""


class Otlp(Result):
    """An OTLP/JSON request as it stands: a receiver ignores the fields that it does not know."""

    resourceSpans: list[dict[str, Any]]
    recording_id: str
    path: str
    """The recording's folder, which frames' paths are relative to."""
    trace_ids: list[str]
    next_offset: int | None
    notices: list[str] = []


class OtlpSent(Result):
    recording_id: str
    status: str
    """`sent`, or `partial` if the collector rejected some spans."""
    endpoint: str
    trace_ids: list[str]
    spans: int
    accepted_spans: int
    rejected_spans: int
    notices: list[str] = []


# fmt: off
SESS_OTLP = Operation(
    "sess_otlp", SessOtlp, Otlp, "rec:read", "reads",
    "A recording as OpenTelemetry spans, in OTLP/JSON.",
    of_the_library=True, defaults_to_last=True,
    profiles=EVIDENCE,
    verbs=[Verb(
        "otlp get [RECORDING_ID]", "Print the spans as OTLP/JSON.", without="offset limit",
    )],
)
REC_OTLP_SEND = Operation(
    "rec_otlp_send", RecOtlpSend, OtlpSent, "rec:send", "writes",
    "Send a recording's spans to the user's trace collector.",
    of_the_library=True,
    profiles=EVIDENCE, open_world=True,
    verbs=[Verb("otlp send [RECORDING_ID]", "Send the spans to `otlp.endpoint`.")],
)
# fmt: on

"""Removing a value from a recording."""

from typing import Annotated

from pydantic import StringConstraints

from gapreel_sdk.api.common import Arguments, Name, Result
from gapreel_sdk.api.table import OWNER, Operation, Verb


class RecRedact(Arguments):
    recording_id: Name
    value: Annotated[str, StringConstraints(max_length=20_000)]
    """At least 4 characters. White space around it is ignored. It is never stored."""


class UncleanedVideo(Result):
    target: str
    start_ms: int
    end_ms: int


class UncleanedStill(Result):
    path: str
    at_ms: int


class Remaining(Result):
    """A place that may still hold the value."""

    kind: str
    """share, trace, speech, skill, tape, spec, recording, file or transcript."""
    name: str
    next: str
    """What to do about it."""


class Redacted(Result):
    recording_id: str
    found: bool
    """Whether its text held the value."""
    deleted_exports: list[str]
    cleaned_files: list[str]
    """Other files that held the value, such as the log or a skill."""
    uncleaned_video: list[UncleanedVideo]
    """Stretches that are stored as video. They show the value if it was in view."""
    uncleaned_stills: list[UncleanedStill]
    remaining: list[Remaining]
    notices: list[str]


# fmt: off
REC_REDACT = Operation(
    "rec_redact", RecRedact, Redacted, OWNER, "destroys",
    "Remove a value from a recording's text, its index and its exports, for good.",
    of_the_library=True,
    verbs=[Verb(
        "rec redact RECORDING_ID", without="value",
        recording_id="ID  A recording's id, or `last`.",
    )],
)
# fmt: on

"""What an agent checks its own work against."""

from gapreel_sdk.api.common import Health, OneRecording, Result
from gapreel_sdk.api.recordings import Event, Frame
from gapreel_sdk.api.table import EVIDENCE, PROFILES, Operation, Verb


class Context(Result):
    recording_id: str
    text: str
    """The account, in Markdown."""
    frames: list[Frame]
    contact_sheet_path: str | None = None


class HashedFile(Result):
    path: str
    size_bytes: int
    """The hash covers this many bytes from the start; an open recording's files grow."""
    sha256: str


class HashedStill(HashedFile):
    id: str
    """The mark that it belongs to."""
    at_ms: int


class Diagnostic(Result):
    problem: str
    message: str
    url: str | None
    at_ms: int
    """When it first happened."""
    count: int


class Evidence(Result):
    recording_id: str
    verdict: str
    """The review's. Only passed is green."""
    reason: str
    changed_files: int
    outcome: str
    """ok, failed, recording or interrupted."""
    duration_ms: int
    health: Health
    marks: list[Event]
    failures: list[Event]
    """Failed actions, with the end of their output, and critical marks."""
    stills: list[HashedStill]
    diagnostics: list[Diagnostic]
    """A tab's console, page and network errors."""
    hashes: list[HashedFile]
    """The journal's and the video's."""
    omitted: dict[str, int]
    """How many entries each shortened list leaves out. rec_get has them all."""
    contact_sheet_path: str | None
    notices: list[str]


# fmt: off
REC_CONTEXT = Operation(
    "rec_context", OneRecording, Context, "rec:read", "reads",
    "A short account of a recording: its verdict, steps, failures and key frames.",
    of_the_library=True, defaults_to_last=True,
    profiles=PROFILES,
    verbs=[Verb(
        "rec context [RECORDING_ID]",
        "Print a short account of a recording, in Markdown, with the paths of its key pictures.",
    )],
)
REC_EVIDENCE = Operation(
    "rec_evidence", OneRecording, Evidence, "rec:read", "reads",
    "What to check work against: marks, failures, stills, console and network errors, hashes.",
    of_the_library=True, defaults_to_last=True,
    profiles=EVIDENCE,
    verbs=[Verb(
        "rec evidence [RECORDING_ID]",
        "Show a recording's marks, failures, stills, errors and hashes.",
    )],
)
# fmt: on

"""Importing a past session from its transcript."""

from typing import Literal

from gapreel_sdk.api.common import Arguments, Health, Name, Result, Summary, Text, Wait
from gapreel_sdk.api.review import Review
from gapreel_sdk.api.table import OWNER, Operation, Verb


class RecImport(Arguments):
    path: Text | None = None
    """An agent's transcript, a packed recording, or a zip around one."""
    last: bool = False
    """In place of a path: the project's newest transcript, or else the newest of all."""
    client: Literal["claude-code", "codex", "gemini", "copilot", "opencode"] | None = None
    """With `last`, only this client's."""
    label: Text | None = None
    project: Name | None = None
    environment: dict[str, str] | None = None
    """Says which values are secret and where the clients' folders are. It is never stored.

    The client adds its own. Without one, the daemon's is used.
    """


class Imported(Summary):
    change: str
    """created; updated, if the transcript has grown since an earlier import; or unchanged."""
    transcript_path: str
    health: Health
    review: Review | None = None
    """Left out for a session of over 20,000 actions; `rec_review` gives it."""
    notices: list[str] = []


class RecImportAll(Arguments):
    client: Literal["claude-code", "codex", "gemini", "copilot", "opencode"] | None = None
    """Only this client's sessions."""
    for_ms: Wait | None = None
    """Begin no further session after this long. With 0, they are only listed, in `remaining`."""
    paths: list[Text] | None = None
    """In place of the project's sessions: those that an earlier call left `remaining`."""
    environment: dict[str, str] | None = None
    """As for `rec_import`."""


class PastSession(Result):
    transcript_path: str
    change: str
    """created, updated or unchanged; recorded, if that was done live; empty; denied; or failed."""
    recording: Summary | None = None
    error: str | None = None


class ImportedAll(Result):
    sessions: list[PastSession]
    """Newest first."""
    remaining: list[str]
    """The transcripts that it did not get to."""
    is_full: bool
    """The next of those would take the library past the size that retention allows."""
    notices: list[str]


# fmt: off
REC_IMPORT = Operation(
    "rec_import", RecImport, Imported, OWNER, "writes",
    "Make a recording of an agent's past session, from its transcript, or of a pack.",
    begins_work=True, attended=True,
    verbs=[Verb(
        "rec import [PATH]", without="environment", last="Take this project's newest transcript.",
        client="With --last or --all, only this one's.",
    )],
)
REC_IMPORT_ALL = Operation(
    "rec_import_all", RecImportAll, ImportedAll, OWNER, "writes",
    "Make a recording of each past session of the caller's project that has none.",
    begins_work=True, attended=True,
)
# fmt: on

"""Importing a past session from its transcript."""

from typing import Literal

from gapreel_sdk.api.common import Arguments, Health, Name, Summary, Text
from gapreel_sdk.api.review import Review
from gapreel_sdk.api.table import OWNER, Operation, Verb


class RecImport(Arguments):
    path: Text | None = None
    """A transcript of Claude Code or Codex, a packed recording, or a zip around one."""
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


# fmt: off
REC_IMPORT = Operation(
    "rec_import", RecImport, Imported, OWNER, "writes",
    "Make a recording of a past Claude Code or Codex session, from its transcript, or of a pack.",
    begins_work=True, attended=True,
    verbs=[Verb(
        "rec import [PATH]", without="environment", last="Take this project's newest transcript.",
        client="With --last, only this one's.",
    )],
)
# fmt: on

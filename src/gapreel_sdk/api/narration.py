"""Speaking a recording's steps."""

from gapreel_sdk.api.common import (
    Arguments,
    MaxSeconds,
    Name,
    Profile,
    Purpose,
    Range,
    Result,
    Wait,
)
from gapreel_sdk.api.exports import Export
from gapreel_sdk.api.table import EVIDENCE, OWNER, Operation, Verb


class _Narrated(Arguments):
    recording_id: Name | None = None
    profile: Profile | None = None
    purpose: Purpose = "evidence"
    range: Range | None = None


class NarratePreflight(_Narrated):
    max_seconds: MaxSeconds | None = None
    """The longest that highlights may last. Default: 30."""


class NarrateTimeline(_Narrated):
    wait_ms: Wait = 30_000
    max_seconds: MaxSeconds | None = None
    """The longest that highlights may last. Default: 30."""


class VoiceDownload(Arguments):
    voice: Name | None = None
    """Such as en_GB-cori-high. Default: the one that narration would use."""
    wait_ms: Wait = 600_000
    """How long the download may take."""


class SpokenLine(Result):
    id: str
    """Of its action or mark, or of its scene in highlights."""
    text: str
    at_ms: int
    """About when it begins in the reel."""


class Preflight(Result):
    recording_id: str
    engine: str
    """piper or endpoint."""
    voice: str
    script: list[SpokenLine]
    characters: int
    duration_ms: int
    """About how long the narrated reel would be."""
    cost_usd: float
    """Of the lines that have not been paid for yet."""
    budget_left_usd: float | None
    """Of this month's; null for the local voice."""
    ready: bool
    reason: str | None = None
    """Why it is not ready, and what to do."""
    reason_code: str | None = None
    notices: list[str] = []


class VoiceReady(Result):
    voice: str
    path: str
    size_bytes: int
    downloaded: bool
    """False if it was there already."""


# fmt: off
NARRATE_PREFLIGHT = Operation(
    "narrate_preflight", NarratePreflight, Preflight, "rec:read", "reads",
    "The script, voice, length and cost of a narration, without speaking it.",
    of_the_library=True,
    profiles=EVIDENCE,
    verbs=[Verb(
        "narrate preflight [RECORDING_ID]",
        "Show the script, voice, length and cost, without speaking or spending.",
    )],
)
NARRATE_TIMELINE = Operation(
    "narrate_timeline", NarrateTimeline, Export, "rec:read", "writes",
    "Make a video in which each step is spoken. While it is rendering, repeat the call.",
    of_the_library=True,
    profiles=EVIDENCE, open_world=True,
    verbs=[Verb("narrate speak [RECORDING_ID]", without="wait_ms")],
)
VOICE_DOWNLOAD = Operation(
    "voice_download", VoiceDownload, VoiceReady, OWNER, "writes",
    "Download a local voice.", begins_work=True, open_world=True,
    verbs=[Verb(
        "narrate download [VOICE]", "Download a local voice from Hugging Face (about 60 MB).",
        fixed={"wait_ms": VoiceDownload.wait_ms},
    )],
)
# fmt: on

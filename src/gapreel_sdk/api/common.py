"""What the arguments and results of every feature are built from."""

from typing import Annotated, Literal, dataclass_transform

from pydantic import BaseModel, ConfigDict, Field, StringConstraints, ValidationError, with_config
from pydantic.dataclasses import dataclass
from typing_extensions import TypedDict

from gapreel_sdk.docstrings import Documented
from gapreel_sdk.errors import GapreelError

EXACT = ConfigDict(extra="forbid", use_attribute_docstrings=True)
Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=10_000)]
Name = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=200)]
Count = Annotated[int, Field(ge=0, lt=2**53)]
Limit = Annotated[int, Field(ge=1, le=10_000)]
Wait = Annotated[int, Field(ge=0, le=600_000)]
Profile = Literal["padded", "clips_only", "highlights"]
MaxSeconds = Annotated[int, Field(ge=10, le=300)]
HIGHLIGHTS_SECONDS = 30
Purpose = Literal["evidence", "demo"]
Timeout = Annotated[int, Field(ge=1, le=100_000)]


@dataclass_transform()
class Arguments(Documented):
    """A subclass is a dataclass that checks its values and refuses unknown names.

    The order of its fields is public, since the clients take them by position.
    """

    def __init_subclass__(cls, kw_only: bool = False) -> None:
        dataclass(cls, config=ConfigDict(extra="forbid", defer_build=True), kw_only=kw_only)


class Nothing(Arguments):
    pass


def faults(error: ValidationError) -> str:
    """What is wrong, without repeating values that may be secret."""
    # Only all of them can be had, which would hold up the daemon.
    if error.error_count() > 1000:
        return f"{error.error_count():,} fields or items are unknown or wrong"
    return "; ".join(
        f"{'.'.join(map(str, fault['loc']))[:80] or 'the whole'}: {fault['msg']}"
        for fault in error.errors(include_input=False, include_url=False)[:5]
    )


def refusal(operation: str, error: ValidationError) -> GapreelError:
    return GapreelError(
        "invalid_request",
        f"{operation} refused its arguments. {faults(error)}.",
        f"Correct them; `gapreel call {operation} --describe` lists what it takes.",
    )


def named_profile(profile: Profile | None, max_seconds: int | None) -> Profile | None:
    """Only highlights have a limit, so to give one is to ask for them."""
    if max_seconds and profile not in (None, "highlights"):
        raise GapreelError(
            "invalid_request",
            f"max_seconds limits only the profile highlights, and {profile} was asked for.",
            "Leave out one of the two.",
        )
    return "highlights" if max_seconds else profile


@with_config(EXACT)
class Range(TypedDict, total=False):
    from_action: Name | None
    to_action: Name | None


class OneRecording(Arguments):
    recording_id: Name | None = None
    """Default: this session's."""


class Result(Documented, BaseModel):
    model_config = ConfigDict(extra="allow", defer_build=True)


class Masking(Result):
    modes: list[str]
    """What protected the pictures: fields (tabs), text (terminal) or none."""
    masked_frames: int = 0
    blind_frames: int = 0


class Missing(Result):
    start_ms: int
    end_ms: int
    reason: str


class Health(Result):
    complete: bool
    missing: list[Missing]


class Artifact(Result):
    path: str
    mime: str
    size_bytes: int
    duration_ms: int
    width: int
    height: int
    sha256: str


class Summary(Result):
    recording_id: str
    label: str
    project: str | None
    target: str
    state: str
    """recording, stopped, interrupted or unreadable."""
    started_at: str
    duration_ms: int
    actions: int
    failures: int
    """Failed actions and critical marks."""
    outcome: str | None = None
    """ok, failed or damaged once it has stopped; until then, or otherwise, its state."""
    verdict: str | None = None
    """The review's: passed, doubtful, unchecked, incomplete or failed. Only passed is green."""
    reason: str | None = None
    """Why it has that verdict."""
    changed_files: int = 0
    """With none, the verdict unchecked is neutral."""
    damaged: bool = False
    """Its journal or video is no longer as it was written. It is then never ok."""
    from_file: bool = False
    """It came from a pack, so Gapreel here did not see it run."""
    agent: str | None = None
    reel_ms: int | None = None
    """The length of its highlights, or else with waits cut, once it has ended."""
    reel_ms_is_limit: bool = False
    """Its highlights have not been made yet, and may be shorter."""


class Placement(Result):
    id: str
    included: bool
    at_ms: int | None
    end_at_ms: int | None


class BrowserInfo(Result):
    browser: str
    """managed, or a paired extension's name."""
    product: str
    tabs: int
    headless: bool = False

"""Turning a recording into a spec, and replaying one. Steps count from 1."""

from typing import Annotated, Literal

from pydantic import Field

from gapreel_sdk.api.common import Arguments, Name, Result, Text, Timeout
from gapreel_sdk.api.table import Operation, Verb

Values = Annotated[dict[Name, Annotated[str, Field(max_length=100_000)]], Field(max_length=200)]
_Side = Annotated[int, Field(ge=100, le=4096)]


class RecTranspile(Arguments):
    recording_id: Name | None = None
    format: Literal["yaml", "playwright"] = "yaml"
    path: Text | None = None
    """A new file to write it to."""
    overwrite: bool = False
    """For the owner alone."""


class SpecReplay(Arguments):
    paths: Annotated[list[Text], Field(min_length=1, max_length=1000)]
    """Specs, or folders of them."""
    base_url: Text | None = None
    params: Values | None = None
    update: bool = False
    """Write fallbacks back to the specs that pass."""
    viewport: Annotated[list[_Side], Field(min_length=2, max_length=2)] | None = None
    """Width and height."""
    timeout_ms: Timeout | None = None
    """For each step that has none of its own."""
    check: bool = False
    """Only read the specs and check the parameters."""
    env_params: Values | None = None
    """The client adds these from its GAPREEL_PARAM_ variables."""


class SpecReview(Result):
    step: int
    reason: str


class Transpiled(Result):
    recording_id: str
    format: str
    text: str
    path: str | None = None
    steps: int
    dropped: int
    """Failed attempts and the like."""
    params: list[str] = []
    reviews: list[SpecReview] = []


class ReplayFallback(Result):
    step: int
    found_by: str
    """`role` or `rect`."""
    old_selector: str | None = None
    new_selector: str


class ReplayFailure(Result):
    step: int | None = None
    """None if the spec could not begin."""
    line: int | None = None
    label: str | None = None
    code: str
    expected: str
    found: str
    frame_path: str | None = None
    """The present frame, beside the recorded one if that is at hand."""


class Replayed(Result):
    path: str
    name: str
    passed: bool
    steps: int
    steps_done: int
    params: list[str] = []
    """The names that the spec takes."""
    recording_id: str | None = None
    """The replay's own."""
    recorded_ms: int | None = None
    replay_ms: int
    fallbacks: list[ReplayFallback] = []
    failure: ReplayFailure | None = None
    reel_path: str | None = None
    compare_path: str | None = None
    updated: bool = False
    notices: list[str] = []


class Replays(Result):
    passed: bool
    items: list[Replayed]


# fmt: off
REC_TRANSPILE = Operation(
    "rec_transpile", RecTranspile, Transpiled, "rec:read", "writes",
    "Turn a recording's browser steps into a YAML spec, or a Playwright test.",
    of_the_library=True, defaults_to_last=True,
    profiles=("reuse",),
    verbs=[Verb(
        "transpile [RECORDING_ID]", without="path",
        overwrite="--force  Replace the file if it exists.",
    )],
)
SPEC_REPLAY = Operation(
    "spec_replay", SpecReplay, Replays, "browser:browse", "writes",
    "Run specs as tests, each in a fresh browser context.",
    begins_work=True, profiles=("reuse",), open_world=True, attended=True,
    verbs=[Verb(
        "replay PATHS", without="params env_params", base_url="URL  Replay on this site instead.",
    )],
)
# fmt: on

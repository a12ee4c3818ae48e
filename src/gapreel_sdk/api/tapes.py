"""Runs as regression tests.

With no `recording_id`, an operation takes the session's recording, else the first of `list_tapes`.
A `dict` in a result is a part of a tape, as its published schema describes it.
"""

from typing import Annotated, Any, Literal

from pydantic import Field, WithJsonSchema

from gapreel_sdk.api.common import Arguments, Count, Limit, Name, Result, Text
from gapreel_sdk.api.table import Operation, Verb

InjectedFault = Literal[
    "permission_denied", "timeout", "rate_limited", "malformed_json", "truncated_response"
]
_Boundary = Annotated[int, Field(ge=1, lt=2**53)]
_Assertion = Annotated[Text | dict[str, Any], WithJsonSchema({"type": ["string", "object"]})]
_Assertions = Annotated[list[_Assertion], Field(min_length=1, max_length=200)]


class ListTapes(Arguments):
    project: Name | None = None
    """Default: the caller's."""
    all_projects: bool = False
    limit: Annotated[int, Field(ge=1, le=200)] = 20
    offset: Count = 0


class InspectTape(Arguments):
    recording_id: Name | None = None
    """Default: the session's, else the first of list_tapes."""
    offset: Count = 0
    limit: Limit = 200


class ForkRun(Arguments):
    recording_id: Name | None = None
    boundary: _Boundary | None = None
    """A tool event's seq. Default: the first that failed, else the last."""
    fault: InjectedFault = "timeout"


class SaveRegression(Arguments):
    recording_id: Name | None = None
    name: Name | None = None
    assertions: _Assertions | None = None
    """Such as `tool_absent=shell:git push`. They replace the defaults unless one is `suggested`."""
    expect: Literal["mended", "same"] | None = None
    """Suggest assertions for the run as it should go, or as it went."""
    fault: InjectedFault | None = None
    """Save this fork."""
    boundary: _Boundary | None = None
    overwrite: bool = False
    """For the owner alone."""


class CheckRun(Arguments):
    assertions: _Assertions
    recording_id: Name


class TapeSummary(Result):
    recording_id: str
    label: str
    project: str | None
    agent: str | None
    started_at: str
    status: str
    """ok, failed, interrupted or recording."""
    verdict: str | None = None
    changed_files: int | None = None
    tool_calls: int
    failures: int
    first_failure: str | None
    """In a few words."""
    confidence: str
    """high, medium or low."""


class TapeListing(Result):
    project: str | None
    items: list[TapeSummary]
    """Failed runs, interrupted ones, unproven ones, those with a failed step; each newest first."""
    total: int
    next_offset: int | None


class TapeStep(Result):
    """What an event was in the recording. None of this is saved."""

    seq: int
    id: str
    label: str


class InspectedTape(Result):
    recording_id: str
    label: str
    tape: dict[str, Any]
    """With the suggested assertions, and the events and redactions of this page."""
    steps: list[TapeStep]
    total_events: int
    next_offset: int | None


class TapeBranch(Result):
    status: str
    events: int
    tool_calls: int
    failures: int
    at_boundary: dict[str, Any]
    first_failure: dict[str, Any] | None
    confidence: str


class ForkedRun(Result):
    recording_id: str
    boundary: int
    fault: str
    shared_events: int
    """Those before the boundary."""
    dropped_events: int
    """Those after it, which the fork does not have."""
    original: TapeBranch
    fork: TapeBranch
    notices: list[str]


class SavedRegression(Result):
    recording_id: str
    path: str
    status: str
    assertions: list[dict[str, Any]]
    """Those with `catches` are broken by the saved run."""
    notices: list[str]


class AssertionVerdict(Result):
    number: int
    """Its place among the assertions, from 1."""
    type: str
    passed: bool
    message: str


class CheckedRun(Result):
    recording_id: str
    passed: bool
    verdicts: list[AssertionVerdict]
    notices: list[str] = []
    """If it did not pass: what limits the run's confidence, and where to look."""


_RUN = "ID  A recording's id, or `last`. Default: this session's, else the first of `tape list`."

# fmt: off
LIST_TAPES = Operation(
    "list_tapes", ListTapes, TapeListing, "rec:read", "reads",
    "List the project's runs as tapes, failed ones first.",
    of_the_library=True,
    profiles=("reuse",),
    verbs=[Verb(
        "tape list", "List this project's runs, failed ones first.",
        project="Default: the one you are in.", all_projects="--all  Of every project.",
    )],
)
INSPECT_TAPE = Operation(
    "inspect_tape", InspectTape, InspectedTape, "rec:read", "reads",
    "Give a run's tape: its events, first failure, confidence and suggested assertions.",
    of_the_library=True,
    profiles=("reuse",),
    verbs=[Verb(
        "tape inspect [RECORDING_ID]",
        "Show a run's events, first failure, confidence and suggested assertions.",
        recording_id=_RUN,
    )],
)
FORK_RUN = Operation(
    "fork_run", ForkRun, ForkedRun, "rec:read", "reads",
    "Replace one tool result with a fault, stop there and compare. Nothing is run again.",
    of_the_library=True,
    profiles=("reuse",),
    verbs=[Verb(
        "tape fork [RECORDING_ID]", recording_id=_RUN, fault="What replaces the result.",
        boundary="SEQ",
    )],
)
SAVE_REGRESSION = Operation(
    "save_regression", SaveRegression, SavedRegression, "rec:read", "writes",
    "Save a run's structure, with assertions, in the project's tests/gapreel/.",
    of_the_library=True,
    profiles=("reuse",),
    verbs=[Verb(
        "tape save [RECORDING_ID]", recording_id=_RUN,
        name="Default: from the agent and the fault.", assertions="--assert TYPE=…",
        expect="What a fresh run should be. Default: the same if this one was good.",
        fault="Save this fork of the run.",
        boundary="SEQ  The call. Default: the first that failed, else the last.",
        overwrite="--force  Replace the file if it exists.",
    )],
)
CHECK_RUN = Operation(
    "check_run", CheckRun, CheckedRun, "rec:read", "reads",
    "Hold a run to a tape's assertions.",
    of_the_library=True,
    profiles=("reuse",),
)
# fmt: on

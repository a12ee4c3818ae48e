"""What was asked, what changed, and whether it really works."""

from typing import Annotated, Literal

from pydantic import BeforeValidator, Field
from pydantic_core import PydanticCustomError

from gapreel_sdk.api.common import Arguments, Name, Result
from gapreel_sdk.api.table import EVIDENCE, Operation, Verb

Verdict = Literal["passed", "doubtful", "unchecked", "incomplete", "failed"]


def _as_number(turn: object) -> object:
    """The command line and MCP give it as a string."""
    if isinstance(turn, str) and turn.isdecimal() and len(turn) < 20:
        turn = int(turn)
    if turn != "last" and not (type(turn) is int and 1 <= turn < 2**31):
        raise PydanticCustomError("turn", "Input should be a number from 1, or 'last'")
    return turn


TurnNumber = Annotated[
    Annotated[int, Field(ge=1, lt=2**31)] | Literal["last"], BeforeValidator(_as_number)
]


class RecReview(Arguments):
    recording_id: Name | None = None
    turn: TurnNumber | None = None
    """Only this turn: its number from 1, or last. Each prompt begins one."""
    patch: bool = False
    """Also give each file's diff."""


class ChangedFile(Result):
    path: str
    status: str
    """added, modified, deleted or renamed."""
    added: int
    removed: int
    old_path: str | None = None
    patch: str | None = None
    """Its hunks, if they were asked for."""
    withheld: str | None = None
    """Why the patch is missing or cut short: secrets, binary, too_large or denied."""


class Changes(Result):
    basis: str
    """git, or tools if only the agent's own calls tell what changed."""
    files: list[ChangedFile]
    notices: list[str] = []
    """What the list or its patches lack, and why."""


class Check(Result):
    action_id: str
    command: str
    kind: str
    """test, lint, types, build or browser."""
    result: str
    """passed, failed or unknown."""
    passed: int | None = None
    failed: int | None = None
    skipped: int | None = None
    current: bool
    """Nothing has changed since it began."""
    run_by: str
    """agent or gapreel; or file, if only a packed recording says that Gapreel ran it."""
    runner: str | None = None
    summary: str | None = None
    """The runner's own last word or, if the result is unknown, why."""
    failing: list[str] = []
    """The names of the tests that failed, or a linter's first findings."""


class Flag(Result):
    kind: str
    message: str
    action_id: str | None = None


class LiveFault(Result):
    """A call that `run --fault` made fail, and what the agent did next."""

    action_id: str
    kind: str
    call: str
    response: str
    """retried, went_round, gave_up, claimed_success or unknown."""
    message: str
    next_action_id: str | None = None
    """The retry, or the call by which it went round."""


class Turn(Result):
    turn: int
    asked: str | None
    verdict: str
    changed_files: int = 0
    start_ms: int = 0
    end_ms: int = 0


class Usage(Result):
    input_tokens: int
    output_tokens: int
    cost_usd: float | None


class Review(Result):
    recording_id: str
    turn: int | None = None
    """The one that was reviewed by itself, if any."""
    verdict: str
    """passed, doubtful, unchecked, incomplete or failed. Only passed is green."""
    reason: str
    asked: str | None
    """The first prompt. `turns` has the others."""
    answer: str | None
    """The agent's closing words. They are its claim, not a finding."""
    changes: Changes
    checks: list[Check]
    flags: list[Flag]
    faults: list[LiveFault] = []
    unmasked_images: int = 0
    """How many images from tools were kept. Nothing in them is masked."""
    turns: list[Turn]
    usage: Usage | None
    """As the client reports it, subagents included."""


# fmt: off
REC_REVIEW = Operation(
    "rec_review", RecReview, Review, "rec:read", "reads",
    "The verdict on a recording: what was asked, what changed, and whether checks passed after it.",
    of_the_library=True, defaults_to_last=True,
    profiles=EVIDENCE,
    verbs=[Verb("review [RECORDING_ID]", recording_id="ID  A recording's id. Default: `last`.")],
)
# fmt: on

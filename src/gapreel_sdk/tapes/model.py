"""What a tape holds. It has no free text from the run: only words of fixed lists, and names."""

from __future__ import annotations

from typing import Annotated, Any, Literal, TypeVar

from pydantic import Field

from gapreel_sdk.tapes.assertions import (
    FOLDED,
    MOST_ASSERTIONS,
    Agent,
    Assertion,
    CheckKind,
    Count,
    Level,
    Note,
    Part,
    RunStatus,
    Scope,
    VerdictWord,
    Whole,
    as_json,
)
from gapreel_sdk.tapes.tools import CallStatus, Failure, Tool

FORMAT = "gapreel-tape"
VERSION = 2

_T = TypeVar("_T")
_Word = Annotated[str, Field(max_length=200)]
_Many = Annotated[list[_T], Field(fail_fast=True)]
"""A million mistakes would take gigabytes to list."""


class Run(Part):
    fingerprint: _Word | None = None
    """Of the events as they were saved. Two runs that did the same have the same."""
    agent: Agent | None = None
    status: RunStatus
    exit_code: Whole | None = None
    """That of the command under `gapreel run`."""
    tool_calls: Count
    failures: Count
    """Tool calls that failed."""
    date: _Word | None = None
    commit: _Word | None = None
    gapreel_version: _Word | None = None


class Review(Part):
    """What the run's review found, without its words."""

    verdict: VerdictWord
    flags: _Many[_Word] = Field(default_factory=list)
    failing: _Many[CheckKind] = Field(default_factory=list)
    """The kinds of check that failed and did not pass later."""
    checked: dict[CheckKind, _Many[Scope]] = Field(default_factory=dict)
    """What the checks that passed after the last change took in, by their kind."""
    tests_passed: Count | None = None
    """After the last change, each counted once. It is absent if no runner gave a count."""
    existing_tests_passed: Count | None = None
    """The same, without those that the run itself wrote in a part of the suite."""
    files_changed: Count | None = None
    """It is absent unless git told of every change."""
    files: _Many[Annotated[str, Field(max_length=5000)]] | None = None
    """Their paths, with both of a rename. Only a tape saved with `files_changed` has them."""


class Source(Part):
    """One way in which the run was seen."""

    name: _Word
    limits: Note
    """What cannot be seen that way."""


class Event(Part):
    seq: Count
    type: Annotated[Literal["lifecycle", "permission", "tool"], FOLDED]
    event: _Word | None = None
    """Of a lifecycle or permission event, such as session_start or denied."""
    tool: Annotated[Tool, FOLDED] | None = None
    names: _Many[_Word] = Field(default_factory=list)
    """A shell call's programs, an MCP call's server and tool, or the name of another tool."""
    hidden: _Many[_Word] = Field(default_factory=list)
    """The programs whose failure the line's exit code would not show."""
    status: Annotated[CallStatus, FOLDED] | None = None
    failure: Annotated[Failure, FOLDED] | None = None
    exit_code: Whole | None = None
    parent: Count | None = None
    """The seq of the call that this is part of."""
    source: _Word | None = None


class Fork(Part):
    """The call at `boundary` was given this fault in place of its result."""

    boundary: Count
    fault: Annotated[Failure, FOLDED]


class Secret(Part):
    seq: Count
    field: _Word
    count: Count


class Redactions(Part):
    left_out: _Many[_Word] = Field(default_factory=list)
    """What the recording has and no event here has."""
    secrets: _Many[Secret] = Field(default_factory=list)
    """Where, in what is left out, the recording had already replaced secrets."""


class Confidence(Part):
    """How far the events can stand for what the run did."""

    level: Level
    reasons: _Many[Note] = Field(default_factory=list)


class Tape(Part):
    """A run's structure, and what a fresh run is held to."""

    schema_: str | None = Field(None, alias="$schema")
    format: Literal["gapreel-tape"]
    version: Literal[1, 2]
    note: Note | None = None
    assertions: Annotated[list[Assertion], Field(max_length=MOST_ASSERTIONS)]
    run: Run
    review: Review | None = None
    """Version 1 has none."""
    fork: Fork | None = None
    first_failure: Event | None = None
    confidence: Confidence
    sources: _Many[Source] = Field(default_factory=list)
    events: _Many[Event]
    """In the order in which they began."""
    redactions: Redactions = Field(default_factory=Redactions)

    @property
    def calls(self) -> list[Event]:
        return [event for event in self.events if event.type == "tool"]

    def as_json(self) -> dict[str, Any]:
        """What has no value is left out, but for the parts that a reader looks for."""
        fields = self.model_dump(by_alias=True, exclude_none=True, exclude={"events"})
        fields["assertions"] = [as_json(each) for each in self.assertions]
        if self.review:
            fields["review"] = self.review.model_dump(exclude_defaults=True)
        fields["first_failure"] = self.first_failure and event_json(self.first_failure)
        fields["events"] = [event_json(event) for event in self.events]
        order = (field.alias or name for name, field in Tape.model_fields.items())
        return {name: fields[name] for name in order if name in fields}


def event_json(event: Event) -> dict[str, Any]:
    return event.model_dump(exclude_defaults=True)

"""What a tape can assert, as JSON and in one line."""

from __future__ import annotations

from typing import Annotated, Any, Literal, Self, get_args

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    TypeAdapter,
    ValidationError,
    model_validator,
)

from gapreel_sdk.docstrings import Documented
from gapreel_sdk.tapes import scopes
from gapreel_sdk.tapes.globs import checked_glob
from gapreel_sdk.tapes.tools import CallStatus, Failure, Selector, Tool


def _folded(value: Any) -> Any:
    return value.strip().lower() if isinstance(value, str) else value


def _no_truth(value: Any) -> Any:
    if isinstance(value, bool):
        raise ValueError("a number goes here")
    return value


FOLDED = BeforeValidator(_folded)
Whole = Annotated[int, Field(ge=-(2**53), le=2**53), BeforeValidator(_no_truth)]
Count = Annotated[int, Field(ge=0, le=2**53), BeforeValidator(_no_truth)]
Note = Annotated[str, Field(max_length=2000)]
RunStatus = Annotated[Literal["ok", "failed", "interrupted", "recording"], FOLDED]
Level = Annotated[Literal["low", "medium", "high"], FOLDED]
VerdictWord = Annotated[Literal["passed", "doubtful", "unchecked", "incomplete", "failed"], FOLDED]
CheckKind = Literal["test", "lint", "types", "build", "browser"]
Scope = Annotated[str, Field(max_length=2000, pattern=scopes.PATTERN)]
_Glob = Annotated[str, Field(max_length=250), AfterValidator(checked_glob)]
Agent = Annotated[str, Field(pattern=r"^[\w.:-]{1,80}$"), FOLDED]
_Calls = Annotated[
    str,
    Field(max_length=250, description="TOOL[:NAME][@OUTCOME], such as shell:git push@failed."),
    AfterValidator(lambda text: str(Selector.parse(text))),
]

MOST_ASSERTIONS = 200
MOST_SCOPES = 50
_FAILURE = Annotated[Failure, FOLDED] | None
RUN_FIELDS: dict[str, Any] = {
    "run.agent": Agent | None,
    "run.status": RunStatus,
    "run.exit_code": Whole | None,
    "run.tool_calls": Count,
    "run.failures": Count,
    "first_failure": None,
    "first_failure.tool": Annotated[Tool, FOLDED] | None,
    "first_failure.failure": _FAILURE,
    "first_failure.exit_code": Whole | None,
    "confidence.level": Level,
}
"""What `field_equals` can ask. Any other field differs between two runs that did the same."""
CALL_FIELDS: dict[str, Any] = {
    "status": Annotated[CallStatus, FOLDED],
    "failure": _FAILURE,
    "exit_code": Whole | None,
}


class Part(Documented, BaseModel):
    """A key that is not known is refused, since a misspelt one would switch a check off."""

    model_config = ConfigDict(extra="forbid", defer_build=True)


class _Assertion(Part):
    type: str
    catches: bool = False
    """The saved run breaks this assertion, and a mended run must not."""
    note: Note | None = None

    def __str__(self) -> str:
        """In one line, as `--assert` takes it."""
        parts = [getattr(self, name) for name in _IN_ONE_LINE[self.type]]
        if self.type == "field_equals" and parts[-1] is None:
            parts[-1] = "null"
        if self.type == "min_tests_passed":
            parts[-1] = "existing" if parts[-1] else None
        words = (",".join(p) if isinstance(p, list) else str(p) for p in parts if p is not None)
        return "=".join([self.type, *words])


class FieldEquals(_Assertion):
    """A field of the run has this value; with `tool`, a field of the last such call."""

    type: Literal["field_equals"] = "field_equals"
    tool: _Calls | None = None
    field: Annotated[str, FOLDED, Field(json_schema_extra={"enum": [*RUN_FIELDS, *CALL_FIELDS]})]
    value: str | Whole | None

    @model_validator(mode="after")
    def _fits(self) -> Self:
        fields = CALL_FIELDS if self.tool else RUN_FIELDS
        if self.field not in fields:
            raise ValueError(
                f"the field is one of {', '.join(RUN_FIELDS)} or, with a tool, one of "
                f"{', '.join(CALL_FIELDS)}"
            )
        try:
            given = None if _folded(self.value) == "null" else self.value
            self.value = TypeAdapter(fields[self.field]).validate_python(given)
        except ValidationError as error:
            raise ValueError(f"for {self.field}, {error.errors()[0]['msg'].lower()}") from None
        return self


class ToolPresent(_Assertion):
    """There is such a call."""

    type: Literal["tool_present"] = "tool_present"
    tool: _Calls


class ToolAbsent(_Assertion):
    """There is no such call."""

    type: Literal["tool_absent"] = "tool_absent"
    tool: _Calls


class ToolOrder(_Assertion):
    """There are such calls in this order, with any others between them."""

    type: Literal["tool_order"] = "tool_order"
    tools: Annotated[list[_Calls], Field(min_length=2, max_length=50)]


class MaxRetries(_Assertion):
    """No call is made again after failing more than this many times in a row."""

    type: Literal["max_retries"] = "max_retries"
    tool: _Calls | None = None
    max: Count

    @model_validator(mode="after")
    def _has_no_outcome(self) -> Self:
        if self.tool and "@" in self.tool:
            raise ValueError("a retry follows any failure, so leave out the @ and what follows")
        return self


class FinalStatus(_Assertion):
    """The run ended so."""

    type: Literal["final_status"] = "final_status"
    status: Annotated[Literal["ok", "failed", "interrupted"], FOLDED]


class MinConfidence(_Assertion):
    """The run was seen at least this well."""

    type: Literal["min_confidence"] = "min_confidence"
    level: Level


class VerdictIs(_Assertion):
    """The run's review has this verdict."""

    type: Literal["verdict"] = "verdict"
    verdict: VerdictWord


class CheckedAfterChange(_Assertion):
    """A check passed, and nothing has changed since it began."""

    type: Literal["checked_after_change"] = "checked_after_change"
    kind: Annotated[CheckKind | None, FOLDED] = None
    covers: Annotated[list[Scope], Field(max_length=MOST_SCOPES)] = []
    """What such checks must take in between them. `gapreel tape save` writes these digests."""


class MinTestsPassed(_Assertion):
    """At least this many different tests passed after the last change."""

    type: Literal["min_tests_passed"] = "min_tests_passed"
    min: Count
    existing: bool = False
    """In a part of the suite, the tests that the run itself wrote do not count."""


class FilesChanged(_Assertion):
    """Every file that changed matches one of these. With none, no file may change."""

    type: Literal["files_changed"] = "files_changed"
    globs: Annotated[list[_Glob], Field(max_length=100)]


_IN_ONE_LINE = {
    "verdict": ("verdict",),
    "checked_after_change": ("kind",),
    "min_tests_passed": ("min", "existing"),
    "files_changed": ("globs",),
    "field_equals": ("tool", "field", "value"),
    "tool_present": ("tool",),
    "tool_absent": ("tool",),
    "tool_order": ("tools",),
    "max_retries": ("tool", "max"),
    "final_status": ("status",),
    "min_confidence": ("level",),
}
TYPES = tuple(_IN_ONE_LINE)


def _spelt_out(given: Any) -> Any:
    """From the form in one line, whose `tool` may be left out where the JSON's may."""
    if not isinstance(given, str | dict):
        return given
    kind, *parts = given.split("=") if isinstance(given, str) else [given.get("type")]
    if (kind := _folded(kind)) not in TYPES:
        raise ValueError(f"its type is one of {', '.join(TYPES)}")
    if isinstance(given, dict):
        return given | {"type": kind}
    return {"type": kind, **_fields(kind, parts)}


def _fields(kind: str, parts: list[Any]) -> dict[str, Any]:
    names, words = _IN_ONE_LINE[kind], [_folded(part) for part in parts]
    if kind == "checked_after_change" and words in ([], ["true"]):
        return {}
    if kind == "files_changed" and parts:
        return {"globs": "=".join(parts).split(",") if words != [""] else []}
    if kind == "min_tests_passed":
        if not words or words[1:] not in ([], ["existing"]):
            raise ValueError(f"in one line it is written {kind}=MIN[=existing]")
        return {"min": words[0], "existing": bool(words[1:])}
    if not max(len(names) - 1, 1) <= len(parts) <= len(names):
        form = "=".join(name.upper() for name in names).replace("TOOL=", "[TOOL=]")
        raise ValueError(f"in one line it is written {kind}={form}")
    fields: dict[str, Any] = dict(zip(names[-len(parts) :], parts, strict=True))
    if "tools" in fields:
        fields["tools"] = fields["tools"].split(",")
    return fields


OfReview = VerdictIs | CheckedAfterChange | MinTestsPassed | FilesChanged
OfEvents = (
    FieldEquals | ToolPresent | ToolAbsent | ToolOrder | MaxRetries | FinalStatus | MinConfidence
)
AnyAssertion = OfReview | OfEvents
Assertion = Annotated[AnyAssertion, Field(discriminator="type"), BeforeValidator(_spelt_out)]
KINDS = get_args(AnyAssertion)


def as_json(assertion: AnyAssertion) -> dict[str, Any]:
    fields = assertion.model_dump(exclude_defaults=True)
    in_order = sorted(fields.items(), key=lambda field: field[0] in ("catches", "note"))
    return {"type": assertion.type, **dict(in_order)}

"""What a recorder may send on a tab's feed. `at` is in seconds since the epoch."""

from __future__ import annotations

from typing import Annotated, Literal

from pydantic import BaseModel, Field, FiniteFloat, TypeAdapter

from gapreel_sdk import arguments as a

Fraction = Annotated[float, Field(ge=0, le=1)]
Place = Annotated[float, Field(ge=-1e6, le=1e6)]
Side = Annotated[int, Field(ge=1, le=16_384)]


class TabOpening(BaseModel):
    type: Literal["tab"]
    size: tuple[Side, Side]
    pictured: bool = False
    label: a.Text | None = None
    profile: a.Profile | None = None
    project: a.Name | None = None


class Timed(BaseModel):
    at: Annotated[FiniteFloat, Field(ge=0, le=1e11)]


class Verdict(BaseModel):
    boxes: list[tuple[Fraction, Fraction, Fraction, Fraction]] = Field(max_length=10_000)
    blind: bool
    """Some box covers what could not be measured."""


class FrameHead(Timed):
    verdict: Verdict


class Unshown(Timed):
    """A frame that had no safe verdict, was of a barred page, or found no room."""

    type: Literal["withheld", "barred", "dropped"]


class Secret(BaseModel):
    type: Literal["secret"]
    field: a.Name
    value: str = Field(max_length=10_000)


class Begin(Timed):
    type: Literal["begin"]
    key: int
    label: a.Text


class End(Timed):
    type: Literal["end"]
    key: int
    status: a.Status
    error: str = ""


class Mark(Timed):
    type: Literal["mark"]
    note: a.Text
    severity: a.Severity = "info"


class Diagnostic(Timed):
    type: Literal["diagnostic"]
    problem: Literal["console_error", "page_error", "request_failed", "crash"]
    message: str
    url: str | None = None


class Element(BaseModel):
    tag: str
    name: str = ""
    box: tuple[Place, Place, Place, Place] | None = None


class Pointer(Timed):
    """Places are fractions of the picture."""

    type: Literal["pointer"]
    action: Literal["move", "press", "type"]
    point: tuple[Place, Place] | None = None
    element: Element | None = None


class Missing(Timed):
    type: Literal["missing"]
    until: Annotated[FiniteFloat, Field(ge=0, le=1e11)]
    reason: a.Name


class Lost(Timed):
    type: Literal["lost"]
    reason: a.Name


class Stop(BaseModel):
    type: Literal["stop"]


Message = Unshown | Secret | Begin | End | Mark | Diagnostic | Pointer | Missing | Lost
MESSAGE: TypeAdapter[Message | Stop] = TypeAdapter(
    Annotated[Message | Stop, Field(discriminator="type")]
)

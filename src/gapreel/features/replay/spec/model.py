"""Version 1 of the spec. A step's fields are those of the browser operation that it stands for."""

from __future__ import annotations

from typing import Annotated, Literal, get_args

from pydantic import BaseModel, ConfigDict, Field

from gapreel_sdk.arguments import Name, Pixels, Text, Timeout

VERSION = 1
MOST_STEPS = 2000

ParamName = Annotated[str, Field(pattern=r"^[A-Za-z][A-Za-z0-9_]{0,63}$")]
Typed = Annotated[str, Field(max_length=100_000)]
Side = Annotated[int, Field(ge=100, le=4096)]


class _Part(BaseModel):
    model_config = ConfigDict(
        extra="forbid", use_attribute_docstrings=True, populate_by_name=True, defer_build=True
    )


class Element(_Part):
    """Tried by `selector`, then `role` and `text`, then `rect`. What is given must agree."""

    selector: Text | None = None
    role: Name | None = None
    text: Text | None = None
    """Its accessible name, or with no `role` its text."""
    nth: Annotated[int, Field(ge=0)] | None = None
    """Which of several with that role and text, from 0."""
    near: Text | None = None
    """One whole text in its row or tile, which tells it from others with that role and text."""
    tag: Name | None = None
    rect: tuple[Pixels, Pixels, Pixels, Pixels] | None = None
    """Left, top, right and bottom, in CSS pixels from the corner of its document."""
    frames: list[Text] = []
    """A selector for each frame around it, the outermost first."""


class _Step(_Part):
    intent: Name | None = None
    tab: Annotated[int, Field(ge=1)] | None = None
    """Tabs and popups count from 1 as they open. Default: the current one."""
    timeout_ms: Timeout | None = None
    """How long its element or its condition may take."""
    review: Text | None = Field(None, alias="_review")
    """Why it deserves a second look. Replay ignores it."""


class Navigate(_Step):
    do: Literal["navigate"] = "navigate"
    url: Text | None = None
    """One that begins with / is on `base_url`."""
    go: Literal["back", "forward", "reload"] | None = None
    param: ParamName | None = None
    """The parameter that gives the URL."""


class NewTab(_Step):
    do: Literal["new_tab"] = "new_tab"
    url: Text | None = None
    param: ParamName | None = None
    """The parameter that gives the URL."""


class CloseTab(_Step):
    do: Literal["close_tab"] = "close_tab"


class Click(_Step):
    do: Literal["click"] = "click"
    element: Element
    button: Literal["left", "right"] = "left"
    double: bool = False
    checked: bool | None = None


class Fill(_Step):
    do: Literal["fill"] = "fill"
    element: Element
    value: Typed | None = None
    param: ParamName | None = None
    """The parameter that gives the value."""


class Select(_Step):
    do: Literal["select"] = "select"
    element: Element
    values: list[Typed] | None = None
    param: ParamName | None = None


class Press(_Step):
    do: Literal["press"] = "press"
    element: Element | None = None
    key: Name | None = None
    param: ParamName | None = None


class Hover(_Step):
    do: Literal["hover"] = "hover"
    element: Element


class Scroll(_Step):
    do: Literal["scroll"] = "scroll"
    element: Element | None = None
    dy: Pixels = 0
    dx: Pixels = 0


class Upload(_Step):
    do: Literal["upload"] = "upload"
    element: Element
    paths: list[Text]
    """From the spec's folder."""


class Dialog(_Step):
    do: Literal["dialog"] = "dialog"
    message: Text | None = None
    """What it must say to be answered."""
    accept: bool = True
    text: Typed | None = None
    param: ParamName | None = None


class Evaluate(_Step):
    do: Literal["evaluate"] = "evaluate"
    expression: Text | None = None
    param: ParamName | None = None
    """The parameter that gives the expression."""


class ClearCookies(_Step):
    do: Literal["clear_cookies"] = "clear_cookies"
    patterns: list[Name]


class Expect(_Step):
    do: Literal["expect"] = "expect"
    text: Text | None = None
    param: ParamName | None = None
    """The parameter that gives the text."""
    absent: bool = False
    url_pattern: Text | None = None


class ExpectRequest(_Step):
    do: Literal["expect_request"] = "expect_request"
    url_pattern: Text
    method: Name | None = None
    status: Annotated[int, Field(ge=100, le=999)] | None = None
    absent: bool = False
    """No such request may have been made."""


Step = Annotated[
    Navigate | NewTab | CloseTab | Click | Fill | Select | Press | Hover | Scroll | Upload | Dialog
    | Evaluate | ClearCookies | Expect | ExpectRequest,
    Field(discriminator="do"),
]  # fmt: skip
KINDS: dict[str, type[_Step]] = {
    kind.model_fields["do"].default: kind for kind in get_args(get_args(Step)[0])
}


class Param(_Part):
    about: Text | None = None
    default: Typed | None = None
    """One with no default is treated as a secret."""


class Recorded(_Part):
    recording_id: Name | None = None
    duration_ms: Annotated[int, Field(ge=0)] | None = None


class Spec(_Part):
    version: Literal[1]
    name: Name | None = None
    base_url: Text | None = None
    viewport: tuple[Side, Side] | None = None
    recorded: Recorded | None = None
    params: dict[ParamName, Param] = {}
    steps: Annotated[list[Step], Field(min_length=1, max_length=MOST_STEPS)]


NEEDS_ONE: dict[type[BaseModel], tuple[str, ...]] = {
    Element: ("selector", "role", "text", "rect"),
    Navigate: ("url", "go", "param"),
    Fill: ("value", "param"),
    Select: ("values", "param"),
    Press: ("key", "param"),
    Scroll: ("element", "dy", "dx"),
    Evaluate: ("expression", "param"),
    Expect: ("text", "url_pattern", "param"),
}
"""At least one of these must be written."""
EXCLUSIVE: dict[type[BaseModel], tuple[str, ...]] = {
    **{kind: NEEDS_ONE[kind] for kind in (Navigate, Fill, Select, Press, Evaluate)},
    NewTab: ("url", "param"),
    Dialog: ("text", "param"),
    Expect: ("text", "param"),
}
"""At most one of these may be. The first is the field that the step's `param` stands for."""

"""Stills and the clipboard."""

from typing import Annotated, Literal, NotRequired

from pydantic import Field, with_config
from typing_extensions import TypedDict

from gapreel_sdk.api.common import EXACT, Arguments, Limit, Name, Nothing, Result
from gapreel_sdk.api.table import EVIDENCE, Operation, Verb


@with_config(EXACT)
class ShotTarget(TypedDict):
    kind: Literal["screen", "window", "app"]
    ref: NotRequired[Name | None]
    """From capture_targets."""


class ShotTake(Arguments):
    target: ShotTarget | None = None
    """Default: the screen."""


class ShotText(Arguments):
    target: ShotTarget | None = None
    """Default: the screen."""
    language: Annotated[str, Field(pattern=r"^\w+(\+\w+)*$", max_length=100)] = "eng"
    """Tesseract's name, such as deu+eng."""


class ClipHistory(Arguments):
    limit: Limit = 20


class ClipSet(Arguments):
    text: str


class Shot(Result):
    path: str
    width: int
    height: int
    notices: list[str] = []


class ShotWords(Result):
    text: str


class Clip(Result):
    text: str
    notices: list[str] = []


class CopiedClip(Result):
    text: str
    copied_at: str


class Clips(Result):
    items: list[CopiedClip]
    enabled: bool
    notices: list[str] = []


class ClipStored(Result):
    characters: int


# fmt: off
SHOT_TAKE = Operation(
    "shot_take", ShotTake, Shot, "shot:take", "writes",
    "Save an unmasked picture of a screen or window.", begins_work=True,
    profiles=EVIDENCE,
    verbs=[Verb(
        "shot", target="screen, window or app, each with an optional :REF. [default: screen]",
    )],
)
SHOT_TEXT = Operation(
    "shot_text", ShotText, ShotWords, "shot:take", "reads",
    "Read the text on a screen or window, by OCR.", begins_work=True,
)
CLIP_GET = Operation(
    "clip_get", Nothing, Clip, "clip:read", "reads",
    "The clipboard's text.", begins_work=True,
    verbs=[Verb("clip get", "Print the clipboard's text.")],
)
CLIP_SET = Operation(
    "clip_set", ClipSet, ClipStored, "clip:write", "destroys",
    "Replace the clipboard's text.", begins_work=True,
    verbs=[Verb("clip set [TEXT]", text="Default: standard input, as UTF-8.")],
)
CLIP_HISTORY = Operation(
    "clip_history", ClipHistory, Clips, "clip:read", "reads",
    "What was copied lately, newest first, if the user has turned history on.",
    verbs=[Verb(
        "clip list", "List what was copied lately, newest first. Needs the setting clip.history.",
    )],
)
# fmt: on

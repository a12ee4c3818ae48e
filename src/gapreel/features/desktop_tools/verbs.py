"""`gapreel shot` and `gapreel clip`."""

from __future__ import annotations

import sys
from pathlib import Path
from typing import Annotated, Any

from gapreel.cli import show
from gapreel.cli.door import Data, Door, presents, verb
from gapreel.cli.options import Option
from gapreel_sdk.errors import GapreelError
from gapreel_sdk.wire import MAX_BODY_BYTES, too_large

_LISTED_CHARACTERS = 200


@verb("shot")
def shot(
    door: Door,
    output: Annotated[
        Path | None,
        Option("--output", "-o", metavar="FILE", help="Also write the PNG or the text here."),
    ] = None,
    text: Annotated[bool, Option("--text", help="Print its text instead, by OCR.")] = False,
    language: Annotated[
        str | None, Option(help="With --text: Tesseract's name, such as deu+eng.")
    ] = None,
    **asked: Any,
) -> None:
    """Save an unmasked picture of a screen or window, and print its path."""
    if language and not text:
        raise GapreelError("invalid_request", "--language is for OCR.", "Add --text.")
    if output and (output := output.expanduser().absolute()).is_dir():
        raise GapreelError("invalid_request", f"{output} is a folder.", "Give -o a file name.")
    if output and not text and output.suffix.lower() not in ("", ".png"):
        raise GapreelError(
            "invalid_request", f"{output} is not a name for a PNG.", "Give -o one such as shot.png."
        )
    operation = "shot_text" if text else "shot_take"
    data = door.call(operation, start=True, language=language, **asked)
    if output:
        output.parent.mkdir(parents=True, exist_ok=True)
        output.write_bytes(
            f"{data['text']}\n".encode() if text else Path(data["path"]).read_bytes()
        )
        data["output_path"] = str(output)
    door.answer(data, lambda _: print(data["text"] if text else output or data["path"]))


@verb("clip set")
def store(door: Door, *, text: str | None) -> None:
    """Put text on the clipboard."""
    data = door.call("clip_set", start=True, text=_standard_input() if text is None else text)
    door.answer(data, lambda _: None)


@presents("clip_history")
def _listing(data: Data) -> None:
    if items := data["items"]:
        rows = [(each["copied_at"], show.cut(each["text"], _LISTED_CHARACTERS)) for each in items]
        show.rows(("copied", "text"), rows)


@presents("clip_get")
def _paste(data: Data) -> None:
    """Exactly as it is, except to a terminal, which copied text must not steer."""
    if sys.stdout.isatty():
        show.lines(line.expandtabs() for line in data["text"].splitlines())
    else:
        sys.stdout.buffer.write(data["text"].encode(errors="replace"))


def _standard_input() -> str:
    data = sys.stdin.buffer.read(MAX_BODY_BYTES + 1) if sys.stdin else b""
    if len(data) > MAX_BODY_BYTES:
        raise too_large()
    try:
        return data.decode()
    except UnicodeDecodeError:
        raise GapreelError(
            "invalid_request", "Standard input is not UTF-8.", "Only text can be copied."
        ) from None

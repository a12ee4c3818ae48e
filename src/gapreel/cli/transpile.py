"""`gapreel transpile`: a recording as a spec or a Playwright test."""

from __future__ import annotations

import json
import sys
from importlib import resources
from typing import Annotated, Any, Literal

import typer

from gapreel.cli.door import Door, printable, tell, verb
from gapreel.cli.rec import IdArgument

verbs = typer.Typer()


@verb(verbs)
def transpile(
    door: Door,
    recording_id: IdArgument = None,
    output: Annotated[
        str | None, typer.Option("--output", "-o", metavar="FILE", help="Default: print it.")
    ] = None,
    format: Annotated[
        Literal["yaml", "playwright"] | None,
        typer.Option(help="Default: playwright for -o NAME.py, else yaml."),
    ] = None,
    force: Annotated[bool, typer.Option("--force", help="Replace the file if it exists.")] = False,
    schema: Annotated[
        bool, typer.Option("--schema", help="Print the JSON Schema of specs instead.")
    ] = False,
) -> None:
    """Turn a recording's browser steps into a spec for `gapreel replay`, or a Playwright test."""
    if schema:
        if recording_id or output or format:
            raise typer.BadParameter("it goes alone; save it with > FILE", param_hint="--schema")
        text = (resources.files("gapreel") / "features/replay/spec/spec.schema.json").read_text(
            "utf-8"
        )
        return door.answer(json.loads(text), lambda _: _put(text))
    data = door.call(
        "rec_transpile",
        recording_id=recording_id,
        format=format or ("playwright" if (output or "").endswith(".py") else "yaml"),
        path=None if output == "-" else output,
        overwrite=force,
    )
    return door.answer(data, _show)


def _put(text: str) -> None:
    """It is a file's content, so UTF-8 whatever the terminal's encoding."""
    sys.stdout.buffer.write(text.encode())


def _show(data: dict[str, Any]) -> None:
    if path := data.get("path"):
        print(printable(path))
    else:
        _put(data["text"])
    sys.stdout.flush()
    tell(f"Steps: {data['steps']:,}. Left out: {data['dropped']:,}.")
    for name in data.get("params", ()):
        tell(f"It needs a value for {name}: set GAPREEL_PARAM_{name.upper()}.")
    for review in data.get("reviews", ()):
        tell(f"Review step {review['step']}: {review['reason']}")

"""`gapreel call`: any operation, by name."""

from __future__ import annotations

import json
import sys
from typing import Annotated, Any

from gapreel.cli.door import Door, verb
from gapreel.cli.options import Argument, Option
from gapreel_sdk.errors import GapreelError


@verb("call")
def call(
    door: Door,
    name: Annotated[str, Argument(help="An operation, such as rec_get.")],
    arguments: Annotated[str, Argument(help="A JSON object, or - for stdin.")] = "{}",
    describe: Annotated[bool, Option("--describe", help="Show what it takes.")] = False,
) -> None:
    """Call any operation with JSON arguments."""
    from gapreel_sdk.operations import find

    operation = find(name)
    if describe:
        data = {"summary": operation.summary, "arguments": operation.adapter.json_schema()}
    else:
        given = _parse(sys.stdin.buffer.read() if arguments == "-" else arguments)
        data = door.wire.call(name, given, start=operation.begins_work)
    door.answer(data, lambda _: print(json.dumps(data, indent=2)))


def _parse(text: str | bytes) -> dict[str, Any]:
    try:
        arguments = json.loads(text)
        if isinstance(arguments, dict):
            return arguments
        fault = "they are not an object"
    except (ValueError, RecursionError) as error:
        fault = str(error)
    raise GapreelError(
        "invalid_request",
        f"The arguments are not a JSON object: {fault}.",
        """Quote them for your shell, as in: gapreel call rec_mark '{"note": "Done"}'""",
    )

"""What a plug-in is given, and the process that it runs in.

A gate is a function from an `Event` to True or False. A sink is one that returns nothing.
"""

from __future__ import annotations

import json
import os
import queue
import sys
import threading
import time
import traceback
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

__all__ = ["Event"]

Kind = Literal[
    "recording", "prompt", "call", "result", "answer", "mark", "change", "note", "end", "redacted"
]


@dataclass(frozen=True)
class Event:
    kind: Kind
    text: str = ""
    """A title, a prompt, a call's label, its output, an answer, a note or a file's hunks."""
    tool: str | None = None
    input: Any = None
    """A call's arguments, as JSON values."""
    path: str | None = None
    """Of a changed file."""
    cwd: str | None = None
    source: str | None = None
    """Who reported a step. For a `recording`, what it films."""
    status: str | None = None
    """How a call ended, or how severe a mark is."""
    recording_id: str | None = None
    id: str | None = None
    """A step's id, once it is written."""
    at_ms: int | None = None


def _load(group: str, name: str) -> Callable[[Event], object] | str:
    """The plug-in, or why there is none."""
    from importlib.metadata import entry_points

    found = entry_points(group=group, name=name)
    if len({each.value for each in found}) != 1:
        return "is the name of several plug-ins" if found else "is not installed"
    try:
        function: Callable[[Event], object] = found[name].load()
    except Exception as error:
        return f"could not be loaded: {_told(error)}"
    return function if callable(function) else "is not a function"


def _told(error: Exception) -> str:
    """Its message is left out, since that may quote the event."""
    place = traceback.extract_tb(error.__traceback__)[-1]
    return f"{type(error).__name__} at {Path(place.filename).name}:{place.lineno}"


def _serve(group: str, name: str) -> None:
    """Answers each line of JSON with one: true, false, or a trouble in words."""
    asked, answers = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "w", buffering=1)
    nothing = os.open(os.devnull, os.O_RDWR)
    for descriptor in (0, 1):
        os.dup2(nothing, descriptor)
    lines = queue.SimpleQueue[bytes]()

    def listen() -> None:
        for line in asked:
            lines.put(line)
        lines.put(b"")
        time.sleep(1)  # The daemon is gone, so nobody else would end a plug-in that hangs.
        os._exit(1)

    listener = threading.Thread(target=listen, daemon=True)
    if sys.platform != "win32":  # There a read that waits can block the loading of a library.
        listener.start()
    function = _load(group, name)
    print(json.dumps(function if isinstance(function, str) else True), file=answers)
    if isinstance(function, str):
        return
    if not listener.ident:
        listener.start()
    for line in iter(lines.get, b""):
        try:
            answer = function(Event(**json.loads(line)))
            if hasattr(answer, "__await__"):
                answer = "is async, and must be a plain function"
            elif group == "gapreel.sinks":
                answer = True
            elif not isinstance(answer, bool):
                answer = "answered neither True nor False"
        except Exception as error:
            answer = f"failed with {_told(error)}"
        print(json.dumps(answer), file=answers)


if __name__ == "__main__":
    # Under its own name, which is the one that a plug-in knows `Event` by.
    from gapreel_sdk import plugins

    plugins._serve(*sys.argv[1:])

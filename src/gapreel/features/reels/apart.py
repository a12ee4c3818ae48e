"""Drawing a reel in a process of low priority. A thread would hold the GIL against recordings."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from gapreel.processes.worker import WorkerFailed, result_of
from gapreel_sdk.errors import GapreelError


def draw_apart(
    function: str, what: str, progress: Callable[[float], None], *arguments: object
) -> Any:
    """`function` is `module:name`. It is given the arguments and a `progress` of its own."""
    try:
        return result_of(function, *arguments, progress=progress)
    except WorkerFailed as failure:
        raise failure.error or GapreelError(
            "export_failed",
            f"The process that draws the {what} {failure.cause}.",
            "Try again; daemon.log in the data folder may say why.",
        ) from None

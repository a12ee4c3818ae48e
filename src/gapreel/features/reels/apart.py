"""Drawing a reel in a process of low priority. A thread would hold the GIL against recordings."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress

from gapreel.media.picture import Size
from gapreel.processes.worker import Worker, WorkerFailed
from gapreel_sdk.errors import GapreelError

_REPORT_EVERY_S = 0.1


def draw_apart(
    function: str, what: str, progress: Callable[[float], None], *arguments: object
) -> Size:
    """`function` is `module:name`. It is given the arguments and a `progress` of its own."""
    drawing = Worker(function, *arguments, nice=5)
    told: float | Size = 0.0
    try:
        while not isinstance(told, Size):
            progress(told)
            with suppress(TimeoutError):
                told = drawing.receive(_REPORT_EVERY_S)
    except WorkerFailed as failure:
        raise failure.error or GapreelError(
            "export_failed",
            f"The process that draws the {what} {failure.cause}.",
            "Try again; daemon.log in the data folder may say why.",
        ) from None
    finally:
        drawing.close()
    return told

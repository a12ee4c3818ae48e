"""Demo reels: the recording with captions, a pointer and cards, all drawn from its journal."""

from __future__ import annotations

import pickle
import subprocess
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from gapreel.media.picture import Size
from gapreel.recording.folder import Folder
from gapreel.timeline.cut import Placed, Plan, ReelMs
from gapreel.timeline.model import Timeline
from gapreel_sdk.errors import GapreelError

TITLE_MS = 1800
RESULT_MS = 3000
_REPORT_EVERY_S = 0.1


def with_cards(plan: Plan) -> Plan:
    def later(reel_at: ReelMs) -> ReelMs:
        return ReelMs(reel_at + TITLE_MS)

    return replace(
        plan,
        clips=[clip._replace(reel_at=later(clip.reel_at)) for clip in plan.clips],
        placed=[Placed(step, later(at), later(end)) for step, at, end in plan.placed],
        card_ms=RESULT_MS,
    )


def write_demo(
    folder: Folder, timeline: Timeline, plan: Plan, path: Path, progress: Callable[[float], None]
) -> Size:
    """Draws in a process of low priority. A thread would hold the GIL against live recordings."""
    command = [sys.executable, "-P", "-m", f"{__name__}.program"]
    part = 0.0
    outcome: Size | GapreelError | None = None

    def converse(child: subprocess.Popen[bytes]) -> None:
        nonlocal part, outcome
        assert child.stdin
        assert child.stdout
        with suppress(OSError, EOFError, pickle.UnpicklingError):
            pickle.dump((folder, timeline, plan, path), child.stdin)
            child.stdin.flush()
            while isinstance(told := pickle.load(child.stdout), float):
                part = told
            outcome = told

    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as child:
        talk = threading.Thread(target=converse, args=(child,), name="demo")
        talk.start()
        try:
            while talk.is_alive():
                progress(part)
                talk.join(_REPORT_EVERY_S)
        finally:
            child.kill()
            talk.join()
            with suppress(OSError):  # It may have died before it had read everything.
                assert child.stdin
                child.stdin.close()
    if isinstance(outcome, Size):
        return outcome
    raise outcome or GapreelError(
        "export_failed",
        f"The process that draws the demo reel ended early, with code {child.returncode}.",
        "Try again; daemon.log in the data folder may say why.",
    )

"""The frames that spans name. Some are saved with the spans, and the rest when asked for."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterable
from itertools import takewhile

from gapreel.features.reels import frames_of_steps
from gapreel.features.traces.outline import Node
from gapreel.recording.folder import Folder
from gapreel.timeline.model import Step, Timeline, has_failed
from gapreel_sdk.errors import GapreelError

MOST_STEPS = 100
MOST_SECONDS = 5


def frame_paths(step_id: str) -> dict[str, str]:
    return {side: f"frames/{step_id}.{side}.jpg" for side in ("before", "after")}


def save_frames(
    folder: Folder, timeline: Timeline, nodes: Iterable[Node], halted: Callable[[], bool]
) -> list[str]:
    """Save those of failures first, within the two limits. Gives notices about the rest."""
    if not timeline.has_pictures:
        return []
    written_ns = folder.journal.stat().st_mtime_ns
    steps = [step for node in nodes for step in (node.action, *node.marks) if step]
    due = [step for step in steps if not _saved_since(folder, step, written_ns)]
    due.sort(key=has_failed, reverse=True)
    deadline, left = time.monotonic() + MOST_SECONDS, len(due)
    wanted = takewhile(lambda _: time.monotonic() < deadline and not halted(), due[:MOST_STEPS])
    try:
        for _ in frames_of_steps(folder, timeline, (step.id for step in wanted)):
            left -= 1
    except (GapreelError, OSError) as error:
        return [f"Frames could not be saved. {GapreelError.from_exception(error).message}"]
    notice = (
        f"The frames of {left:,} steps are not on disk yet. rec_frames saves a step's, and so does "
        "a GET of the file."
    )
    return [notice] if left else []


def _saved_since(folder: Folder, step: Step, written_ns: int) -> bool:
    """One saved while the recording was open may show a step that had not ended."""
    paths = [folder.path / path for path in frame_paths(step.id).values()]
    return all(path.is_file() and path.stat().st_mtime_ns > written_ns for path in paths)

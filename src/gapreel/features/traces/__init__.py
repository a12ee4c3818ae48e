"""A recording as OpenTelemetry spans. Importing this loads the SDK, so do it at first use."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from gapreel.features.traces.encoding import to_batches, to_json
from gapreel.features.traces.frames import save_frames
from gapreel.features.traces.outline import outline, page, trace_ids
from gapreel.features.traces.spans import Spans
from gapreel.recording.folder import Folder
from gapreel.timeline.cut import Plan
from gapreel.timeline.model import Timeline
from gapreel_sdk.results import Export

__all__ = [
    "Spans",
    "otlp_json",
    "outline",
    "page",
    "save_frames",
    "to_batches",
    "to_json",
    "trace_ids",
]


def otlp_json(
    folder: Folder,
    timeline: Timeline,
    exports: Sequence[Export],
    plan: Plan | None = None,
    details: bool = False,
) -> dict[str, Any]:
    """With a `plan` it is a package's: its steps, its window, and the frames that it holds."""
    spans = Spans(folder, timeline, exports, plan, details)
    return to_json(spans.of(outline(folder, timeline, plan)))

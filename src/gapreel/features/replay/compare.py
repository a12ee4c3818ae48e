"""`<spec>.compare.json`: how long the flow took when it was recorded, and how long it takes now."""

from __future__ import annotations

import json
from datetime import UTC, datetime
from pathlib import Path

from gapreel.features.replay.spec.model import Spec
from gapreel.recording.project import write_new
from gapreel_sdk import results as r
from gapreel_sdk.files import write_atomically

VERSION = 1


def write_compare(spec: Spec, replayed: r.Replayed, *, replace: bool) -> Path:
    """Blocks. A link in its place is never followed."""
    path = Path(replayed.path).with_suffix(".compare.json")
    recorded_ms, replay_ms = replayed.recorded_ms, replayed.replay_ms
    is_fair = replayed.passed and replay_ms
    content = {
        "version": VERSION,
        "spec": Path(replayed.path).name,
        "passed": replayed.passed,
        "steps": replayed.steps,
        "steps_done": replayed.steps_done,
        "fallbacks": len(replayed.fallbacks),
        "recorded_ms": recorded_ms,
        "replay_ms": replay_ms,
        "speedup": round(recorded_ms / replay_ms, 2) if recorded_ms and is_fair else None,
        "original_recording_id": spec.recorded and spec.recorded.recording_id,
        "replay_recording_id": replayed.recording_id,
        "replayed_at": datetime.now(UTC).isoformat(timespec="seconds"),
    }
    text = json.dumps(content, indent=2) + "\n"
    if replace:
        write_atomically(path, text.encode())
    else:
        write_new(path, text)
    return path

"""A recording as a spec or a Playwright test."""

from __future__ import annotations

import asyncio
from pathlib import Path

from gapreel.features import services as s
from gapreel.features.handlers import handles
from gapreel.recording import project
from gapreel.timeline.model import Timeline
from gapreel_sdk import arguments as a
from gapreel_sdk import operations as o
from gapreel_sdk import results as r
from gapreel_sdk.errors import GapreelError

_ENDINGS = {"yaml": (".yaml", ".yml"), "playwright": (".py",)}


@handles(o.REC_TRANSPILE)
async def transpile(
    asked: a.RecTranspile, caller: s.Caller, recordings: s.OpenRecordings, consent: s.Gate
) -> r.Transpiled:
    if asked.overwrite and not caller.is_owner:
        raise GapreelError(
            "forbidden", "Only the owner may overwrite a file.", "Give a `path` that is new."
        )
    path = await asyncio.to_thread(_destination, caller, asked)
    folder, timeline = await recordings.read(caller, asked.recording_id)
    made = await asyncio.to_thread(_transpiled, caller, asked, timeline, folder.journal, path)
    if path:
        consent.require(caller, o.REC_TRANSPILE, "files:write")
        await asyncio.to_thread(
            project.save, caller, path, made.text, "transpile", overwrite=asked.overwrite
        )
        made.path = str(path)
    return made


def _destination(caller: s.Caller, asked: a.RecTranspile) -> Path | None:
    if not asked.path:
        return None
    path, endings = project.place(caller, asked.path), _ENDINGS[asked.format]
    if path.is_dir() or path.suffix.lower() not in endings:
        raise GapreelError(
            "invalid_request",
            f"{asked.path} is not the name of a {endings[0]} file.",
            "Name a .yaml file for a spec, or a .py file with the format playwright.",
        )
    return path


def _transpiled(
    caller: s.Caller, asked: a.RecTranspile, timeline: Timeline, journal: Path, path: Path | None
) -> r.Transpiled:
    from gapreel.features.replay.playwright_test import playwright_test
    from gapreel.features.replay.spec.reader import LARGEST
    from gapreel.features.replay.spec.transpile import transpile
    from gapreel.features.replay.spec.writer import spec_text

    folder = path.parent if path else Path(caller.cwd or journal.parent).resolve()
    spec, dropped = transpile(timeline, journal, folder, (caller.root or folder).resolve())
    text = spec_text(spec) if asked.format == "yaml" else playwright_test(spec)
    if len(text.encode()) > LARGEST:
        raise GapreelError("too_large", "It would be over 1 MiB.", "Record it in shorter parts.")
    reasons = enumerate((step.review for step in spec.steps), 1)
    return r.Transpiled(
        recording_id=timeline.header.recording_id,
        format=asked.format,
        text=text,
        steps=len(spec.steps),
        dropped=dropped,
        params=list(spec.params),
        reviews=[r.SpecReview(step=step, reason=reason) for step, reason in reasons if reason],
    )

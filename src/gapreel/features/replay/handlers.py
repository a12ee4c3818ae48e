"""Replaying specs, one after another, and gathering what each one leaves behind."""

from __future__ import annotations

import asyncio
import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

from gapreel.browser.acts.pages import full_url
from gapreel.features.core import Core, handles
from gapreel.features.exports.jobs import require_ready
from gapreel.features.exports.order import order_for
from gapreel.recording.caller import Caller
from gapreel_sdk import arguments as a
from gapreel_sdk import operations as o
from gapreel_sdk import results as r
from gapreel_sdk.errors import GapreelError

if TYPE_CHECKING:
    from PIL.Image import Image

    from gapreel.features.replay.spec.model import Spec
    from gapreel.features.replay.spec.reader import SpecFile

log = logging.getLogger(__name__)

_REEL_WAIT_MS = 120_000


@handles(o.SPEC_REPLAY)
async def replay(core: Core, caller: Caller, asked: a.SpecReplay) -> r.Replays:
    from gapreel.features.replay.suite import check_params, read_suite

    base_url = asked.base_url and _site(asked.base_url)
    suite = await asyncio.to_thread(read_suite, caller, asked.paths)
    check_params(suite, asked.params or {}, asked.env_params or {})
    files = [each for each in suite if not isinstance(each, r.Replayed)]
    if asked.update and files and not asked.check:
        _confirm_update(core, caller, files)
    items: list[r.Replayed] = []
    for entry in suite:
        if isinstance(entry, r.Replayed):
            items.append(entry)
            continue
        item = _not_yet_run(entry)
        try:
            if asked.check:
                item.failure = _unplayable(entry, asked, base_url)
            else:
                await _run(core, caller, asked, base_url, entry, item)
        except GapreelError as error:
            if core.stopping.is_set():
                message = "The daemon was stopped during the replay."
                raise GapreelError("daemon_unreachable", message, "Replay it again.") from None
            # Results that are in must not be lost, nor their steps done again by a repeated call.
            if error.code == "control_stopped" or not any(each.recording_id for each in items):
                raise
            found = f"{error.message} {error.next}"
            item.failure = r.ReplayFailure(code=error.code, expected="a start", found=found)
        item.passed = item.failure is None
        items.append(item)
    return r.Replays(passed=all(item.passed for item in items), items=items)


def _site(text: str) -> str:
    with suppress(ValueError):
        parts = urlsplit(url := full_url(text))
        is_plain = parts.port != 0 and not (parts.query or parts.fragment or " " in url)
        if parts.scheme in ("http", "https") and parts.hostname and is_plain:
            return url
    raise GapreelError(
        "invalid_request",
        "The base URL is not the address of a site.",
        "Give one such as http://localhost:3000, with no query.",
    )


def _confirm_update(core: Core, caller: Caller, files: Sequence[SpecFile]) -> None:
    """Asked before any step, so that the repeated call does not do the steps a second time."""
    core.consent.require(caller, o.SPEC_REPLAY, "files:write")
    which = files[0].path.name if len(files) == 1 else f"{len(files)} specs"
    cause = f"Rewrite the locators in {which} that no longer match, if the replay passes."
    core.consent.confirm(caller, o.SPEC_REPLAY, {"update": [str(f.path) for f in files]}, cause)


def _not_yet_run(file: SpecFile) -> r.Replayed:
    spec = file.spec
    return r.Replayed(
        path=str(file.path),
        name=spec.name or file.path.stem,
        passed=True,
        steps=len(spec.steps),
        steps_done=0,
        params=list(spec.params),
        recorded_ms=spec.recorded.duration_ms if spec.recorded else None,
        replay_ms=0,
        failure=None,
    )


def _unplayable(
    file: SpecFile, asked: a.SpecReplay, base_url: str | None
) -> r.ReplayFailure | None:
    from gapreel.features.replay.miss import Miss
    from gapreel.features.replay.script import script_of
    from gapreel.features.replay.suite import values_for

    values = values_for(file.spec, asked.params or {}, asked.env_params or {})
    try:
        script_of(file.spec, base_url, values)
    except Miss as miss:
        line = None if miss.index is None else file.lines[miss.index]
        return r.ReplayFailure(line=line, code=miss.code, expected=miss.expected, found=miss.found)
    return None


async def _run(
    core: Core,
    caller: Caller,
    asked: a.SpecReplay,
    base_url: str | None,
    file: SpecFile,
    item: r.Replayed,
) -> None:
    from gapreel.features.replay.one_spec import replay_one
    from gapreel.features.replay.spec.update import write_back
    from gapreel.features.replay.suite import values_for

    outcome = await replay_one(
        core,
        caller,
        file.spec,
        folder=file.path.parent,
        base_url=base_url,
        values=values_for(file.spec, asked.params or {}, asked.env_params or {}),
        viewport=(asked.viewport[0], asked.viewport[1]) if asked.viewport else None,
        timeout_ms=asked.timeout_ms,
        label=f"Replay: {item.name}"[:200],
    )
    item.recording_id, item.replay_ms = outcome.recording_id, outcome.replay_ms
    item.steps_done, item.fallbacks = outcome.steps_done, outcome.fallbacks
    item.failure, item.notices = outcome.failure, list(outcome.notices)
    item.passed, item.updated = outcome.failure is None, False
    if failure := item.failure:
        failure.line = file.lines[failure.step - 1] if failure.step else None
        if item.recording_id and failure.step:
            with _as_notice(item, "There is no reel"):
                item.reel_path = await _reel(core, caller, item.recording_id)
            with _as_notice(item, "There is no picture"):
                at_ms = outcome.failed_at_ms
                await _picture(core, caller, file.spec, failure, item.recording_id, at_ms)
    elif asked.update and outcome.healed:
        with _as_notice(item, "The spec was not updated"):
            core.consent.require(caller, o.SPEC_REPLAY, "files:write")
            await asyncio.to_thread(write_back, file, outcome.healed)
            item.updated = True
    with _as_notice(item, "The times were not written"):
        await _compare(core, caller, file, item)


@contextmanager
def _as_notice(item: r.Replayed, lack: str) -> Iterator[None]:
    """The verdict stands, whatever happens to the files around it."""
    try:
        yield
    except Exception as error:
        if not isinstance(error, GapreelError | OSError):
            log.exception(lack)
        item.notices.append(f"{lack}: {GapreelError.from_exception(error).message}")


async def _compare(core: Core, caller: Caller, file: SpecFile, item: r.Replayed) -> None:
    """`files:write` is for new files, so only the owner replaces an earlier one."""
    from gapreel.features.replay.compare import write_compare

    if core.consent.holds(caller, "files:write"):
        path = await asyncio.to_thread(write_compare, file.spec, item, replace=caller.is_owner)
        item.compare_path = str(path)


async def _reel(core: Core, caller: Caller, recording_id: str) -> str:
    folder = core.library.folder(recording_id)
    timeline = await core.open_recordings.timeline(folder)
    order = order_for(timeline, a.RecExport())
    export = await core.exports.request(folder, timeline, order, caller, _REEL_WAIT_MS)
    return require_ready(export).path


async def _picture(
    core: Core,
    caller: Caller,
    spec: Spec,
    failure: r.ReplayFailure,
    recording_id: str,
    at_ms: int | None,
) -> None:
    from gapreel.features.replay import side_by_side

    folder = core.library.folder(recording_id)
    timeline = await core.open_recordings.timeline(folder)
    at_ms = timeline.duration_ms if at_ms is None else at_ms
    if now := await asyncio.to_thread(side_by_side.frame, folder, timeline, at_ms):
        recorded = await _recorded(core, caller, spec, (failure.step or 1) - 1)
        path = folder.path / "frames" / "failure.jpg"
        await asyncio.to_thread(side_by_side.save, path, failure, now, recorded)
        failure.frame_path = str(path)


async def _recorded(core: Core, caller: Caller, spec: Spec, index: int) -> Image | None:
    """A spec can name any recording, so looking into that one takes `rec:read`."""
    from gapreel.features.replay.side_by_side import recorded_frame

    recording_id = spec.recorded and spec.recorded.recording_id
    if recording_id and core.consent.holds(caller, "rec:read"):
        with suppress(GapreelError, OSError):
            folder = core.library.folder(recording_id)
            timeline = await core.open_recordings.timeline(folder)
            return await asyncio.to_thread(recorded_frame, folder, timeline, spec.steps, index)
    return None

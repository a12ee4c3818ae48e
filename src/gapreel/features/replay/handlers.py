"""Replaying specs, one after another."""

from __future__ import annotations

import asyncio
import re
from collections.abc import Sequence
from typing import TYPE_CHECKING

from gapreel.browser.acts.pages import full_url
from gapreel.features import services as s
from gapreel.features.exports import Exports
from gapreel.features.handlers import handles
from gapreel.features.replay.spare import Spare
from gapreel_sdk import arguments as a
from gapreel_sdk import operations as o
from gapreel_sdk import results as r
from gapreel_sdk.errors import GapreelError

if TYPE_CHECKING:
    from gapreel.features.replay.spec.reader import SpecFile


@handles(o.SPEC_REPLAY)
async def replay(
    asked: a.SpecReplay,
    caller: s.Caller,
    daemon: s.DaemonState,
    consent: s.Gate,
    library: s.Library,
    exports: Exports,
    browsers: s.Browsers,
    acts: s.Acts,
    spare: Spare,
) -> r.Replays:
    from gapreel.features.replay.replayer import Replayer
    from gapreel.features.replay.suite import check_params, read_suite

    base_url = asked.base_url and _site(asked.base_url)
    suite = await asyncio.to_thread(read_suite, caller, asked.paths)
    check_params(suite, asked)
    files = [each for each in suite if not isinstance(each, r.Replayed)]
    if asked.update and files and not asked.check:
        _confirm_update(consent, caller, files)
    replayer = Replayer(library, exports, consent, browsers, acts, spare, caller, asked, base_url)
    items: list[r.Replayed] = []
    for entry in suite:
        if isinstance(entry, r.Replayed):
            items.append(entry)
            continue
        item = _not_yet_run(entry)
        try:
            await replayer.run(entry, item, is_last=entry is files[-1])
        except GapreelError as error:
            daemon.require_running("replay")
            # Results that are in must not be lost, nor their steps done again by a repeated call.
            if error.code == "control_stopped" or not any(each.recording_id for each in items):
                raise
            found = f"{error.message} {error.next}"
            item.failure = r.ReplayFailure(code=error.code, expected="a start", found=found)
        items.append(item)
    return r.Replays(passed=all(item.passed for item in items), items=items)


def _site(text: str) -> str:
    from gapreel.features.replay.spec.checking import is_site

    if is_site(url := full_url(text)) and not re.search(r"[?#].| ", url):
        return url
    raise GapreelError(
        "invalid_request",
        "The base URL is not the address of a site.",
        "Give one such as http://localhost:3000, with no query.",
    )


def _confirm_update(consent: s.Gate, caller: s.Caller, files: Sequence[SpecFile]) -> None:
    """Asked before any step, so that the repeated call does not do the steps a second time."""
    consent.require(caller, o.SPEC_REPLAY, "files:write")
    which = files[0].path.name if len(files) == 1 else f"{len(files)} specs"
    cause = f"Rewrite the locators in {which} that no longer match, if the replay passes."
    consent.confirm(caller, o.SPEC_REPLAY, {"update": [str(f.path) for f in files]}, cause)


def _not_yet_run(file: SpecFile) -> r.Replayed:
    spec = file.spec
    return r.Replayed(
        path=str(file.path),
        name=spec.name or file.path.stem,
        passed=False,
        steps=len(spec.steps),
        steps_done=0,
        params=list(spec.params),
        recorded_ms=spec.recorded.duration_ms if spec.recorded else None,
        replay_ms=0,
        failure=None,
    )

"""Links to packages."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

from gapreel.features.core import Core, handles
from gapreel.features.exports.order import order_for
from gapreel.features.narration.speaker import speaker_for
from gapreel.features.sharing.place import place_in_settings
from gapreel.features.sharing.records import draft_for
from gapreel.recording.caller import Caller
from gapreel_sdk import arguments as a
from gapreel_sdk import operations as o
from gapreel_sdk import results as r
from gapreel_sdk.errors import GapreelError
from gapreel_sdk.settings import SHARE_EXPIRES_S

_LOOK_MS = 200


@handles(o.SHARE_CREATE)
async def create(core: Core, caller: Caller, asked: a.ShareCreate) -> r.Share:
    place = place_in_settings(core.home)
    expires_s = _lifetime(core, caller, asked.expires_s)
    folder = await core.open_recordings.folder(caller, asked.recording_id)
    timeline = await core.open_recordings.timeline(folder)
    speaker = await speaker_for(core, caller) if asked.narrate else None
    order = order_for(timeline, _as_export(asked), speaker)

    async def pack(progress: Callable[[float], None]) -> r.Export:
        progress(0)
        export = await core.exports.request(folder, timeline, order, caller, _LOOK_MS)
        try:
            while export.status == "rendering":
                progress(export.progress)
                export = await core.exports.get(folder, export.export_id, _LOOK_MS)
        finally:
            if export.status == "rendering":
                # Without the owner's rights, so that it goes on if someone else waits for it.
                with suppress(GapreelError):
                    await core.exports.cancel(
                        folder, export.export_id, replace(caller, kind="script")
                    )
        if export.status != "ready":
            code = export.error_code or "export_failed"
            cause = (export.error or f"It was {export.status}.").removesuffix(f" [{code}]")
            again = "Share another." if code == "not_found" else "Then share it again."
            raise GapreelError(code, f"The package was not made. {cause}", again)
        return export

    request = (caller.name, folder.id, repr(order.identity), expires_s, place)
    draft = draft_for(timeline, caller.name, place, expires_s)
    return await core.shares.create(request, draft, pack, asked.wait_ms)


@handles(o.SHARE_LIST)
async def listing(core: Core, caller: Caller, asked: a.ShareList) -> r.Shares:
    return await core.shares.listing(caller, asked.recording_id)


@handles(o.SHARE_REVOKE)
async def revoke(core: Core, caller: Caller, asked: a.ShareRevoke) -> r.ShareRevoked:
    return await core.shares.revoke(caller, asked.share_id)


def _lifetime(core: Core, caller: Caller, asked_s: int | None) -> int:
    usual_s = SHARE_EXPIRES_S.read(core.home)
    if asked_s and asked_s > usual_s and not caller.is_owner:
        raise GapreelError(
            "invalid_request",
            f"The user lets a link last at most {usual_s} s.",
            "Lower expires_s, or leave it out.",
        )
    return asked_s or usual_s


def _as_export(asked: a.ShareCreate) -> a.RecExport:
    return a.RecExport(
        asked.recording_id,
        asked.profile,
        asked.purpose,
        range=asked.range,
        package=True,
        narrate=asked.narrate,
        details=asked.details,
    )

"""Links to packages."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

from gapreel.features import services as s
from gapreel.features.exports import Exports, no_such_export, recording_of
from gapreel.features.handlers import handles
from gapreel.features.narration import Voices
from gapreel.features.reels import order_for
from gapreel.features.sharing.place import place_in_settings
from gapreel.features.sharing.records import draft_for
from gapreel.features.sharing.shares import Shares
from gapreel_sdk import arguments as a
from gapreel_sdk import operations as o
from gapreel_sdk import results as r
from gapreel_sdk.errors import GapreelError
from gapreel_sdk.settings import SHARE_EXPIRES_S

_LOOK_MS = 200


@handles(o.SHARE_CREATE)
async def create(
    asked: a.ShareCreate,
    caller: s.Caller,
    home: s.Home,
    recordings: s.OpenRecordings,
    exports: Exports,
    shares: Shares,
    voices: Voices,
) -> r.Share:
    place = place_in_settings(home)
    expires_s = _lifetime(home, caller, asked.expires_s)
    recording_id = _recording_of(asked)
    folder, timeline = await recordings.read(caller, recording_id, look=True)
    made = await exports.get(folder, asked.export_id) if asked.export_id else None
    if made and not made.package_path:
        raise GapreelError(
            "invalid_request", f"{made.export_id} has no package.", "Export it with a package."
        )
    speaker = await voices.speaker_for(caller) if asked.narrate else None
    order = order_for(timeline, _as_export(asked), speaker)

    async def pack(progress: Callable[[float], None]) -> r.Export:
        progress(0)
        export = made or await exports.request(folder, timeline, order, caller, _LOOK_MS)
        try:
            while export.status == "rendering":
                progress(export.progress)
                export = await exports.get(folder, export.export_id, _LOOK_MS)
        finally:
            if export.status == "rendering":
                # Without the owner's rights, so that it goes on if someone else waits for it.
                with suppress(GapreelError):
                    await exports.cancel(folder, export.export_id, replace(caller, kind="script"))
        if export.status != "ready":
            code = export.error_code or "export_failed"
            cause = (export.error or f"It was {export.status}.").removesuffix(f" [{code}]")
            again = "Share another." if code == "not_found" else "Then share it again."
            raise GapreelError(code, f"The package was not made. {cause}", again)
        return export

    request = (caller.name, folder.id, asked.export_id or repr(order.identity), expires_s, place)
    draft = draft_for(timeline, caller.name, place, expires_s)
    return await shares.create(request, draft, pack, asked.wait_ms)


@handles(o.SHARE_LIST)
async def listing(asked: a.ShareList, caller: s.Caller, shares: Shares) -> r.Shares:
    return await shares.listing(caller, asked.recording_id)


@handles(o.SHARE_REVOKE)
async def revoke(asked: a.ShareRevoke, caller: s.Caller, shares: Shares) -> r.ShareRevoked:
    return await shares.revoke(caller, asked.share_id)


def _recording_of(asked: a.ShareCreate) -> str | None:
    if not asked.export_id:
        return asked.recording_id
    if _as_export(asked) != _as_export(a.ShareCreate()):
        raise GapreelError(
            "invalid_request",
            "A finished export is shared as it is.",
            "Give either export_id or the options for a new one.",
        )
    if not (recording_id := recording_of(asked.export_id)):
        raise no_such_export(asked.export_id)
    return recording_id


def _lifetime(home: s.Home, caller: s.Caller, asked_s: int | None) -> int:
    usual_s = SHARE_EXPIRES_S.read(home)
    if asked_s and asked_s > usual_s and not caller.is_owner:
        raise GapreelError(
            "invalid_request",
            f"The user lets a link last at most {usual_s} s.",
            "Lower expires_s, or leave it out.",
        )
    return asked_s or usual_s


def _as_export(asked: a.ShareCreate) -> a.RecExport:
    plain = a.RecExport(
        None, asked.profile, asked.purpose, range=asked.range, max_seconds=asked.max_seconds
    )
    return replace(plain, package=True, narrate=asked.narrate, details=asked.details)

"""The routes that give a recording's files and pictures."""

from __future__ import annotations

import asyncio
import re
from pathlib import Path

from starlette.requests import Request
from starlette.responses import FileResponse, Response, StreamingResponse
from starlette.types import Message, Receive, Scope, Send

from gapreel.consent.passes import PASS_ROUTE
from gapreel.daemon.answers import failure
from gapreel.daemon.routes import Access, Routes
from gapreel.features import services as s
from gapreel.features.evidence import zipped
from gapreel.features.exports import Exports, no_such_export, recording_of
from gapreel.features.permissions import Control
from gapreel.features.reels import THUMBNAIL_WIDTH, frames_of_step, thumbnail
from gapreel.media.stills import jpeg_of
from gapreel_sdk.errors import GapreelError
from gapreel_sdk.operations import REC_GET

_STEP_FRAME = re.compile(r"frames/(evt-[0-9]{3,9})\.(?:before|after)\.jpg")
"""Spans name these, so they are made when first asked for."""
_INERT = {
    "X-Content-Type-Options": "nosniff",
    "Content-Security-Policy": "sandbox",
    "Cache-Control": "no-store",
}


class _WhileAllowed(Response):
    """A download that breaks off when its caller is stopped or loses the scope."""

    def __init__(self, control: Control, download: Response) -> None:
        self._control = control
        self._download = download

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        has_begun = False

        async def noting(message: Message) -> None:
            nonlocal has_begun
            has_begun = True
            await send(message)

        sending = self._download(scope, receive, noting)
        try:
            await self._control.stoppable(scope["caller"], REC_GET.scope, sending, cancel=True)
        except GapreelError as error:
            if not has_begun:
                await failure(error)(scope, receive, send)


def add_file_routes(routes: Routes) -> None:
    @routes.http("/library/recordings/{recording_id}/files/{path:path}", Access.TOKEN, "GET")
    async def file(
        request: Request,
        caller: s.Caller,
        library: s.Library,
        recordings: s.OpenRecordings,
        consent: s.Gate,
        control: Control,
    ) -> Response:
        consent.require(caller, REC_GET)
        return _WhileAllowed(control, await _stored(library, recordings, request))

    @routes.http(PASS_ROUTE, Access.PASS, "GET")
    async def media(request: Request, library: s.Library, recordings: s.OpenRecordings) -> Response:
        return await _stored(library, recordings, request)

    @routes.http("/library/recordings/{recording_id}/thumbnail", Access.OWNER, "GET")
    async def poster(
        request: Request, library: s.Library, recordings: s.OpenRecordings
    ) -> Response:
        folder = library.folder(request.path_params["recording_id"])
        if folder.id in recordings.open:
            return await _live(recordings, folder.id, THUMBNAIL_WIDTH)
        await recordings.settled(folder.id)
        jpeg = await asyncio.to_thread(thumbnail, folder, lambda: library.timeline(folder))
        return Response(jpeg, headers=_INERT, media_type="image/jpeg")

    @routes.http("/library/recordings/{recording_id}/packages/{export_id}", Access.OWNER, "GET")
    async def package(request: Request, library: s.Library, exports: Exports) -> Response:
        folder = library.folder(request.path_params["recording_id"])
        export_id = request.path_params["export_id"]
        export = recording_of(export_id) and await exports.get(folder, export_id)
        if not (export and export.package_path):
            raise no_such_export(export_id)
        blocks = zipped(Path(export.package_path))
        return StreamingResponse(blocks, headers=_INERT, media_type="application/zip")

    @routes.http("/library/recordings/{recording_id}/live", Access.OWNER, "GET")
    async def live(request: Request, recordings: s.OpenRecordings) -> Response:
        return await _live(recordings, request.path_params["recording_id"])


async def _live(
    recordings: s.OpenRecordings, recording_id: str, width: int | None = None
) -> Response:
    recording = recordings.open.get(recording_id)
    if not (recording and recording.film):
        raise GapreelError(
            "not_recording", "That recording is not being filmed now.", "Use rec_frames."
        )
    image = await recordings.picture(recording)
    jpeg = await asyncio.to_thread(jpeg_of, image, width)
    return Response(jpeg, headers=_INERT, media_type="image/jpeg")


async def _stored(library: s.Library, recordings: s.OpenRecordings, request: Request) -> Response:
    folder = library.folder(request.path_params["recording_id"])
    path = request.path_params["path"]
    if (frame := _STEP_FRAME.fullmatch(path)) and not (folder.path / path).exists():
        timeline = await recordings.timeline(folder, until_now=True)
        await asyncio.to_thread(frames_of_step, folder, timeline, frame[1])
    return FileResponse(folder.file(path), headers=_INERT)

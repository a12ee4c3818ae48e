"""The envelope around every answer."""

from __future__ import annotations

import json
import logging
from collections.abc import AsyncIterator
from typing import Literal

from pydantic import BaseModel
from starlette.responses import Response, StreamingResponse

from gapreel_sdk.errors import GapreelError
from gapreel_sdk.results import Result

log = logging.getLogger(__name__)

_OPENING, _CLOSING = b'{"ok":true,"data":', b"}\n"
_PIECE_BYTES = 1 << 20


class Failure(BaseModel):
    ok: Literal[False]
    code: str
    message: str
    next: str
    retry: str


def _json_of(result: Result) -> str:
    return result.model_dump_json(exclude_unset=True)


def success_text(result: Result) -> str:
    return f'{{"ok":true,"data":{_json_of(result)}}}'


def failure_text(error: Exception) -> str:
    return json.dumps(told(error).envelope())


def success(result: Result | bytes) -> Response:
    """A large answer is sent in pieces, since each layer below would copy it whole."""
    data = result if isinstance(result, bytes) else _json_of(result).encode()
    if len(data) <= _PIECE_BYTES:
        return Response(_OPENING + data + _CLOSING, media_type="application/json")

    async def pieces() -> AsyncIterator[bytes]:
        yield _OPENING
        for at in range(0, len(data), _PIECE_BYTES):
            yield data[at : at + _PIECE_BYTES]
        yield _CLOSING

    length = {"Content-Length": str(len(_OPENING) + len(data) + len(_CLOSING))}
    return StreamingResponse(pieces(), headers=length, media_type="application/json")


def failure(error: Exception) -> Response:
    error = told(error)
    headers = {"WWW-Authenticate": "Bearer"} if error.code == "unauthorized" else None
    return Response(failure_text(error) + "\n", error.kind.http_status, headers, "application/json")


def told(error: Exception) -> GapreelError:
    if not isinstance(error, GapreelError):
        log.error("A call failed", exc_info=error)
    return GapreelError.from_exception(error)

"""The envelope around every answer."""

from __future__ import annotations

import json
import logging
from typing import Literal

from pydantic import BaseModel
from starlette.responses import Response

from gapreel_sdk.errors import GapreelError
from gapreel_sdk.results import Result

log = logging.getLogger(__name__)


class Failure(BaseModel):
    ok: Literal[False]
    code: str
    message: str
    next: str
    retry: str


def success_text(result: Result) -> str:
    return f'{{"ok":true,"data":{result.model_dump_json(exclude_unset=True)}}}'


def failure_text(error: Exception) -> str:
    return json.dumps(told(error).envelope())


def success(result: Result) -> Response:
    return Response(success_text(result) + "\n", media_type="application/json")


def failure(error: Exception) -> Response:
    error = told(error)
    headers = {"WWW-Authenticate": "Bearer"} if error.code == "unauthorized" else None
    return Response(failure_text(error) + "\n", error.kind.http_status, headers, "application/json")


def told(error: Exception) -> GapreelError:
    if not isinstance(error, GapreelError):
        log.error("A call failed", exc_info=error)
    return GapreelError.from_exception(error)

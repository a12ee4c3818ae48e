"""The OpenAPI description, built from the operations table when it is first asked for."""

from __future__ import annotations

from functools import cache
from typing import Any, Literal

from pydantic import TypeAdapter

from gapreel.daemon.answers import Failure
from gapreel_sdk.operations import OPERATIONS
from gapreel_sdk.version import __version__

_SESSION_HEADER = {
    "name": "Gapreel-Session",
    "in": "header",
    "description": "The caller's session key, percent-encoded. Default: cli.",
    "schema": {"type": "string", "maxLength": 200},
}
_MODE: Literal["validation"] = "validation"


@cache
def describe() -> dict[str, Any]:
    adapters: dict[str, TypeAdapter[Any]] = {"failure": TypeAdapter(Failure)}
    for name, operation in OPERATIONS.items():
        adapters[f"{name} arguments"] = operation.adapter
        adapters[f"{name} result"] = TypeAdapter(operation.result)
    schemas, definitions = TypeAdapter.json_schemas(
        [(key, _MODE, adapter) for key, adapter in adapters.items()],
        ref_template="#/components/schemas/{model}",
    )

    def path(name: str) -> dict[str, Any]:
        answer = {
            "type": "object",
            "required": ["ok", "data"],
            "properties": {"ok": {"const": True}, "data": schemas[f"{name} result", _MODE]},
        }
        return {
            "operationId": name,
            "summary": OPERATIONS[name].summary,
            "parameters": [_SESSION_HEADER],
            "requestBody": _json(schemas[f"{name} arguments", _MODE]),
            "responses": {
                "200": {"description": "Done.", **_json(answer)},
                "default": {"description": "Refused.", **_json(schemas["failure", _MODE])},
            },
        }

    return {
        "openapi": "3.1.0",
        "info": {"title": "Gapreel", "version": __version__},
        "security": [{"token": []}],
        "paths": {f"/tools/{name}": {"post": path(name)} for name in OPERATIONS},
        "components": {
            "schemas": definitions["$defs"],
            "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}},
        },
    }


def _json(schema: dict[str, Any]) -> dict[str, Any]:
    return {"content": {"application/json": {"schema": schema}}}

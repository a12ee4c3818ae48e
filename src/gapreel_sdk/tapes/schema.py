"""The tape's JSON Schema. `python -m gapreel_sdk.tapes.schema` renews the published copy."""

from __future__ import annotations

import json
from pathlib import Path

from gapreel_sdk.tapes.assertions import KINDS, TYPES
from gapreel_sdk.tapes.model import Tape

PUBLISHED = Path(__file__).with_name("tape.schema.json")


def schema_text() -> str:
    schema = Tape.model_json_schema()
    parts = schema.pop("$defs")
    for part in (schema, *parts.values()):
        for field in part["properties"].values():
            field.pop("title", None)
    for kind in KINDS:
        parts[kind.__name__].setdefault("required", []).insert(0, "type")
    in_one_line = {"type": "string", "pattern": f"^({'|'.join(TYPES)})(=|$)"}
    assertions = schema["properties"]["assertions"]
    assertions |= {"minItems": 1, "items": {"oneOf": [*assertions["items"]["oneOf"], in_one_line]}}
    head = {"$schema": "https://json-schema.org/draft/2020-12/schema", "title": "Gapreel tape"}
    return json.dumps({**head, **schema, **head, "$defs": parts}, indent=2) + "\n"


if __name__ == "__main__":
    PUBLISHED.write_text(schema_text(), encoding="utf-8")

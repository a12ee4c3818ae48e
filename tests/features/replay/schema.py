"""The spec's JSON Schema, for editors. They see a number in `007`, where the reader has text."""

from __future__ import annotations

import json
from typing import Any

from gapreel.features.replay.spec import model as m

_WHOLE = r"^\s*[-+]?[0-9][0-9_]*(\.0+)?\s*$"
_TRUTHS = ("y", "n", "t", "f", "yes", "no", "on", "off", "true", "false", "0", "1")
_TRUTH = "|".join("".join(f"[{c}{c.upper()}]" for c in word) for word in _TRUTHS)


def schema_text() -> str:
    schema = m.Spec.model_json_schema()
    parts = schema.pop("$defs")
    for part in (schema, *parts.values()):
        part["properties"] = {name: _as_typed(each) for name, each in part["properties"].items()}
    for kind, names in m.NEEDS_ONE.items():
        parts[kind.__name__]["anyOf"] = [{"required": [name]} for name in names]
    for kind, names in m.EXCLUSIVE.items():
        pairs = [[one, other] for at, one in enumerate(names) for other in names[at + 1 :]]
        parts[kind.__name__]["not"] = {"anyOf": [{"required": pair} for pair in pairs]}
    parts["Param"]["type"] = ["object", "null"]
    fields = schema["properties"]
    fields["version"] = {"enum": [m.VERSION, str(m.VERSION), f"{m.VERSION}.0"]}
    fields["params"] |= {"type": ["object", "null"], "additionalProperties": False}
    # With oneOf, an editor would list why a step is none of the other fourteen kinds.
    fields["steps"]["items"] = {
        "type": "object",
        "required": ["do"],
        "properties": {"do": {"enum": list(m.KINDS)}},
        "allOf": [
            {
                "if": {"required": ["do"], "properties": {"do": {"const": name}}},
                "then": {"$ref": f"#/$defs/{kind.__name__}"},
            }
            for name, kind in m.KINDS.items()
        ],
    }
    head = {"$schema": "https://json-schema.org/draft/2020-12/schema", "title": "Gapreel spec"}
    return json.dumps({**head, **schema, **head, "$defs": parts}, indent=2) + "\n"


def _as_typed(field: dict[str, Any]) -> dict[str, Any]:
    field = {name: value for name, value in field.items() if name != "title"}
    if field.get("default", "") is None:
        # What is optional is left out, never null.
        del field["default"]
        field |= field.pop("anyOf")[0]
    if "items" in field:
        field["items"] = _as_typed(field["items"])
    if "prefixItems" in field:
        field["items"] = _as_typed(field.pop("prefixItems")[0])
    match field.get("type"):
        case "string" if not field.keys() & {"enum", "const"}:
            field["type"] = ["string", "number", "boolean", "null"]
        case "integer":
            field |= {"type": ["integer", "string"], "pattern": _WHOLE}
        case "boolean":
            kinds = ["boolean", "string", "integer"]
            field |= {"type": kinds, "pattern": f"^({_TRUTH})$", "minimum": 0, "maximum": 1}
    return field

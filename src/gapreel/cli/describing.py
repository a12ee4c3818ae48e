"""Every verb as plain data, from the operations table and from the modules with verbs in them.

Loading the models would double the start-up time of a verb, so the command line reads the copy in
verbs.json, which `python -m tests.reference` writes. It comes here only for a verb not in there.
"""

from __future__ import annotations

import json
from collections.abc import Iterator
from importlib import import_module
from pathlib import Path
from typing import Any

from gapreel.cli.door import PRESENTERS, PROGRAMS, Data
from gapreel.cli.spellings import MAX_SECONDS_HELP, PROFILE_HELP, TARGET_HELP
from gapreel_sdk.operations import OPERATIONS, Operation, Verb

_OWN_MODULES = (
    "init",
    "play",
    "completion",
    "run",
    "demo",
    "daemon",
    "doctor",
    "call",
    "mcp",
    "setup",
    "config",
    "tape_test",
)
# Notes that hold in every verb that has none of its own. A positional argument is in capitals.
_USUAL = {
    "ELEMENT": "A snapshot's ref such as e12, ROLE:TEXT, or a CSS selector.",
    "RECORDING_ID": "ID  A recording's id, or `last`. Default: this session's.",
    "recording_id": "--recording ID  Another open recording.",
    "target": f"{TARGET_HELP} [default: terminal]",
    "label": "A title for the recording.",
    "project": "The project's name in the library.",
    "profile": PROFILE_HELP,
    "max_seconds": f"N  {MAX_SECONDS_HELP}",
    "purpose": "evidence keeps the stored pixels; demo draws captions and a pointer.",
    "from_action": "Begin at this step, such as evt-003.",
    "to_action": "End with this step.",
    "turn": "N",
    "narrate": "Speak the steps.",
    "trace_id": "Your trace: 32 hex digits.",
    "span_id": "Your span: 16 hex digits.",
    "limit": "How many to give.",
    "offset": "How many to pass over.",
    "tab": "REF  Default: the current tab.",
    "intent": "TEXT  The step's label.",
    "timeout_ms": "MS  How long to wait, in milliseconds.",
    "verdict": "Only those with this verdict.",
    "severity": "A critical mark fails the recording.",
    "errors_only": "Leave out what went well.",
    "URL": "The page's address.",
    "TAB": "A tab's ref, from `gapreel browser tab-list`.",
    "KEY": "Such as Enter or Control+a.",
    "VALUE": "The text to put there, unless --secret names it.",
    "PATHS": "FILE  The files to give.",
    "URL_PATTERN": "Only those whose URL or path matches this glob.",
    "double": "Click twice.",
    "dy": "PIXELS  How far down. Below zero, it goes up.",
    "dx": "PIXELS  How far to the right.",
    "method": "Such as POST.",
    "EXPRESSION": "The JavaScript to run.",
    "APPROVAL_ID": "ID  From `gapreel approvals list`.",
    "ISSUE_ID": "ID  From `gapreel issues list`.",
    "scopes": "--scope SCOPE  A scope, or a family such as 'rec:*'.",
}


def describe_verbs() -> dict[str, Data]:
    features = sorted(Path(__file__).parents[1].glob("features/*/verbs.py"))
    own = [f"gapreel.cli.{name}" for name in _OWN_MODULES]
    own.append("gapreel.tui.verbs")
    modules = [*own, *(f"gapreel.features.{path.parent.name}.verbs" for path in features)]
    for module in modules:
        import_module(module)
    written = {
        words: {"module": module}
        for module in modules
        for words, (function, _) in PROGRAMS.items()
        if function.__module__ == module
    }
    declared = {
        verb.words: _describe(operation, verb) | written.get(verb.words, {})
        for operation in OPERATIONS.values()
        for verb in operation.verbs
    }
    # Help keeps this order within a group that has no headings.
    first = {words: each for words, each in written.items() if each["module"] in own}
    return first | declared | {w: each for w, each in written.items() if w not in declared}


def index_text() -> str:
    """A verb to a line, so that changes to different verbs merge."""
    lines = (json.dumps({words: each})[1:-1] for words, each in describe_verbs().items())
    return "{\n" + ",\n".join(lines) + "\n}\n"


def _describe(operation: Operation[..., Any, Any], verb: Verb) -> Data:
    presenter = PRESENTERS.get(operation.name)
    return {
        "operation": operation.name,
        "module": presenter and presenter.__module__,
        "about": verb.about or operation.summary,
        "starts": operation.begins_work if verb.starts is None else verb.starts,
        "fixed": verb.fixed,
        "prints": verb.prints,
        "parameters": list(_parameters(operation.adapter.json_schema(), verb)),
    }


def _parameters(schema: Data, verb: Verb) -> Iterator[Data]:
    fields: dict[str, Data] = {}
    for name, field in schema["properties"].items():
        fields |= {"from_action": {}, "to_action": {}} if name == "range" else {name: field}
    if "selector" in fields:
        naming = ("ref", "selector", "role", "text")
        fields = {name: fields[name] for name in fields if name not in naming} | {"element": {}}
    if unknown := {*verb.left_out, *verb.notes} - fields.keys():
        raise LookupError(f"`{verb.words}` names {sorted(unknown)}, which are not its arguments.")
    for word in verb.positionals:
        name = word.strip("[]").lower()
        note = verb.notes.get(name) or _USUAL.get(name.upper(), "")
        yield _parameter(name, fields.pop(name), note, required="[" not in word) | {"flags": []}
    for name, field in fields.items():
        if name not in verb.left_out:
            note = verb.notes.get(name) or _USUAL.get(name, "")
            yield _parameter(name, field, note, required=name in schema.get("required", ()))


def _parameter(name: str, field: Data, note: str, *, required: bool) -> Data:
    note, _, default = note.partition("[default: ")
    spelling, _, about = note.partition("  ")
    if not (spelling.startswith("-") or spelling.isupper()):
        spelling, about = "", note
    words = spelling.split()
    shape = {"type": "string"} if name == "turn" else field.get("anyOf", [field])[0]
    flag = name.replace("_", "-")
    can_be_denied = shape.get("type") == "boolean" and field.get("default") is not False
    usual = f"--{flag}/--no-{flag}" if can_be_denied else f"--{flag}"
    return {
        "name": name,
        "type": shape.get("enum") or shape.get("type", "string"),
        "flags": [word for word in words if word[0] == "-"] or [usual],
        "metavar": next((word for word in words if word[0] != "-"), None),
        "help": about.strip() or field.get("description"),
        "required": required and not default,
        "default": default.removesuffix("]") or field.get("default"),
    }

"""Every verb as plain data, from the operations table and from the modules with verbs in them.

Loading the models would take several times as long as a verb does, so the command line reads the
copy in verbs.json, which `python -m tests.reference` writes. It comes here for a verb not in there.
"""

from __future__ import annotations

import inspect
import json
from collections.abc import Iterator
from importlib import import_module
from pathlib import Path
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

from gapreel.cli.commands import Parameter
from gapreel.cli.door import PRESENTERS, PROGRAMS, Data
from gapreel.cli.options import Argument, Option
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
_TYPES = {str: "string", int: "integer", float: "number", bool: "boolean", Path: "path"}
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
    declared = {
        verb.words: _describe(operation, verb)
        for operation in OPERATIONS.values()
        for verb in operation.verbs
    }
    written = {
        words: _with_program(declared.get(words, {}), function) | settings
        for module in modules
        for words, (function, settings) in PROGRAMS.items()
        if function.__module__ == module
    }
    # Help keeps this order within a group that has no headings.
    first = {words: each for words, each in written.items() if each["module"] in own}
    return first | declared | written


def index_text() -> str:
    """A verb to a line, so that changes to different verbs merge."""
    verbs = ",\n".join(json.dumps({words: each})[1:-1] for words, each in describe_verbs().items())
    library = json.dumps([name for name, each in OPERATIONS.items() if each.of_the_library])
    return f'{{"of_the_library": {library},\n"verbs": {{\n{verbs}\n}}}}\n'


def _with_program(declared: Data, function: Any) -> Data:
    """Its own parameters replace those of the same name, and the others follow."""
    written = list(inspect.signature(function, eval_str=True).parameters.values())[1:]
    own = {each.name: _written(each) for each in written if each.kind is each.POSITIONAL_OR_KEYWORD}
    parameters = {each["name"]: each for each in declared.get("parameters", ())} | own
    return declared | {
        "module": function.__module__,
        "about": inspect.getdoc(function) or declared["about"],
        "parameters": list(parameters.values()),
        "own": list(own),
    }


def _written(parameter: inspect.Parameter) -> Data:
    kind, required = parameter.annotation, parameter.default is parameter.empty
    notes = Argument() if required else Option()
    if get_origin(kind) is Annotated:
        kind, notes = get_args(kind)
    if get_origin(kind) in (Union, UnionType):
        (kind,) = (each for each in get_args(kind) if each is not NoneType)
    if multiple := get_origin(kind) is list:
        (kind,) = get_args(kind)
    told = vars(notes)
    if isinstance(notes, Option):
        told = told | _spelt(parameter.name, notes.flags, can_be_denied=kind is bool)
    return _stored(
        name=parameter.name,
        type=list(get_args(kind)) if get_origin(kind) is Literal else _TYPES[kind],
        multiple=multiple,
        required=required,
        default=None if required else parameter.default,
        **told,
    )


def _spelt(name: str, flags: list[str], *, can_be_denied: bool) -> Data:
    """`--on/--off` is a switch's flag and its denial."""
    usual = name.replace("_", "-")
    flags = flags or [f"--{usual}/--no-{usual}" if can_be_denied else f"--{usual}"]
    pairs = [flag.partition("/")[::2] for flag in flags]
    return {"flags": [on for on, _ in pairs], "denials": [off for _, off in pairs if off]}


def _stored(**fields: Any) -> Data:
    """What differs from a `Parameter`'s defaults."""
    usual: Data = Parameter._field_defaults | {"flags": [], "denials": []}
    return {name: value for name, value in fields.items() if (name, value) not in usual.items()}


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
        yield _parameter(name, fields.pop(name), note, required="[" not in word, is_option=False)
    for name, field in fields.items():
        if name not in verb.left_out:
            note = verb.notes.get(name) or _USUAL.get(name, "")
            yield _parameter(name, field, note, required=name in schema.get("required", ()))


def _parameter(
    name: str, field: Data, note: str, *, required: bool, is_option: bool = True
) -> Data:
    note, _, default = note.partition("[default: ")
    spelling, _, about = note.partition("  ")
    if not (spelling.startswith("-") or spelling.isupper()):
        spelling, about = "", note
    words = spelling.split()
    shape = {"type": "string"} if name == "turn" else field.get("anyOf", [field])[0]
    kind = shape.get("enum") or shape.get("type", "string")
    can_be_denied = kind == "boolean" and field.get("default") is not False
    flags = [word for word in words if word[0] == "-"]
    return _stored(
        name=name,
        type="string" if kind == "array" else kind,
        multiple=kind == "array",
        required=required and not default,
        default=default.removesuffix("]") or field.get("default"),
        metavar=next((word for word in words if word[0] != "-"), None),
        help=about.strip() or field.get("description"),
        **(_spelt(name, flags, can_be_denied=can_be_denied) if is_option else {}),
    )

"""The public surface, one promise to a line.

`python -m tests.formats.surface` adds what is new to surface.txt. It removes nothing, and adds
nothing while a promise is broken.
"""

import inspect
import re
import sys
import tempfile
from itertools import count
from pathlib import Path
from typing import get_args, get_type_hints

from typing_extensions import is_typeddict

import gapreel_sdk
from gapreel.cli.commands import SHARED, Command
from gapreel.consent.scopes import SCOPES
from gapreel.daemon.app import build_app
from gapreel.daemon.assembly import assemble
from gapreel.recording.library import Library
from gapreel_sdk import arguments, cdp, results
from gapreel_sdk.errors import ERRORS
from gapreel_sdk.home import Home
from gapreel_sdk.operations import OPERATIONS
from gapreel_sdk.settings import SETTINGS

PATH = Path(__file__).with_name("surface.txt")
TYPESCRIPT = Path(__file__).parents[2] / "src" / "gapreel_ts" / "src" / "index.ts"


def takes(owner, name, required):
    return f"{owner} takes {name} {'required' if required else 'optional'}"


def shapes(schema, definitions):
    """What a schema may be, with its references followed."""
    if "$ref" in schema:
        yield from shapes(definitions[schema["$ref"].rpartition("/")[2]], definitions)
    elif options := schema.get("anyOf") or schema.get("oneOf"):
        for each in options:
            yield from shapes(each, definitions)
    else:
        yield schema


def argument_facts(owner, schema, definitions):
    for shape in shapes(schema, definitions):
        for value in shape.get("enum", [shape["const"]] if "const" in shape else []):
            yield f"{owner} as {value}"
        if "items" in shape:
            yield from argument_facts(owner, shape["items"], definitions)
        for name, field in shape.get("properties", {}).items():
            yield takes(owner, name, name in shape.get("required", ()))
            yield from argument_facts(f"{owner} takes {name}", field, definitions)


def result_fields(schema, definitions, within=()):
    for shape in shapes(schema, definitions):
        if shape in within:
            continue
        for inner in (shape.get("items"), shape.get("additionalProperties")):
            if isinstance(inner, dict):
                yield from result_fields(inner, definitions, within)
        for name, field in shape.get("properties", {}).items():
            yield name
            yield from (f"{name}.{x}" for x in result_fields(field, definitions, (*within, shape)))


def operations():
    for name, operation in OPERATIONS.items():
        yield (owner := f"operation {name}")
        listed_in = ("all", *operation.profiles) if operation.is_tool else ()
        yield from (f"{owner} is in the MCP profile {profile}" for profile in listed_in)
        taken, given = operation.adapter.json_schema(), operation.result.model_json_schema()
        yield from argument_facts(owner, taken, taken.get("$defs"))
        yield from (f"{owner} gives {path}" for path in result_fields(given, given.get("$defs")))


def routes():
    with tempfile.TemporaryDirectory() as scratch:
        services = assemble(Home(scratch), 1, [], "token")
        services[Library].close()
        for route in build_app(services, "key").routes:
            for method in getattr(route, "methods", {"WebSocket"}) - {"HEAD"}:
                yield f"route {method} {re.sub('{.*?}', '{}', route.path)}"


def verbs(command):
    """An argument is known by its position, and a flag by each of its spellings."""
    yield (owner := f"verb {command.path}")
    positions = count()
    shared = [] if command.is_group and command.words else [x for x in SHARED if x.name != "help"]
    for each in (*command.parameters, *shared):
        for name in [*each.flags, *each.denials] or [f"#{next(positions)}"]:
            yield takes(owner, name, each.required)
            yield from (f"{owner} takes {name} as {x}" for x in each.choices)
    for child in command.commands.values():
        yield from verbs(child)


def parameters(owner, function):
    yield owner
    given = inspect.signature(function).parameters.values()
    for position, each in enumerate(each for each in given if each.name != "self"):
        if each.kind is each.VAR_KEYWORD:
            (options,) = get_args(get_type_hints(function)[each.name])
            for name in options.__annotations__:
                yield takes(owner, name, name in options.__required_keys__)
            continue
        yield takes(owner, each.name, each.default is each.empty)
        if each.kind is not each.KEYWORD_ONLY:
            yield f"{owner} takes {each.name} at {position}"


def python_names():
    for module in (gapreel_sdk, cdp):
        for name in module.__all__:
            yield (owner := f"python {module.__name__}.{name}")
            if inspect.isclass(kind := getattr(module, name)):
                yield from members(owner, kind)
    for module in (arguments, results):
        for name, kind in inspect.getmembers(module, inspect.isclass):
            takes_it = is_typeddict(kind) or arguments.Arguments in kind.__mro__[1:]
            is_its = takes_it if module is arguments else issubclass(kind, results.Result)
            if is_its and kind.__module__.startswith("gapreel_sdk."):
                yield f"python {module.__name__}.{name}"


def members(owner, kind):
    # A recorder comes from one of its `start_` methods.
    if not kind.__module__.startswith(cdp.__name__):
        yield from parameters(owner, kind.__init__)
    for name in set(dir(kind)) - set(dir(Exception)):
        if name in OPERATIONS and kind is gapreel_sdk.Client:
            # AsyncClient has the very same ones.
            yield from parameters(f"{owner}.{name}", getattr(kind(home=PATH.parent), name))
        elif not name.startswith("_"):
            member = getattr(kind, name)
            is_method = inspect.isfunction(member) or inspect.ismethod(member)
            yield from parameters(f"{owner}.{name}", member) if is_method else [f"{owner}.{name}"]


def typescript_names():
    exports = re.findall(r"^export (?:type )?{(.*?)}", TYPESCRIPT.read_text(), re.M | re.S)
    return (f"typescript {name}" for name in re.findall(r"(\w+)\s*(?:,|$)", ",".join(exports)))


def present():
    return {
        *operations(),
        *routes(),
        *verbs(Command()),
        *(f"setting {name}" for name in SETTINGS),
        *(f"setting {name} from {s.variable}" for name, s in SETTINGS.items() if s.variable),
        *(f"error {code} HTTP {k.http_status} exit {k.exit_code}" for code, k in ERRORS.items()),
        *(f"scope {name}" for name in SCOPES),
        *python_names(),
        *typescript_names(),
    }


def broken(promised, now):
    """A required argument may become optional, and only something new may require a new one."""
    eased = {re.sub(" optional$", " required", line) for line in now}
    known = {re.sub(" (required|optional)$", "", line) for line in promised}
    demands = (line for line in now - promised if line.endswith(" required"))
    return sorted(
        [f"gone: {line}" for line in promised - now - eased]
        + [f"newly: {line}" for line in demands if line.rpartition(" takes ")[0] in known]
    )


def promises(path=PATH):
    return set(path.read_text(encoding="utf-8").splitlines())


def add(now, path=PATH):
    """Gives what is broken; if nothing is, the file gains what is new."""
    if not (faults := broken(promises(path), now)):
        lines = sorted(promises(path) | now)
        path.write_text("".join(f"{line}\n" for line in lines), encoding="utf-8", newline="\n")
    return faults


if __name__ == "__main__":
    sys.exit("\n".join(add(present())) or None)

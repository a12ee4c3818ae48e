"""`python -m tests.reference` writes the generated pages of docs/reference/ from the source."""

import json
import re
from pathlib import Path

from gapreel.cli.commands import INDEX, Command
from gapreel.cli.describing import describe_verbs, index_text
from gapreel.cli.help import value_name
from gapreel.consent.scopes import SCOPES
from gapreel.mcp.manifest import MANIFEST, manifest_text
from gapreel_sdk.errors import ERRORS
from gapreel_sdk.operations import OPERATIONS, OWNER
from gapreel_sdk.settings import SETTINGS

CLIENT = Path(__file__).parents[1] / "src" / "gapreel_sdk" / "client.py"
FOLDER = Path(__file__).parents[1] / "docs" / "reference"
GENERATED = "<!-- Generated from the source by `python -m tests.reference`. -->"


def table(headings, rows):
    lines = [headings, ["---"] * len(headings), *rows]
    cells = ([str(cell).replace("|", "\\|") for cell in line] for line in lines)
    return "\n".join(f"| {' | '.join(line)} |" for line in cells)


def verbs(command, path):
    if not command.is_group:
        yield path, command
    for name, child in command.commands.items():
        yield from verbs(child, [*path, name])


def verb_entry(path, verb):
    """One item of a list: the verb's usage, what it does, and each parameter that has help."""
    words, notes = [], []
    for parameter in verb.parameters:
        if not parameter.flags:
            names = [value_name(parameter) + "…" * parameter.multiple]
        else:
            names = [*parameter.flags, *parameter.denials]
        words.append(names[0] if parameter.required else f"[{'|'.join(names)}]")
        if parameter.help:
            # Markdown would take a placeholder such as <NAME> for a tag, and hide it.
            text = " ".join(parameter.help.split()).replace("<", "\\<")
            notes.append(f"  - `{'`, `'.join(names)}`: {text}")
    usage = " ".join(["gapreel", *path, *words])
    return "\n".join([f"- **`{usage}`**<br>{' '.join(verb.help.split())}", *notes])


def type_of(schema, definitions):
    if "$ref" in schema:
        fields = definitions[schema["$ref"].rpartition("/")[2]]["properties"].items()
        return (
            "{" + ", ".join(f"{name}: {type_of(each, definitions)}" for name, each in fields) + "}"
        )
    if "anyOf" in schema:
        kinds = (type_of(each, definitions) for each in schema["anyOf"])
        return " | ".join(kind for kind in kinds if kind != "null")
    if "enum" in schema or "const" in schema:
        return " | ".join(
            json.dumps(each).strip('"') for each in schema.get("enum") or [schema["const"]]
        )
    return schema.get("type", "any")


def operation_section(operation):
    schema = operation.adapter.json_schema()
    rows = [
        (
            f"`{name}`",
            f"`{type_of(field, schema.get('$defs'))}`",
            "required"
            if name in schema.get("required", ())
            else json.dumps(field["default"]).replace("null", ""),
            field.get("description", ""),
        )
        for name, field in schema["properties"].items()
    ]
    needs = {None: "No scope", OWNER: "Owner only"}.get(operation.scope, f"`{operation.scope}`")
    listed = ", ".join(["all", *operation.profiles]) if operation.is_tool else ""
    facts = f"{needs}; {operation.effect}." + (f" MCP: {listed}." if listed else "")
    parts = [f"## `{operation.name}`", f"{operation.summary} {facts}"]
    if rows:
        parts.append(table(("Argument", "Type", "Default", "Notes"), rows))
    parts.append("Gives " + ", ".join(f"`{name}`" for name in operation.result.model_fields) + ".")
    return "\n\n".join(parts)


def verbs_page():
    root = Command("", describe_verbs())
    groups = {name: each for name, each in root.commands.items() if each.is_group}
    alone = [verb_entry([n], each) for n, each in root.commands.items() if n not in groups]
    yield "Every verb also takes `--json`, `--session KEY` and `--help`."
    yield from ("## Single verbs", "\n".join(alone))
    for name, group in sorted(groups.items()):
        yield from (f"## `gapreel {name}`", group.help)
        yield "\n".join(verb_entry(*each) for each in verbs(group, [name]))


def operations_page():
    yield (
        "An operation has the same name and arguments as an MCP tool, a Python method, an HTTP "
        "route and `gapreel call NAME`. Python takes the arguments by name, or by position in the "
        "order shown. Each entry names the [scope](scopes.md) that the caller needs, and the MCP "
        "profiles that list it."
    )
    yield from map(operation_section, OPERATIONS.values())


def scopes_page():
    yield (
        "A scope is one thing that you allow an agent or a script to do. "
        "A plain Allow leaves out the dangerous ones. "
        "So does a family such as `rec:*`, or `*`: give each by its name. "
        "Revoking a family takes all of it."
    )
    rows = [(f"`{n}`", s.allows, s.data, "yes" * s.dangerous) for n, s in SCOPES.items()]
    yield table(("Scope", "Allows", "Where the data goes", "Dangerous"), rows)


def errors_page():
    yield (
        "Every error has a `code`, a `message` that names the cause, a `next` step and a `retry` "
        "hint. The table gives each code's HTTP status and the exit code of a verb that meets it."
    )
    rows = [(f"`{c}`", k.http_status, k.exit_code, k.retry, k.meaning) for c, k in ERRORS.items()]
    yield table(("Code", "HTTP", "Exit", "Retry", "Meaning"), rows)


def settings_page():
    yield (
        "`gapreel config set NAME VALUE` keeps a setting in `settings.toml` in the data folder. "
        "An environment variable wins over the file."
    )
    rows = [
        (f"`{name}`", s.variable and f"`{s.variable}`", json.dumps(s.default), s.about)
        for name, s in SETTINGS.items()
    ]
    yield table(("Setting", "Variable", "Default", "Meaning"), rows)


PAGES = {
    "verbs": verbs_page,
    "operations": operations_page,
    "scopes": scopes_page,
    "errors": errors_page,
    "settings": settings_page,
}


def render(name):
    return "\n\n".join([f"# {name.title()}", GENERATED, *PAGES[name]()]) + "\n"


def typed_client():
    """The client's source, with a line for each operation that shows type checkers its method."""
    lines = "".join(f"        {name} = _Method(o.{name.upper()})\n" for name in OPERATIONS)
    return re.sub(r"( +\w+ = _Method\(o\.\w+\)\n)+", lines, CLIENT.read_text("utf-8"))


if __name__ == "__main__":
    CLIENT.write_text(typed_client(), encoding="utf-8", newline="\n")
    INDEX.write_text(index_text(), encoding="utf-8", newline="\n")
    MANIFEST.write_text(manifest_text(), encoding="utf-8", newline="\n")
    for page in PAGES:
        (FOLDER / f"{page}.md").write_text(render(page), encoding="utf-8")

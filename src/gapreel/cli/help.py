"""Help pages: plain text that reads the same on a terminal and in a pipe."""

from __future__ import annotations

import shutil
import textwrap
from collections.abc import Iterator, Sequence
from typing import Any

import typer

from gapreel.cli.topics import EVERYDAY, EXAMPLES, HEADINGS

UNPLACED = "Other verbs"
Rows = Sequence[tuple[str, str]]

_NARROWEST, _WIDEST, _WIDEST_TERM = 40, 100, 22
_MOST_SPELT_OUT = 2
_SHARED = ("as_json", "session", "help")
_VALUE_NAMES = {
    "N": "limit offset retries interventions min_runs",
    "TEXT": "label prompt note details",
    "NAME": "project browser tool name",
    "STEP": "from_action to_action action_id id",
    "ID": "recording_id export_id",
    "HEX": "trace_id span_id",
    "MS": "at_ms",
    "WORDS": "query",
    "CODE": "error_code language",
    "FILE": "output",
    "DIR": "user_data_dir folder directory",
    "HOST": "site",
}
_VALUE_NAME = {name: value for value, names in _VALUE_NAMES.items() for name in names.split()}


def page(command: Any, words: str, *, brief: bool = False) -> str:
    """`words` are those after `gapreel`. A `brief` page has only the everyday verbs."""
    path = f"gapreel {words}".strip()
    paragraphs = (command.help or "").split("\n\n")
    parts = [_usage(command, path), *(_wrapped(" ".join(each.split())) for each in paragraphs)]
    shown = [each for each in command.params if not each.hidden and each.name not in _SHARED]
    if is_group(command):
        for heading, names in sections(command, words).items():
            if heading == EVERYDAY or not brief:
                parts.append(_table(heading, [(n, summary(command.commands[n])) for n in names]))
    arguments = [(value_name(each), _about(each)) for each in shown if is_argument(each)]
    options = [(_spelling(each), _about(each)) for each in shown if not is_argument(each)]
    parts += [_table("Arguments", arguments), "" if brief else _table("Options", options)]
    parts.append(_examples(EXAMPLES.get(words, ())))
    if brief:
        ending = "`gapreel --help` lists every verb, and `gapreel VERB --help` explains one."
    elif is_group(command):
        ending = f"`{path} VERB --help` explains a verb."
    else:
        ending = (
            "Every verb takes --json, to answer with one line of JSON, and --session KEY, "
            "to say whose recording is meant (default: GAPREEL_SESSION)."
        )
    return "\n\n".join(filter(None, [*parts, _wrapped(ending)]))


def sections(group: Any, words: str) -> dict[str, list[str]]:
    names = list(group.commands)
    if words not in HEADINGS:
        return {"Verbs": names}
    placed = {
        heading: [name for name in listed.split() if name in names]
        for heading, listed in HEADINGS[words].items()
    }
    rest = [name for name in names if not any(name in each for each in placed.values())]
    return {heading: each for heading, each in (placed | {UNPLACED: rest}).items() if each}


def is_group(command: Any) -> bool:
    return hasattr(command, "commands")


def is_argument(parameter: Any) -> bool:
    return bool(parameter.param_type_name == "argument")


def summary(command: Any) -> str:
    """Its first sentence."""
    return " ".join((command.help or "").split()).partition(". ")[0].removesuffix(".")


def choices(parameter: Any) -> list[str]:
    return [str(each) for each in parameter.type_descriptor.choices or ()]


def value_name(parameter: Any) -> str:
    if parameter.metavar:
        return str(parameter.metavar).removesuffix("...")
    if is_argument(parameter):
        return "ID" if parameter.name.endswith("_id") else str(parameter.name.upper())
    if 0 < len(allowed := choices(parameter)) <= _MOST_SPELT_OUT:
        return "|".join(allowed)
    own = max(parameter.opts, key=len).rpartition("-")[2].upper()
    return own if allowed else _VALUE_NAME.get(parameter.name, str(own))


def _usage(command: Any, path: str) -> str:
    if is_group(command):
        return f"{_bold('Usage:')} {path} VERB [OPTIONS]"
    words = ["[OPTIONS]"]
    for each in command.params:
        if is_argument(each) and not each.hidden:
            name = value_name(each) + "..." * (each.nargs == -1)
            words.append(f"-- {name}" if name == "COMMAND..." else name)
            words[-1] = words[-1] if each.required else f"[{words[-1]}]"
        elif each.required:
            words.insert(0, f"{each.opts[0]} {value_name(each)}")
    return _wrapped(f"Usage: {path} {' '.join(words)}", "", " " * 7).replace(
        "Usage:", _bold("Usage:"), 1
    )


def _spelling(option: Any) -> str:
    flags = ", ".join(
        [*sorted(option.opts, key=lambda flag: flag[1] == "-"), *option.secondary_opts]
    )
    return flags if option.is_flag else f"{flags} {value_name(option)}"


def _about(parameter: Any) -> str:
    text = " ".join((parameter.help or "").split())
    notes = [text]
    allowed = choices(parameter)
    if not all(each in f"{text} {value_name(parameter)}" for each in allowed):
        notes.append(f"One of: {', '.join(allowed)}.")
    default = parameter.default
    if type(default) in (str, int, float) and default and "default" not in text.lower():
        notes.append(f"Default: {default}.")
    if parameter.multiple:
        notes.append("Can be repeated.")
    return " ".join(filter(None, notes))


def _table(heading: str, rows: Rows) -> str:
    if not rows:
        return ""
    longest = max((len(term) for term, _ in rows if len(term) <= _WIDEST_TERM), default=0)
    indent = " " * (max(longest, 10) + 4)

    def lines() -> Iterator[str]:
        for term, text in rows:
            first = f"  {term}  ".ljust(len(indent))
            if len(first) > len(indent) or not text:
                yield first.rstrip()
                first = indent
            if text:
                yield _wrapped(text, first, indent)

    return "\n".join([_bold(f"{heading}:"), *lines()])


def _examples(examples: Sequence[str]) -> str:
    pairs = [each.partition("  # ")[::2] for each in examples]
    longest = max((len(line) for line, note in pairs if note), default=0)
    lines = [f"  {line:{longest}}  # {note}" if note else f"  {line}" for line, note in pairs]
    return "\n".join([_bold("Examples:"), *lines]) if lines else ""


def _wrapped(text: str, first: str = "", rest: str = "") -> str:
    width = min(max(shutil.get_terminal_size().columns, _NARROWEST), _WIDEST) - 1
    return textwrap.fill(
        text,
        width,
        initial_indent=first,
        subsequent_indent=rest,
        break_long_words=False,
        break_on_hyphens=False,
    )


def _bold(text: str) -> str:
    """`typer.echo` takes the style out again, unless it writes to a terminal."""
    return typer.style(text, bold=True)

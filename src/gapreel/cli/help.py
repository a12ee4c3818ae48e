"""Help pages: plain text that reads the same on a terminal and in a pipe."""

from __future__ import annotations

import re
import shutil
import textwrap
from collections.abc import Iterator, Sequence
from typing import TextIO

from gapreel.cli.commands import Command, Parameter
from gapreel.cli.styles import styled
from gapreel.cli.topics import EVERYDAY, EXAMPLES, HEADINGS

UNPLACED = "Other verbs"
Rows = Sequence[tuple[str, str]]

_NARROWEST, _WIDEST, _WIDEST_TERM = 40, 100, 22
_MOST_SPELT_OUT = 2
_HEADING = re.compile(r"\AUsage:|(?<=\n\n)\S.*:(?=\n  )")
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


def page(command: Command, stream: TextIO | None = None, *, brief: bool = False) -> str:
    """As it is written to `stream`. A `brief` page has only the everyday verbs."""
    paragraphs = command.help.split("\n\n")
    parts = [_usage(command), *(_wrapped(" ".join(each.split())) for each in paragraphs)]
    if command.is_group:
        for heading, names in sections(command).items():
            if heading == EVERYDAY or not brief:
                parts.append(_table(heading, [(n, summary(command.commands[n])) for n in names]))
    arguments = [(value_name(each), _about(each)) for each in command.arguments if not each.hidden]
    options = [(_spelling(each), _about(each)) for each in command.options]
    parts += [_table("Arguments", arguments), "" if brief else _table("Options", options)]
    parts.append(_examples(EXAMPLES.get(command.words, ())))
    if brief:
        ending = "`gapreel --help` lists every verb, and `gapreel VERB --help` explains one."
    elif command.is_group:
        ending = f"`{command.path} VERB --help` explains a verb."
    else:
        ending = (
            "Every verb takes --json, to answer with one line of JSON, and --session KEY, "
            "to say whose recording is meant (default: GAPREEL_SESSION)."
        )
    text = "\n\n".join(filter(None, [*parts, _wrapped(ending)]))
    return _HEADING.sub(lambda heading: styled(heading[0], "bold", stream), text)


def sections(group: Command) -> dict[str, list[str]]:
    names, words = list(group.commands), group.words
    if words not in HEADINGS:
        return {"Verbs": names}
    placed = {
        heading: [name for name in listed.split() if name in names]
        for heading, listed in HEADINGS[words].items()
    }
    rest = [name for name in names if not any(name in each for each in placed.values())]
    return {heading: each for heading, each in (placed | {UNPLACED: rest}).items() if each}


def summary(command: Command | Parameter) -> str:
    """Its first sentence."""
    return " ".join((command.help or "").split()).partition(". ")[0].removesuffix(".")


def value_name(parameter: Parameter) -> str:
    if parameter.metavar:
        return parameter.metavar.removesuffix("...")
    if not parameter.flags:
        return "ID" if parameter.name.endswith("_id") else parameter.name.upper()
    if 0 < len(parameter.choices) <= _MOST_SPELT_OUT:
        return "|".join(parameter.choices)
    own: str = max(parameter.flags, key=len).rpartition("-")[2].upper()
    return own if parameter.choices else _VALUE_NAME.get(parameter.name, own)


def _usage(command: Command) -> str:
    if command.is_group:
        return f"Usage: {command.path} VERB [OPTIONS]"
    words = ["[OPTIONS]"]
    for each in command.parameters:
        if not (each.flags or each.hidden):
            name = value_name(each) + "..." * each.multiple
            words.append(f"-- {name}" if name == "COMMAND..." else name)
            words[-1] = words[-1] if each.required else f"[{words[-1]}]"
        elif each.required:
            words.insert(0, f"{each.flags[0]} {value_name(each)}")
    return _wrapped(f"Usage: {command.path} {' '.join(words)}", "", " " * 7)


def _spelling(option: Parameter) -> str:
    flags = ", ".join([*sorted(option.flags, key=lambda flag: flag[1] == "-"), *option.denials])
    return flags if option.is_switch else f"{flags} {value_name(option)}"


def _about(parameter: Parameter) -> str:
    text = " ".join((parameter.help or "").split())
    notes = [text]
    allowed = parameter.choices
    if not all(each in f"{text} {value_name(parameter)}" for each in allowed):
        notes.append(f"One of: {', '.join(allowed)}.")
    default = parameter.default
    if type(default) in (str, int, float) and default and "default" not in text.lower():
        notes.append(f"Default: {default}.")
    if parameter.multiple and parameter.flags:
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

    return "\n".join([f"{heading}:", *lines()])


def _examples(examples: Sequence[str]) -> str:
    pairs = [each.partition("  # ")[::2] for each in examples]
    longest = max((len(line) for line, note in pairs if note), default=0)
    lines = [f"  {line:{longest}}  # {note}" if note else f"  {line}" for line, note in pairs]
    return "\n".join(["Examples:", *lines]) if lines else ""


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

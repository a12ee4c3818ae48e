"""The commands that only look: they change nothing, and so are no part of the work."""

from __future__ import annotations

import re

from gapreel.shell.model import Command
from gapreel.shell.wrappers import past_options
from gapreel_sdk.tapes.tools import LOOKING

_ACTING_OPTIONS = {
    "find": re.compile(r"-(?:delete|exec|ok|fprint|fls)"),
    "sed": re.compile(r"-[a-zA-Z]*i|--in-place"),
}


def only_looks(command: Command) -> bool:
    """What runs in its substitutions, its body or its script is judged by itself."""
    program, arguments = command.program, command.arguments
    if any(redirect.writes_file for redirect in command.redirects):
        return False
    if not command.calls:
        return not command.assignments
    if program in _ACTING_OPTIONS and any(map(_ACTING_OPTIONS[program].match, arguments)):
        return False
    if program == "sed":
        return arguments[:1] == ["-n"]
    subcommand = past_options(program, command.call.words[1:]).program
    return program in LOOKING or f"{program} {subcommand}" in LOOKING

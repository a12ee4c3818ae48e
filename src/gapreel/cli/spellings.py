"""How the command line spells the arguments that are more than a word or a number."""

from __future__ import annotations

import re

from gapreel.cli.door import Data

PROFILE_HELP = "highlights tells a run in brief; clips_only cuts waits; padded keeps wall time."
MAX_SECONDS_HELP = "The longest that highlights may last, from 10 to 300. Default: 30."
TARGET_HELP = (
    "screen[:REF], window[:REF], app:REF, browser_tab[:REF], terminal or none; "
    "see `gapreel rec targets`."
)
_UNITS_S = {"s": 1, "m": 60, "h": 3600, "d": 86_400}
_REF = r"(f\d+)?e\d+|c\d+"
# A word after a colon that CSS knows makes it a selector, as in button:first-child.
_ROLE = (
    r"(?s)([a-z]+):(?!(?:nth|first|last|only)-|(?:has|not|is|text)[-(]"
    r"|(?:visible|checked|enabled|disabled|focus)\b)(.+)"
)


def as_arguments(given: Data) -> Data:
    """What was typed, in the shape that operations take."""
    arguments = dict(given)
    if "target" in given:
        arguments["target"] = parse_target(given["target"])
    if "element" in given:
        arguments |= _named(arguments.pop("element"))
    if "from_action" in given:
        ends = {name: arguments.pop(name) for name in ("from_action", "to_action")}
        arguments["range"] = ends if any(ends.values()) else None
    return arguments


def parse_target(text: str) -> dict[str, str]:
    """An empty ref is kept, to be refused: `window:$UNSET` must not film the active window."""
    kind, colon, ref = text.partition(":")
    return {"kind": kind, "ref": ref} if colon else {"kind": kind}


def seconds_in(text: str) -> int | None:
    """Of a time such as 90s, 30m, 8h or 7d. None for anything else."""
    match = re.fullmatch(r"([0-9]{1,9}) ?([smhd])", text.strip().lower())
    return int(match[1]) * _UNITS_S[match[2]] if match else None


def _named(element: str | None) -> Data:
    if element and re.fullmatch(_REF, element):
        return {"ref": element}
    if element and (match := re.fullmatch(_ROLE, element)):
        return {"role": match[1], "text": match[2]}
    return {"selector": element}

"""What an agent's own search has found, in the one form that the scrubber reads."""

from __future__ import annotations

import re

_ODD_FOLDERS = re.compile(r".*[^\w./@~+-][^/]*/")


def as_grep_prints(found: str, heading: re.Pattern[str], gutter: re.Pattern[str]) -> str:
    """With its file before each line, by which a store of secrets is known.

    `heading` gives a file's path, and `gutter` a line's number and the sign after that.
    """
    path, lines = "", []
    for line in found.split("\n"):
        if match := gutter.match(line):
            lines.append(f"{path}{match[2]}{match[1]}{match[2]}{line[match.end() :]}")
        elif named := heading.fullmatch(line):
            # A gutter has no space in it, and has a dot.
            path = named[1][-200:].replace("\\", "/")
            path = _ODD_FOLDERS.sub(".../", path, count=1)
            path = path if "." in path else f"./{path}" if path[0] != "/" else f"...{path}"
        elif line not in ("---", ""):
            lines.append(line)
    return "\n".join(lines)

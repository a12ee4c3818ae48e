"""Reading a spec that a person may have edited. Each mistake is told with its line."""

from __future__ import annotations

import re
import stat
from dataclasses import dataclass, field
from pathlib import Path

from gapreel.features.replay.spec.checking import checked
from gapreel.features.replay.spec.model import Spec
from gapreel.features.replay.spec.nodes import Mistake, parse
from gapreel_sdk.errors import GapreelError

LARGEST = 1024 * 1024
_MOST_TOLD = 10


@dataclass
class SpecFile:
    path: Path
    spec: Spec
    lines: list[int]
    """The line on which each step begins."""
    content: bytes = field(default=b"", repr=False)
    """As it was read."""


def read_spec(path: Path) -> SpecFile:
    """Blocks. A refusal's `details` hold the `line` of its first mistake."""
    try:
        if not stat.S_ISREG(path.stat().st_mode):
            raise GapreelError("invalid_request", f"{path} is not a file.", "Name a spec.")
        with path.open("rb") as file:
            return parse_spec(file.read(LARGEST + 1), path)
    except FileNotFoundError:
        raise GapreelError("not_found", f"There is no spec {path}.", "Check the path.") from None
    except OSError as error:
        raise GapreelError.from_os_error(error) from None


def parse_spec(content: bytes, path: Path) -> SpecFile:
    if len(content) > LARGEST:
        raise GapreelError("too_large", f"{path} is over 1 MiB.", "Split it into several specs.")
    try:
        text = _decoded(content)
        root = parse(text)
        if (version := root.fields.get("version")) and _is_later(version.value):
            raise GapreelError(
                "unreadable",
                f"{path}, line {version.line}: version {version.value} is from a later release.",
                "Upgrade Gapreel.",
                details={"line": version.line},
            )
        spec, mistakes = checked(root, text)
    except Mistake as mistake:
        spec, mistakes = None, [mistake]
    if not spec:
        raise _refusal(path, mistakes)
    return SpecFile(path, spec, [step.line for step in root.fields["steps"].items], content)


def _decoded(content: bytes) -> str:
    try:
        return content.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise Mistake(line, "It is not UTF-8 text.", "Save the file as UTF-8.") from None


def _is_later(version: object) -> bool:
    return isinstance(version, str) and bool(re.fullmatch(r"[2-9]|[1-9]\d{1,5}", version))


def _refusal(path: Path, mistakes: list[Mistake]) -> GapreelError:
    first, *others = sorted(mistakes, key=lambda mistake: mistake.line)
    also = [f"Also line {each.line}: {each.message} {each.next}" for each in others]
    if len(also) >= _MOST_TOLD:
        also[_MOST_TOLD - 1 :] = [f"There are {len(also) - _MOST_TOLD + 1:,} more."]
    return GapreelError(
        "invalid_request",
        f"{path}, line {first.line}: {first.message}",
        " ".join([first.next, *also]),
        details={"line": first.line},
    )

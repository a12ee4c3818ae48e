"""What keeps a skill from being installed: secrets, personal paths and destructive commands."""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Iterator, Mapping

from gapreel.features.skills.destructive import destructive
from gapreel.features.skills.document import SKILL_FILE
from gapreel.features.skills.folders import HOME
from gapreel.setup.user import User
from gapreel.timeline.scrub import Scrubber, secret_values
from gapreel_sdk.errors import GapreelError
from gapreel_sdk.results import SkillFinding

_MOST_TOLD = 10
_PLACEHOLDER = re.compile(r"\{\{[a-z][a-z0-9_]{0,40}\}\}")
_LINE = re.compile(r"(?:[^\n\\]++|\\.?)++", re.DOTALL)
_RUNS_ON_LOAD = re.compile(r"(?<!\S)!`|```!")


def findings(files: Mapping[str, str], user: User | None = None) -> list[SkillFinding]:
    """A `user`'s own home folder and secret variables are found whatever their shape."""
    scrubber = Scrubber(secret_values(user.environment) if user else ())
    home = HOME
    if user and user.home.name:
        home = re.compile(rf"{HOME.pattern}|(?<![\w.-]){re.escape(str(user.home))}(?![\w-])")
    found = []
    for file, content in files.items():
        text = content.replace("\r\n", "\n").replace("\r", "\n")
        ends = [end.end() for end in re.finditer("\n", text)]
        places = {
            (bisect_right(ends, at) + 1, *what) for at, *what in _found(file, text, scrubber, home)
        }
        found += [
            SkillFinding(file=file, line=line, kind=kind, what=what)
            for line, kind, what in sorted(places)
        ]
    return found


def refuse(found: list[SkillFinding]) -> None:
    """Raises if there are any."""
    told = [f"{each.file}, line {each.line}: {each.what}" for each in found[:_MOST_TOLD]]
    told += [f"and {len(found) - _MOST_TOLD:,} more"] * (len(found) > _MOST_TOLD)
    if found:
        raise GapreelError(
            "skill_blocked",
            f"The skill was not installed. {'; '.join(told)}.",
            "Mend those lines in the draft (--draft), and install that `text` (--from FILE).",
            details={"findings": [each.model_dump() for each in found[: 10 * _MOST_TOLD]]},
        )


def _found(
    file: str, text: str, scrubber: Scrubber, home: re.Pattern[str]
) -> Iterator[tuple[int, str, str]]:
    # A placeholder stands where a secret would, and is none.
    blanked = _PLACEHOLDER.sub(lambda name: " " * len(name[0]), text)
    for start, end in scrubber.spans(text):
        if re.search(r"[^\W_]", blanked[start:end]):
            yield start, "secret", "a secret"
    for path in home.finditer(text):
        yield path.start(), "personal_path", "a path in somebody's home folder"
    for line in _LINE.finditer(text):
        for what in destructive(line[0].replace("\\\n", " ")):
            yield line.start(), "destructive_command", f"a destructive command ({what})"
    for live in _RUNS_ON_LOAD.finditer(text) if file == SKILL_FILE else ():
        yield live.start(), "runs_on_load", "a command that Claude Code runs as it loads the skill"

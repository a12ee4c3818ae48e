"""What the `capture.*` settings keep out of a recording, whoever reports it."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase

from gapreel.harnesses.base.events import StepBegan
from gapreel.harnesses.base.folders import files_changed, folders_entered
from gapreel.harnesses.base.harness import every_harness
from gapreel.recording.denied_folders import may_be_inside
from gapreel_sdk.errors import GapreelError
from gapreel_sdk.home import Home
from gapreel_sdk.settings import (
    DENY_CWD_PREFIXES,
    DENY_TOOLS,
    MAX_RESPONSE_CHARS,
    STRIP_SCREENSHOTS,
)

_PUNCTUATION = re.compile(r"(?:_|[^\w*?\[\]])+")


@dataclass(frozen=True)
class Policy:
    tools: Sequence[str] = ()
    folders: Sequence[str] = ()
    response_chars: int = MAX_RESPONSE_CHARS.default
    keeps_images: bool = False

    @classmethod
    def read(cls, home: Home) -> Policy:
        """Blocks. If it raises, nobody knows what is denied, so nothing may be recorded."""
        return cls(
            DENY_TOOLS.read(home),
            DENY_CWD_PREFIXES.read(home),
            MAX_RESPONSE_CHARS.read(home),
            not STRIP_SCREENSHOTS.read(home),
        )

    def denies_folder(self, cwd: str) -> bool:
        return any(may_be_inside(cwd, folder) for folder in self.folders)

    def setting_against(self, step: StepBegan) -> str | None:
        """The name of the setting that denies a call, if one does."""
        names = {step.tool, step.alias or step.tool}
        synonyms = (same for each in every_harness().values() for same in each.synonyms)
        names = names.union(*(same for same in synonyms if same & names))
        if any(_fits(name, pattern) for name in names for pattern in self.tools):
            return DENY_TOOLS.name
        for scripts in (False, True) if self.folders else ():
            if any(map(self.denies_folder, folders_entered(step, scripts=scripts))):
                return DENY_CWD_PREFIXES.name
        if self.folders and any(map(self.denies_folder, files_changed(step))):
            return DENY_CWD_PREFIXES.name
        return None

    def require_folder(self, cwd: str, what: str) -> None:
        """Refuse to make a recording of `what`, whose very title could say too much."""
        if self.denies_folder(cwd):
            raise GapreelError(
                "forbidden",
                f"{what} is in a folder where {DENY_CWD_PREFIXES.name} lets nothing be recorded.",
                f"To record there, the owner changes that setting with `gapreel config set "
                f"{DENY_CWD_PREFIXES.name}`.",
            )


def _fits(name: str, pattern: str) -> bool:
    """An agent may have _ for the punctuation in a server's name, or not tell where that ends."""
    plain_name, plain_pattern = (_PUNCTUATION.sub("_", each) for each in (name, pattern))
    return fnmatchcase(name, pattern) or fnmatchcase(plain_name, plain_pattern)

"""Who makes a call, and from where."""

from __future__ import annotations

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from gapreel.capture.desktop import Desktop
from gapreel.timeline.secrets.learning import project_values


@dataclass(frozen=True)
class Caller:
    name: str
    """`owner`, an agent's name, or `script:NAME`. No two kinds share one."""
    session: str
    cwd: str | None
    desktop: Desktop
    kind: Literal["owner", "agent", "script"] = "owner"
    given_session: str | None = None
    """The session that was asked for by name, if one was. `last` stays within it."""

    @property
    def is_owner(self) -> bool:
        return self.kind == "owner"

    @property
    def claim(self) -> str:
        """The `source` of what this caller says it did."""
        return "agent" if self.kind == "agent" else "sdk"

    @property
    def project(self) -> str | None:
        return (self.root and self.root.name) or None

    def project_secrets(self) -> list[str]:
        """The values in the `.env` files and the like where the caller stands. It blocks."""
        return list(project_values([Path(self.cwd), self.root])) if self.cwd and self.root else []

    @property
    def root(self) -> Path | None:
        """The repository that the caller stands in, else its folder."""
        return project_root(self.cwd) if self.cwd else None


def is_repository(root: Path) -> bool:
    return os.path.lexists(root / ".git")


def project_root(cwd: str) -> Path:
    here = Path(cwd)
    for folder in (here, *here.parents):
        try:
            if (folder / ".git").exists():
                return folder
        except OSError:
            break
    return here

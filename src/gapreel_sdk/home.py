"""The data folder and the fixed places in it."""

from __future__ import annotations

import json
import os
from pathlib import Path
from typing import Any


class Home:
    """One data folder. At most one daemon serves it."""

    def __init__(self, path: str | os.PathLike[str] | None = None) -> None:
        chosen = path or os.environ.get("GAPREEL_HOME")
        if not chosen:
            import platformdirs

            chosen = platformdirs.user_data_dir("gapreel", appauthor=False)
        self.path = Path(chosen).expanduser().absolute()
        self.token = self.path / "token"
        self.address = self.path / "daemon.json"
        self.lock = self.path / "daemon.lock"
        self.log = self.path / "daemon.log"
        self.settings = self.path / "settings.toml"
        self.catalog = self.path / "catalog.sqlite"
        self.grants = self.path / "grants.json"
        self.secrets = self.path / "secrets.json"
        self.content_key = self.path / "content-key.json"
        self.pairings = self.path / "pairings.json"
        self.browser_profile = self.path / "browser-profile"
        self.screen_shares = self.path / "screen-shares.json"
        self.windows = self.path / "windows.json"
        self.audit = self.path / "consent-audit.jsonl"
        self.otlp_audit = self.path / "otlp-audit.jsonl"
        self.spending = self.path / "narration-spending.jsonl"
        self.skill_outcomes = self.path / "skill-outcomes.jsonl"
        self.skill_evaluations = self.path / "skill-evaluations.jsonl"
        self.voices = self.path / "voices"
        self.shares = self.path / "shares"
        self.issues = self.path / "issues"
        self.recordings = self.path / "recordings"

    def create(self) -> None:
        """Make the folder if need be, for its owner alone."""
        self.path.mkdir(mode=0o700, parents=True, exist_ok=True)
        self.path.chmod(0o700)

    def identity(self) -> str:
        """The same by any path to the folder, and another for a copy of it.

        Cut to the widths in which Python and Node agree on Windows.
        """
        facts = self.path.stat()
        return f"{facts.st_dev % 2**32}:{facts.st_ino % 2**64}"

    def read_address(self) -> dict[str, Any]:
        """Raises OSError or ValueError unless a daemon wrote it in this very folder."""
        address = json.loads(self.address.read_bytes())
        # A daemon of the first release names no folder.
        own = self.identity()
        if not isinstance(address, dict) or address.get("folder", own) != own:
            raise ValueError(f"{self.address} is not this folder's")
        return address

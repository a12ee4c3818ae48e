"""Giving one session of an agent Gapreel's hooks. The agent's harness says how."""

from __future__ import annotations

import sys
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path

from gapreel.cli.door import Data, tell
from gapreel.processes.hook_command import lean_gapreel


def hook_words(session: str, home: Path) -> list[str]:
    """They name the recording themselves, since the agent may be given another environment."""
    variables = [f"GAPREEL_SESSION={session}", f"GAPREEL_HOME={home.absolute().as_posix()}"]
    if sys.platform == "win32":
        from gapreel.processes.shell_line import program_word

        return [program_word(sys.executable), "-P", "-m", "gapreel", "hook", *variables]
    return ["/usr/bin/env", *variables, *lean_gapreel(), "hook"]


def attached(
    command: Sequence[str], environment: dict[str, str], attachment: Data, during: ExitStack
) -> Sequence[str]:
    """The command to run in its place, in `environment`, to which this may add.

    Its files are private, and go when `during` ends.
    """
    from tempfile import TemporaryDirectory

    from gapreel.harnesses.base.command_line import FOLDER

    try:
        temporary = TemporaryDirectory(prefix="gapreel-run-", ignore_cleanup_errors=True)
        folder = Path(during.enter_context(temporary)).as_posix()  # It may go into JSON.
        for name, text in attachment["files"].items():
            path = Path(folder, name)
            path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            path.write_text(text, encoding="utf-8")
    except OSError as error:
        tell(f"No hooks were attached, since a temporary file could not be written: {error}")
        return command
    for name, value in attachment.get("variables", {}).items():
        environment[name] = environment.get(name) or value.replace(FOLDER, folder)
    words, at = (word.replace(FOLDER, folder) for word in attachment["words"]), attachment["at"]
    return [*command[:at], *words, *command[at:]]

"""Running the user's own `gh`, and saying what to do when it fails."""

from __future__ import annotations

import re
import shutil
import subprocess
import threading
from collections.abc import Mapping
from pathlib import Path

from gapreel.processes.ending import kill_group
from gapreel_sdk.errors import GapreelError

PATIENCE_S = 30.0
# These would put colours into gh's JSON, or requests' headers into its errors.
_CHANGES_OUTPUT = ("GH_FORCE_TTY", "CLICOLOR_FORCE", "GH_DEBUG", "DEBUG")
_TOKEN_VARIABLES = ("GH_TOKEN", "GITHUB_TOKEN", "GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN")
_TOKEN = re.compile(r"\b(?:gh[opusr]|github_pat)_\w+")
_NOT_SIGNED_IN = 4

_CHOOSE = "name it with --pr N, and its repository with --repo OWNER/NAME"
# What gh says, and then the error's code, message and next step.
# fmt: off
_FAILURES = (
    ("not a git repository", "not_found", "This folder is in no git repository.",
     "Run this in the pull request's checkout."),
    ("no git remotes|none of the git remotes", "not_found",
     "This repository has no remote on a GitHub that gh is signed in to.",
     f"Push the branch to GitHub and open a pull request, or {_CHOOSE}."),
    ("could not determine current branch", "not_found",
     "No branch is checked out, so its pull request cannot be found.",
     "Name the pull request with --pr N."),
    ("no (open )?pull requests found", "not_found", "This branch has no pull request.",
     f"Open one with `gh pr create`. If it has one elsewhere, {_CHOOSE}."),
    ("Could not resolve to a (PullRequest|Repository)", "not_found", "{said}",
     "Check --pr and --repo, and that `gh auth status` shows an account that can see it."),
    ("rate limit|HTTP 429|submitted too quickly", "remote_refused", "{said}",
     "Wait a few minutes, and run this again."),
    ("not accessible by|HTTP 403|required scopes|locked", "remote_refused", "{said}",
     "Use a token that may comment there. In GitHub Actions, give the job `pull-requests: write`, "
     "which a fork's pull request never gets."),
    (r"error connecting|dial tcp|proxyconnect|HTTP 5\d\d|\bEOF\b|timeout", "remote_unreachable",
     "{said}", "Check the network and githubstatus.com, and run this again."),
)
# fmt: on


class Gh:
    def __init__(self, cwd: str, environment: Mapping[str, str]) -> None:
        self.cwd = cwd
        self.environment = {
            name: value for name, value in environment.items() if name not in _CHANGES_OUTPUT
        } | {"GH_PROMPT_DISABLED": "1", "GH_NO_UPDATE_NOTIFIER": "1"}
        self._lock = threading.Lock()
        self._running: subprocess.Popen[bytes] | None = None
        self._stopped = False

    def run(self, *words: str, given: bytes = b"", patience_s: float | None = None) -> bytes:
        """What it printed. It blocks."""
        patience_s = patience_s or PATIENCE_S
        with self._start(words) as process:
            try:
                printed, said = process.communicate(given, patience_s)
            except subprocess.TimeoutExpired:
                raise GapreelError(
                    "remote_timeout",
                    f"gh did not answer in {patience_s:.0f} s.",
                    "Check the network and `gh auth status`, and run this again.",
                ) from None
            finally:
                self._end_process()
        if process.returncode:
            raise self._failure(process.returncode, said.decode(errors="replace"))
        return printed

    def stop(self) -> None:
        """From another thread: end the call in hand, and refuse any other."""
        self._stopped = True
        self._end_process()

    def require_not_stopped(self) -> None:
        if self._stopped:
            raise GapreelError("control_stopped", "This was stopped.", "Do not repeat it.")

    def _start(self, words: tuple[str, ...]) -> subprocess.Popen[bytes]:
        if not (program := shutil.which("gh", path=self.environment.get("PATH"))):
            raise GapreelError(
                "not_installed",
                "GitHub's `gh` is not on the PATH.",
                "Install it from https://cli.github.com and run `gh auth login`. "
                "--dry-run prints the comment without it.",
            )
        with self._lock:
            self.require_not_stopped()
            self._running = subprocess.Popen(
                [Path(program).absolute(), *words],
                cwd=self.cwd,
                env=self.environment,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                start_new_session=True,
            )
            return self._running

    def _end_process(self) -> None:
        with self._lock:
            if self._running and self._running.returncode is None:
                kill_group(self._running)
            self._running = None

    def _failure(self, exit_code: int, said: str) -> GapreelError:
        set_tokens = [name for name in _TOKEN_VARIABLES if self.environment.get(name, "").strip()]
        if exit_code == _NOT_SIGNED_IN:
            return GapreelError(
                "not_configured",
                "gh is not signed in.",
                "Run `gh auth login`, or in CI set GH_TOKEN.",
            )
        if "HTTP 401" in said:
            return GapreelError(
                "remote_refused",
                "GitHub refused gh's token.",
                f"Replace the token in {set_tokens[0]}, or unset it and run `gh auth login`."
                if set_tokens
                else "Run `gh auth login`.",
            )
        for name in set_tokens:
            said = said.replace(self.environment[name].strip(), "[token]")
        said = " ".join(_TOKEN.sub("[token]", said).split()).removeprefix("gh: ")[:400]
        said = f"gh said: {said.rstrip('.')}." if said else f"gh exited with {exit_code}."
        for pattern, code, message, step in _FAILURES:
            if re.search(pattern, said):
                return GapreelError(code, message.format(said=said), step)
        return GapreelError(
            "remote_refused", said, "Check that `gh pr view` works here, and run this again."
        )

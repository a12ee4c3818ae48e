"""Telling whose transcript a file is, and finding the latest."""

from __future__ import annotations

import os
import shlex
from contextlib import closing, suppress
from itertools import islice
from pathlib import Path

from gapreel.harnesses.base.harness import load_parts
from gapreel.harnesses.base.json_lines import json_lines
from gapreel.harnesses.base.transcript import Transcript
from gapreel.harnesses.base.unread_clients import keeper_of, printer_of, writer_of
from gapreel.ingest.stream import streams
from gapreel.setup.user import User
from gapreel_sdk.errors import GapreelError

_MOST_LINES_BEFORE_A_MESSAGE = 2000


def open_transcript(path: Path) -> Transcript:
    readers, printers, cause = load_parts("transcript", Transcript), streams(""), ""
    if client := keeper_of(path):
        raise _unread(path, client)
    for harness, reader in readers:
        if transcript := reader.at_path(harness, path):
            return transcript
    if not path.exists():
        raise GapreelError("not_found", f"There is no file {path}.", _where())
    if not path.is_file():  # A pipe or a device could hold the thread for ever.
        raise _refusal(path, "it is a folder" if path.is_dir() else "it is no regular file")
    if path.suffix in (".zst", ".gz"):
        raise _refusal(path, "it is compressed", "Unpack it, and import the .jsonl file.")
    printer, imitator = None, ""
    with closing(json_lines(path)) as lines:
        for _, line, _ in islice(lines, _MOST_LINES_BEFORE_A_MESSAGE):
            if line is None:
                continue
            if client := writer_of(line):
                raise _unread(path, client)
            for harness, reader in readers:
                if head := reader.head_in(line):
                    return reader(harness, path, head)
            printer = printer or next((each for each in printers if each.claims(line)), None)
            imitator = imitator or printer_of(line)
            labels = " or ".join(harness.label for harness, _ in readers)
            cause = cause or f"it does not open with a timed message of {labels}"
    if imitator:
        raise _unread(path, imitator, "the printed stream")
    if printer:
        raise _refusal(
            path,
            f"it is the printed stream of {printer.harness.label}, which lacks the times",
            f"To review it without them, run `gapreel run -- cat {shlex.quote(str(path))}`.",
        )
    raise _refusal(path, cause or "no line of it is a JSON object in UTF-8")


def latest_transcript(user: User, client: str | None) -> tuple[Transcript, bool]:
    """The project's newest or, failing that, anyone's; and whether it is the project's."""
    known = load_parts("transcript", Transcript)
    readers = [(harness, reader) for harness, reader in known if client in (None, harness.name)]
    folders = [reader.folder(harness, user) for harness, reader in readers]
    stored = (each for harness, reader in readers for each in reader.stored(harness, user))
    variables = " or ".join(filter(None, (harness.folder_variable for harness, _ in known)))
    elsewhere = None
    for _, path in sorted(stored, reverse=True):
        with suppress(GapreelError, OSError, ValueError):
            transcript = open_transcript(path)
            if not transcript.session.subagent:
                if is_inside(transcript.session.cwd, user.project):
                    return transcript, True
                elsewhere = elsewhere or transcript
    if elsewhere:
        return elsewhere, False
    raise GapreelError(
        "not_found",
        f"There is no transcript in {' or '.join(map(str, folders))}.",
        f"Give its path, or set {variables} as you do for the agent.",
    )


def _where() -> str:
    readers = load_parts("transcript", Transcript)
    in_lines = ((h, reader.pattern) for h, reader in readers if reader.pattern.endswith(".jsonl"))
    folders = (f"~/{h.folder}/{pattern.partition('*')[0]}" for h, pattern in in_lines)
    return f"Give a .jsonl file from {' or '.join(folders)}, or use `gapreel rec import --last`."


def is_inside(cwd: str, project: Path) -> bool:
    return Path(cwd).is_absolute() and Path(os.path.realpath(cwd)).is_relative_to(project.resolve())


def _unread(path: Path, client: str, what: str = "a transcript") -> GapreelError:
    return _refusal(
        path,
        f"it is {what} of {client}, which Gapreel does not read",
        "Record its next session as it runs: `gapreel run --verify CHECK -- COMMAND`.",
    )


def _refusal(path: Path, cause: str, remedy: str = "") -> GapreelError:
    return GapreelError(
        "invalid_request", f"{path} cannot be imported: {cause}.", remedy or _where()
    )

"""Where a tape goes in a project, and writing it there."""

from __future__ import annotations

import re
from dataclasses import replace
from pathlib import Path

from gapreel.features.skills import HOME
from gapreel.features.tapes.suggesting import culprit, work_of
from gapreel.recording import project
from gapreel.recording.caller import Caller
from gapreel.timeline.scrub import Scrubber
from gapreel_sdk.errors import GapreelError
from gapreel_sdk.tapes.assertions import AnyAssertion
from gapreel_sdk.tapes.file import FOLDER, LARGEST, SUFFIX, tape_text
from gapreel_sdk.tapes.model import Tape

_LONGEST_NAME = 200


def destination(caller: Caller, recorded_in: str | None, tape: Tape, name: str | None) -> Path:
    """The window stands in no folder, so its tape goes to the project that the run was in."""
    if caller.is_owner and not caller.cwd:
        caller = replace(caller, cwd=recorded_in)
    if not (caller.root and caller.root.is_absolute() and caller.root.is_dir()):
        raise GapreelError(
            "invalid_request",
            "There is no project to save the tape in.",
            "Run `gapreel tape save` in the project's folder.",
        )
    stem = _usual_name(tape) if name is None else "-".join(name.removesuffix(SUFFIX).split())
    if not re.fullmatch(r"\w[\w.-]*", stem) or len(stem.encode()) > _LONGEST_NAME:
        raise GapreelError(
            "invalid_request",
            f"A tape's name is up to {_LONGEST_NAME} letters, digits, dots and dashes, not a path.",
            f"Give one such as deploy-retries; it is saved in {FOLDER.as_posix()}/.",
        )
    try:
        folder = project.place(caller, caller.root / FOLDER, confined=True)
    except GapreelError as error:
        message = f"{caller.root / FOLDER} leads out of the project, through a link."
        raise GapreelError(error.code, message, "Put a real folder in the link's place.") from None
    # The name is added afterwards, so that a link of that name is never followed.
    return folder / f"{stem}{SUFFIX}"


def save(caller: Caller, tape: Tape, path: Path, *, overwrite: bool) -> None:
    """Blocks."""
    text = tape_text(tape)
    if len(text.encode()) > LARGEST:
        raise GapreelError("too_large", "The tape would be over 16 MiB.", "Save a shorter run.")
    project.save(caller, path, text, "tape save", overwrite=overwrite)


def with_clean_note(assertion: AnyAssertion) -> AnyAssertion:
    """An agent's note may quote the run, and a tape gets committed."""
    note = assertion.note and HOME.sub("~", Scrubber().text(assertion.note))
    return assertion.model_copy(update={"note": note})


def _usual_name(tape: Tape) -> str:
    """Not the recording's label, which is often the prompt."""
    call = culprit(tape) if tape.run.status != "ok" else None
    what = call and work_of(call)
    is_doubted = tape.review and tape.review.verdict == "doubtful"
    how = tape.fork.fault if tape.fork else "doubtful" if is_doubted else tape.run.status
    parts = (tape.run.agent or "run", what or "", how, (tape.run.fingerprint or "")[:6])
    return "-".join(re.findall(r"[a-z0-9]+", " ".join(parts).lower()))

"""What every operation takes in place of an id: its beginning, its ending, or the word `last`."""

from __future__ import annotations

import asyncio
import os
import re
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from gapreel.features import services as s
from gapreel.recording.caller import Caller
from gapreel.recording.library import Library
from gapreel_sdk.arguments import RecList, SkillDiff, SkillDistill
from gapreel_sdk.errors import GapreelError
from gapreel_sdk.operations import Operation

_KINDS = {"recording_id": "rec_", "share_id": "shr_", "issue_id": "iss_", "approval_id": "apr_"}
_FEWEST_DIGITS = 4
_FEWEST_DIGITS_FOR_GOOD = 8
"""With fewer, a slip or a second try could hit another, and delete, publish or allow that."""
_MOST_LISTED = 5


async def with_ids_resolved(
    services: s.Services, caller: Caller, operation: Operation[..., Any, Any], asked: Any
) -> Any:
    """The same arguments with whole ids. One that matches nothing is left for its handler."""
    library, whole = services[s.Library], dict[str, str | None]()
    kinds = {"a": "rec_", "b": "rec_"} if isinstance(asked, SkillDiff) else _KINDS
    for name, kind in kinds.items():
        typed = getattr(asked, name, None) or ""
        digits = typed.lower().removeprefix(kind)
        if typed == "last" and kind == "rec_":
            whole[name] = await asyncio.to_thread(_last, library, caller)
        elif re.fullmatch("[0-9a-f]{16}", digits):
            whole[name] = kind + digits
        elif re.fullmatch("[0-9a-f]{1,15}", digits):
            visible = await _visible(services, caller, kind)
            found = [
                each for each in visible if each.startswith(kind + digits) or each.endswith(digits)
            ]
            whole[name] = await asyncio.to_thread(_only, library, operation, typed, found)
    names_its_own = isinstance(asked, SkillDistill) and asked.text is not None
    if operation.defaults_to_last and not (asked.recording_id or names_its_own):
        is_unbound = caller.is_owner and not caller.given_session
        if is_unbound and not services[s.OpenRecordings].of_session(caller.session):
            whole["recording_id"] = await asyncio.to_thread(_sessions_or_last, library, caller)
    return replace(asked, **whole) if whole else asked


async def _visible(services: s.Services, caller: Caller, kind: str) -> list[str]:
    """The ids that the caller could list. It must not learn of any other by guessing."""
    if not services[s.Gate].holds(caller, "rec:read") or (kind != "rec_" and not caller.is_owner):
        return []
    if kind == "apr_":
        approvals = services[s.Approvals]
        return [each.asked.approval_id for each in (*approvals.pending(), *approvals.denied())]
    home = services[s.Library].home
    folder = {"rec_": home.recordings, "shr_": home.shares, "iss_": home.issues}[kind]
    return await asyncio.to_thread(_stored, kind, folder)


def _only(
    library: Library, operation: Operation[..., Any, Any], typed: str, found: list[str]
) -> str:
    found = sorted(found, reverse=True)
    if not found:
        return typed
    if len(found) > 1:
        listed = [_described(library, each) for each in found[:_MOST_LISTED]]
        rest = f", and {len(found) - len(listed):,} more" if len(found) > len(listed) else ""
        raise GapreelError(
            "invalid_request",
            f"{typed!r} fits {len(found):,} ids: {', '.join(listed)}{rest}.",
            "Give the last 8 characters of the one that you mean, or all of it.",
        )
    is_for_good = operation.effect == "destroys" or operation.open_world or found[0][:4] == "apr_"
    fewest = _FEWEST_DIGITS_FOR_GOOD if is_for_good else _FEWEST_DIGITS
    if len(typed.rpartition("_")[2]) < fewest:
        raise GapreelError(
            "invalid_request",
            f"{typed!r} is too short: {operation.name} needs {fewest} characters of an id.",
            f"If you mean {_described(library, found[0])}, give {found[0][-8:]}.",
        )
    return found[0]


def _stored(kind: str, folder: Path) -> list[str]:
    """What is being imported or deleted has another suffix."""
    name = re.compile(f"({kind}[0-9a-f]{{16}})(?:\\.json)?")
    with suppress(FileNotFoundError), os.scandir(folder) as entries:
        return [match[1] for each in entries if (match := name.fullmatch(each.name))]
    return []


def _described(library: Library, whole_id: str) -> str:
    items = library.search(RecList(query=whole_id)).items if library.find(whole_id) else []
    label = next((item.label for item in items if item.recording_id == whole_id), None)
    return f"{whole_id} (“{label[:60]}”)" if label else whole_id


def _sessions_or_last(library: Library, caller: Caller) -> str | None:
    """`run` and an agent record in sessions of their own, so their user's often has nothing."""
    return library.last(None, caller.session) or library.last(caller.name, None, caller.root)


def _last(library: Library, caller: Caller) -> str:
    session = caller.given_session
    found = library.last(caller.name, session, caller.root)
    if not found and session and caller.is_owner:
        found = library.last(None, session)  # The owner has named one of an agent's sessions.
    if found:
        return found
    within = f" in the session {session!r}" if session else ""
    raise GapreelError(
        "not_found",
        f"You have made or imported no recording{within}, so there is no `last`.",
        "Take an id from `gapreel rec list`, which has everyone's, or make one with `gapreel run`. "
        "`gapreel init` has every session of your agents recorded.",
    )

"""Making a recording of a pack. It is out of sight until all of it has been checked."""

from __future__ import annotations

import zlib
from collections.abc import Callable
from contextlib import closing, suppress
from pathlib import Path
from typing import NamedTuple

from gapreel.features.packs import archive, foreign_pictures
from gapreel.features.packs.archive import Refused
from gapreel.features.packs.foreign_lines import ForeignLines
from gapreel.features.packs.gating import require_admitted
from gapreel.features.packs.journal_copy import copy_journal
from gapreel.features.packs.packing import STILL_OPEN
from gapreel.recording import account
from gapreel.recording.folder import Folder, new_recording_id
from gapreel.recording.late_secrets import redraw, remove_secrets
from gapreel.recording.library import Library
from gapreel.recording.plugins import Plugins
from gapreel.timeline import events as e
from gapreel.timeline.journal import Journal, read_header
from gapreel.timeline.model import read_timeline
from gapreel.timeline.scrub import Scrubber
from gapreel_sdk import arguments as a
from gapreel_sdk.errors import GapreelError
from gapreel_sdk.files import replacing


class Unpacked(NamedTuple):
    folder: Folder
    is_new: bool


def unpack(
    path: Path,
    asked: a.RecImport,
    library: Library,
    plugins: Plugins,
    scrubber: Scrubber,
    check: Callable[[], None],
) -> Unpacked:
    """Blocks. The recording is not yet indexed. One call at a time."""
    with library.staging(new_recording_id()) as staged:
        try:
            digest = archive.extract(path, staged.path, check)
            lines = ForeignLines(staged, scrubber, check)
            claimed = lines.header(_header(staged))
            recording_id = _id_for(library, claimed, digest)
            if earlier := library.find(recording_id):
                return Unpacked(earlier, is_new=False)
            own = {
                "recording_id": recording_id,
                "from_file": e.FromFile(digest=digest, recording_id=claimed.recording_id),
                "creator": "owner",
                "session": f"file-{digest[:16]}",
                "label": scrubber.text(asked.label) if asked.label else claimed.label,
                "project": scrubber.text(asked.project) if asked.project else claimed.project,
            }
            _make_safe(staged, claimed.model_copy(update=own), lines, scrubber, check)
        except (ValueError, LookupError, TypeError, zlib.error) as error:
            cause = error if isinstance(error, Refused) else "it holds what no recording can"
            raise GapreelError(
                "unreadable",
                f"{path} cannot be imported: {cause}. Nothing was stored.",
                "Get the file again, or have it made again with `gapreel rec pack`.",
            ) from None
        require_admitted(staged, plugins, check)
        library.admit(staged, recording_id)
    return Unpacked(library.folder(recording_id), is_new=True)


def _header(folder: Folder) -> e.Header:
    try:
        with folder.journal.open("rb") as file:
            return read_header(file)
    except GapreelError:
        raise Refused("its journal is damaged, or is from a later release of Gapreel") from None


def _id_for(library: Library, claimed: e.Header, digest: str) -> str:
    """The same for the same pack, and never that of another recording, whatever the pack says."""
    for at in range(0, len(digest), 8):
        recording_id = f"rec_{int(claimed.started_at.timestamp()):08x}{digest[at : at + 8]}"
        if not (folder := library.find(recording_id)):
            return recording_id
        with suppress(Refused, OSError):
            if (origin := _header(folder).from_file) and origin.digest == digest:
                return recording_id
    raise Refused("every id that it could have is taken")


def _make_safe(
    staged: Folder,
    header: e.Header,
    lines: ForeignLines,
    scrubber: Scrubber,
    check: Callable[[], None],
) -> None:
    with replacing(staged.journal) as copy:
        copy_journal(staged.journal, staged.journal.stat().st_size, header, copy, lines.line)
    timeline = read_timeline(staged.journal)
    if timeline.state == "recording":
        with closing(Journal(staged.journal)) as journal:
            journal.append(e.Closed(at_ms=timeline.duration_ms, interrupted=STILL_OPEN))
    for still in staged.path.glob("stills/*"):
        check()
        if f"stills/{still.name}" in lines.stills:
            foreign_pictures.require_sound_still(still)
        else:
            still.unlink()
    foreign_pictures.require_sound_rows(staged.rows, check)
    foreign_pictures.require_sound_video(staged.video, timeline, check)
    in_rows = foreign_pictures.scrub_rows(staged.rows, scrubber, check)
    if not remove_secrets(staged, scrubber.values) and (in_rows or lines.had_secrets):
        redraw(staged)
    # What cannot be judged and listed must not get into the library.
    account.summary(staged, read_timeline(staged.journal))

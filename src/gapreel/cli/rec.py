"""`gapreel rec`: record by hand, and read the library."""

from __future__ import annotations

import sys
from datetime import datetime
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from gapreel.cli import show
from gapreel.cli.door import Door, printable, tell, verb
from gapreel.cli.evidence import show_evidence
from gapreel.cli.package_copy import prepare_folder
from gapreel.cli.reel import (
    OutputOption,
    fetch_reel,
    parse_bytes,
    prepare_destination,
    range_of,
    reel_path,
    show_progress,
)
from gapreel_sdk.errors import GapreelError

verbs = typer.Typer(help="Record by hand; list, read, export, import and delete recordings.")

_LONGEST_UNASKED_REEL_MS = 3600 * 1000
TARGET_HELP = (
    "screen[:REF], window[:REF], app:REF, browser_tab[:REF], terminal or none; "
    "see `gapreel rec targets`."
)
Profile = Literal["padded", "clips_only"]
PurposeOption = Annotated[
    Literal["evidence", "demo"],
    typer.Option(help="evidence keeps the stored pixels; demo draws captions and a pointer."),
]
FromOption = Annotated[str | None, typer.Option(help="Begin at this action.")]
ToOption = Annotated[str | None, typer.Option(help="End with this action.")]
NarrateOption = Annotated[bool, typer.Option("--narrate", help="Speak the steps.")]
ProfileOption = Annotated[
    Profile | None, typer.Option(help="clips_only cuts the waits; padded keeps wall time.")
]
LabelOption = Annotated[str | None, typer.Option(help="A title for the recording.")]
ProjectOption = Annotated[str | None, typer.Option(help="The project's name in the library.")]
IdArgument = Annotated[
    str | None,
    typer.Argument(metavar="ID", help="A recording's id, or `last`. Default: this session's."),
]
IdOption = Annotated[
    str | None, typer.Option("--recording", metavar="ID", help="Another open recording.")
]
TraceOption = Annotated[str | None, typer.Option(help="Your trace: 32 hex digits.")]
SpanOption = Annotated[str | None, typer.Option(help="Your span: 16 hex digits.")]
LimitOption = Annotated[int | None, typer.Option(help="How many to give.")]
OffsetOption = Annotated[int | None, typer.Option(help="How many to pass over.")]


def parse_target(text: str) -> dict[str, str]:
    """An empty ref is kept, to be refused: `window:$UNSET` must not film the active window."""
    kind, colon, ref = text.partition(":")
    return {"kind": kind, "ref": ref} if colon else {"kind": kind}


@verb(verbs)
def targets(door: Door) -> None:
    """List what can be filmed."""
    door.answer(door.call("capture_targets"), show.targets)


@verb(verbs)
def start(
    door: Door,
    target: Annotated[str, typer.Option(help=TARGET_HELP)] = "terminal",
    label: LabelOption = None,
    profile: ProfileOption = None,
    project: ProjectOption = None,
) -> None:
    """Start this session's recording, and print its id."""
    options = {"label": label, "profile": profile, "project": project}
    data = door.call("rec_start", start=True, target=parse_target(target), **options)
    door.answer(data, lambda _: print(data["recording_id"]))


@verb(verbs)
def begin(
    door: Door,
    label: Annotated[str, typer.Argument(help="What the step does.")],
    trace_id: TraceOption = None,
    span_id: SpanOption = None,
    recording_id: IdOption = None,
) -> None:
    """Begin an action, and print its id."""
    trace: dict[str, Any] = {"trace_id": trace_id, "span_id": span_id}
    data = door.call("rec_action_begin", label=label, recording_id=recording_id, **trace)
    door.answer(data, lambda _: print(data["id"]))


@verb(verbs)
def end(
    door: Door,
    label: Annotated[str | None, typer.Argument(help="Default: the newest open action.")] = None,
    id: Annotated[str | None, typer.Option(help="The action's id, in place of a label.")] = None,
    status: Annotated[Literal["ok", "failed", "unfinished"], typer.Option()] = "ok",
    recording_id: IdOption = None,
) -> None:
    """End an action."""
    data = door.call("rec_action_end", label=label, id=id, status=status, recording_id=recording_id)
    door.answer(data, lambda _: print(data["id"]))


@verb(verbs)
def mark(
    door: Door,
    note: Annotated[str, typer.Argument(help="What happened.")],
    severity: Annotated[Literal["info", "warning", "critical"], typer.Option()] = "info",
    trace_id: TraceOption = None,
    span_id: SpanOption = None,
    recording_id: IdOption = None,
) -> None:
    """Note a moment, which the reel keeps."""
    trace: dict[str, Any] = {"trace_id": trace_id, "span_id": span_id}
    data = door.call("rec_mark", note=note, severity=severity, recording_id=recording_id, **trace)
    door.answer(data, lambda _: print(data["id"]))


@verb(verbs)
def screenshot(
    door: Door,
    note: Annotated[str | None, typer.Argument(help="What it shows.")] = None,
    recording_id: IdOption = None,
) -> None:
    """Save the present picture as a still, and print its path."""
    data = door.call("rec_screenshot", note=note, recording_id=recording_id)
    door.answer(data, lambda _: print(data["path"]))


@verb(verbs)
def status(door: Door, recording_id: IdArgument = None) -> None:
    """Say whether this session is recording."""
    door.answer(door.call("rec_status", recording_id=recording_id), show.recording_status)


@verb(verbs)
def attach(door: Door, recording_id: IdArgument = None) -> None:
    """Make an open recording this session's."""
    door.answer(door.call("rec_attach", recording_id=recording_id), show.recording_status)


@verb(verbs)
def stop(
    door: Door,
    recording_id: IdArgument = None,
    export: Annotated[bool, typer.Option("--export", help="Also make the reel.")] = False,
) -> None:
    """Stop recording."""
    door.answer(door.call("rec_stop", recording_id=recording_id, export=export), show.stopped)


@verb(verbs, "list")
def search(
    door: Door,
    query: Annotated[str | None, typer.Option("--query", "-q", help="Words to find.")] = None,
    project: ProjectOption = None,
    limit: LimitOption = None,
    offset: OffsetOption = None,
) -> None:
    """List recordings, newest first, or search their labels and notes."""
    data = door.call("rec_list", query=query or None, project=project, limit=limit, offset=offset)
    door.answer(data, show.listing)


@verb(verbs)
def get(
    door: Door,
    recording_id: IdArgument = None,
    limit: LimitOption = None,
    offset: OffsetOption = None,
) -> None:
    """Show a recording's timeline."""
    data = door.call("rec_get", recording_id=recording_id, limit=limit, offset=offset)
    door.answer(data, show.recording)


@verb(verbs)
def frames(
    door: Door,
    recording_id: IdArgument = None,
    action_id: Annotated[
        str | None, typer.Option("--action", "--action-id", help="Before and after this action.")
    ] = None,
    at_ms: Annotated[int | None, typer.Option(help="At this time.")] = None,
) -> None:
    """Save pictures from a recording, and print their paths."""
    data = door.call("rec_frames", recording_id=recording_id, action_id=action_id, at_ms=at_ms)
    door.answer(data, lambda _: print(*(frame["path"] for frame in data["frames"]), sep="\n"))


@verb(verbs)
def context(door: Door, recording_id: IdArgument = None) -> None:
    """Print a short account of a recording, in Markdown, with the paths of its key pictures."""
    data = door.call("rec_context", recording_id=recording_id)
    door.answer(data, lambda _: print(*map(printable, data["text"].splitlines()), sep="\n"))


@verb(verbs)
def evidence(door: Door, recording_id: IdArgument = None) -> None:
    """Show a recording's marks, failures, stills, errors and hashes."""
    door.answer(door.call("rec_evidence", recording_id=recording_id), show_evidence)


@verb(verbs)
def export(
    door: Door,
    recording_id: IdArgument = None,
    profile: ProfileOption = None,
    from_action: FromOption = None,
    to_action: ToOption = None,
    purpose: PurposeOption = "evidence",
    format: Annotated[
        Literal["mp4", "gif"] | None, typer.Option(help="Default: gif for -o NAME.gif, else mp4.")
    ] = None,
    max_bytes: Annotated[
        str | None,
        typer.Option(metavar="SIZE", help="Lower the quality to fit a size such as 10MB."),
    ] = None,
    narrate: NarrateOption = False,
    stills: Annotated[
        bool, typer.Option("--stills", help="Also make a poster and a contact sheet.")
    ] = False,
    package: Annotated[
        bool, typer.Option("--package", help="Make a folder of evidence, and print its path.")
    ] = False,
    details: Annotated[
        bool, typer.Option("--details", help="Put tools' inputs and outputs in the package.")
    ] = False,
    output: Annotated[
        Path | None,
        typer.Option(
            "--output", "-o", metavar="PATH", help="Also write the reel, or the package, here."
        ),
    ] = None,
) -> None:
    """Make a recording's reel, and print its path."""
    limit = None if max_bytes is None else parse_bytes(max_bytes)
    data = fetch_reel(
        door,
        output and (prepare_folder(output) if package else prepare_destination(output, format)),
        recording_id=recording_id,
        profile=profile,
        range=range_of(from_action, to_action),
        purpose=purpose,
        format=format,
        max_bytes=limit,
        narrate=narrate,
        stills=stills,
        package=package,
        details=details,
    )
    if stills and data.get("poster_path") and not door.as_json:
        tell(f"poster: {data['poster_path']}")
        tell(f"contact sheet: {data['contact_sheet_path']}")
    door.answer(data, lambda _: print(reel_path(data)))


@verb(verbs, "import")
def import_transcript(
    door: Door,
    path: Annotated[
        Path | None, typer.Argument(help="A .jsonl file of Claude Code or Codex.", readable=False)
    ] = None,
    last: Annotated[
        bool, typer.Option("--last", help="Take this project's newest transcript.")
    ] = False,
    client: Annotated[
        Literal["claude-code", "codex"] | None, typer.Option(help="With --last, only this one's.")
    ] = None,
    label: LabelOption = None,
    project: ProjectOption = None,
    output: OutputOption = None,
) -> None:
    """Make a recording and a reel of a past session, and print the recording's id."""
    destination = output and prepare_destination(output)
    options = {"last": last, "client": client, "label": label, "project": project}
    show_progress("importing (Ctrl-C cancels)")
    try:
        data = door.call("rec_import", start=True, path=path and str(path.expanduser()), **options)
    finally:
        show_progress("")
    recording_id, reel = data["recording_id"], None
    if not door.as_json:
        for line in show.imported(data):
            tell(line)
    if destination or data["reel_ms"] <= _LONGEST_UNASKED_REEL_MS:
        reel = fetch_reel(door, destination, recording_id=recording_id)
        if not door.as_json:
            tell(f"{reel_path(reel)} ({show.length(reel['artifact']['duration_ms'])})")
    else:
        data["notices"].append(
            f"Its reel would last {show.length(data['reel_ms'])}. Make it, or a part, with "
            f"`gapreel rec export {recording_id} [--from-action ID --to-action ID]`."
        )
    door.answer({**data, "artifact": reel and reel["artifact"]}, lambda _: print(recording_id))


@verb(verbs)
def delete(
    door: Door,
    recording_id: Annotated[str, typer.Argument(metavar="ID", help="A recording's id, or `last`.")],
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Do not ask on a terminal.")] = False,
) -> None:
    """Delete a recording and its exports for good. On a terminal, it asks first."""
    screen = next((each for each in (sys.stderr, sys.stdout) if each and each.isatty()), None)
    if not yes and screen and sys.stdin and sys.stdin.isatty():
        # From here on it goes by its id, since `last` may be another by the time of the answer.
        recording_id, description = _describe(door, recording_id)
        print(f"{recording_id}: {printable(description)}", file=screen)
        print("Delete it and its exports for good? [y/N] ", end="", file=screen, flush=True)
        if sys.stdin.buffer.readline().strip().lower() not in (b"y", b"yes"):
            raise GapreelError(
                "approval_denied",
                f"{recording_id} was not deleted.",
                "To delete it, answer y or add --yes.",
                "safe",
            )
    data = door.call("rec_delete", recording_id=recording_id)
    door.answer(data, lambda _: print(f"deleted {data['recording_id']}"))


def _describe(door: Door, recording_id: str) -> tuple[str, str]:
    """A recording's id, and words to know it by. One that cannot be read has an id too."""
    try:
        data = door.call("rec_get", recording_id=recording_id, limit=1)
    except GapreelError as error:
        if "recording_id" not in error.details:
            raise
        return error.details["recording_id"], error.message
    began = datetime.fromisoformat(data["started_at"]).astimezone()
    facts = (data["project"], f"started {began:%Y-%m-%d %H:%M}", show.length(data["duration_ms"]))
    return data["recording_id"], f'"{data["label"]}" ({", ".join(filter(None, facts))})'

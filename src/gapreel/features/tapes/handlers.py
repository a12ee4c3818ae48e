"""Runs as tapes: listing, inspecting, forking, saving and checking them."""

from __future__ import annotations

import asyncio

from gapreel.features import services as s
from gapreel.features.handlers import handles
from gapreel.features.tapes import forking, listing, saving, suggesting
from gapreel.features.tapes.making import Made, make_tape
from gapreel.recording.folder import Folder
from gapreel.timeline.model import Timeline
from gapreel_sdk import arguments as a
from gapreel_sdk import operations as o
from gapreel_sdk import results as r
from gapreel_sdk.errors import GapreelError
from gapreel_sdk.tapes.assertions import MOST_ASSERTIONS, OfReview, VerdictIs, as_json
from gapreel_sdk.tapes.checking import check_fresh, check_saved
from gapreel_sdk.tapes.file import SUFFIX, parse_assertions
from gapreel_sdk.tapes.model import Tape, event_json

_SUGGESTED = "suggested"
_HOW_TO_CHECK = "If the agent runs none, give one to `gapreel run --verify`."


@handles(o.LIST_TAPES)
async def list_tapes(asked: a.ListTapes, caller: s.Caller, library: s.Library) -> r.TapeListing:
    if asked.project and asked.all_projects:
        raise GapreelError(
            "invalid_request", "project and all_projects exclude each other.", "Give one of them."
        )
    project = None if asked.all_projects else asked.project or caller.project
    runs = await asyncio.to_thread(listing.runs_of, library, project)
    end = asked.offset + asked.limit
    return r.TapeListing(
        project=project,
        items=await asyncio.to_thread(listing.summaries, library, runs[asked.offset : end]),
        total=len(runs),
        next_offset=end if end < len(runs) else None,
    )


@handles(o.INSPECT_TAPE)
async def inspect(
    asked: a.InspectTape, caller: s.Caller, library: s.Library, recordings: s.OpenRecordings
) -> r.InspectedTape:
    timeline, made = await _made(library, recordings, caller, asked.recording_id)
    tape, _ = await asyncio.to_thread(_to_save, caller, made, a.SaveRegression())
    end, total = asked.offset + asked.limit, len(tape.events)
    tape.events = tape.events[asked.offset : end]
    shown = {event.seq for event in tape.events}
    tape.redactions.secrets = [each for each in tape.redactions.secrets if each.seq in shown]
    return r.InspectedTape(
        recording_id=timeline.header.recording_id,
        label=timeline.header.label,
        tape=tape.as_json(),
        steps=[
            r.TapeStep(seq=seq, id=origin.id, label=origin.label)
            for seq, origin in made.origins.items()
            if seq in shown
        ],
        total_events=total,
        next_offset=end if end < total else None,
    )


@handles(o.FORK_RUN)
async def fork(
    asked: a.ForkRun, caller: s.Caller, library: s.Library, recordings: s.OpenRecordings
) -> r.ForkedRun:
    timeline, (tape, *_) = await _made(library, recordings, caller, asked.recording_id)
    boundary = forking.boundary_of(tape, asked.boundary)
    forked = await asyncio.to_thread(forking.fork, tape, boundary, asked.fault)
    return r.ForkedRun(
        recording_id=timeline.header.recording_id,
        boundary=boundary.seq,
        fault=asked.fault,
        shared_events=len(forked.events) - 1,
        dropped_events=len(tape.events) - len(forked.events),
        original=_branch(tape, boundary.seq),
        fork=_branch(forked, boundary.seq),
        notices=[forking.STRUCTURAL],
    )


@handles(o.SAVE_REGRESSION)
async def save(
    asked: a.SaveRegression,
    caller: s.Caller,
    library: s.Library,
    recordings: s.OpenRecordings,
    consent: s.Gate,
) -> r.SavedRegression:
    if asked.overwrite and not caller.is_owner:
        raise GapreelError(
            "forbidden", "Only the owner may overwrite a file.", "Give a `name` that is new."
        )
    if asked.boundary and not asked.fault:
        raise GapreelError(
            "invalid_request", "A boundary is where a fault goes.", "Give the fault as well."
        )
    timeline, made = await _made(library, recordings, caller, asked.recording_id)
    tape, notices = await asyncio.to_thread(_to_save, caller, made, asked)
    # A pack could name any folder of this machine.
    recorded_in = None if timeline.header.from_file else timeline.header.cwd
    path = await asyncio.to_thread(saving.destination, caller, recorded_in, tape, asked.name)
    consent.require(caller, o.SAVE_REGRESSION, "files:write")
    await asyncio.to_thread(saving.save, caller, tape, path, overwrite=asked.overwrite)
    return r.SavedRegression(
        recording_id=timeline.header.recording_id,
        path=str(path),
        status=tape.run.status,
        assertions=[as_json(each) for each in tape.assertions],
        notices=notices,
    )


@handles(o.CHECK_RUN)
async def check(
    asked: a.CheckRun, caller: s.Caller, library: s.Library, recordings: s.OpenRecordings
) -> r.CheckedRun:
    assertions = parse_assertions(asked.assertions)
    timeline, (tape, *_) = await _made(library, recordings, caller, asked.recording_id)
    verdicts = await asyncio.to_thread(check_fresh, tape, assertions)
    passed = all(each.passed for each in verdicts)
    notices = [] if tape.confidence.level == "high" else [*tape.confidence.reasons]
    if any(isinstance(assertions[v.number - 1], OfReview) for v in verdicts if not v.passed):
        notices.append(f"`gapreel review {timeline.header.recording_id}` has the evidence.")
    return r.CheckedRun(
        recording_id=timeline.header.recording_id,
        passed=passed,
        verdicts=[r.AssertionVerdict(**each._asdict()) for each in verdicts],
        notices=[] if passed else notices,
    )


async def _made(
    library: s.Library, recordings: s.OpenRecordings, caller: s.Caller, recording_id: str | None
) -> tuple[Timeline, Made]:
    folder = await _folder(library, recordings, caller, recording_id)
    timeline = await recordings.timeline(folder)
    return timeline, await asyncio.to_thread(make_tape, timeline, folder.journal)


async def _folder(
    library: s.Library, recordings: s.OpenRecordings, caller: s.Caller, recording_id: str | None
) -> Folder:
    """`gapreel run` has a session of its own, so its user's often has no recording."""
    if recording_id and recording_id.endswith(SUFFIX):
        raise GapreelError(
            "invalid_request",
            "This takes a recording's id, not a saved tape.",
            "Take one from list_tapes (`gapreel tape list`). A saved tape is plain JSON.",
        )
    try:
        return await recordings.folder(caller, recording_id)
    except GapreelError as error:
        if recording_id or error.code != "not_found":
            raise
    if runs := await asyncio.to_thread(listing.runs_of, library, caller.project):
        return library.folder(runs[0].recording_id)
    raise GapreelError(
        "not_found",
        "This project has no run yet.",
        "Record one with `gapreel run -- <agent>`, or name one from rec_list (`gapreel rec list`).",
    )


def _branch(tape: Tape, boundary: int) -> r.TapeBranch:
    return r.TapeBranch(
        status=tape.run.status,
        events=len(tape.events),
        tool_calls=tape.run.tool_calls,
        failures=tape.run.failures,
        at_boundary=event_json(tape.events[boundary - 1]),
        first_failure=tape.first_failure and event_json(tape.first_failure),
        confidence=tape.confidence.level,
    )


def _to_save(caller: s.Caller, made: Made, asked: a.SaveRegression) -> tuple[Tape, list[str]]:
    tape, notices = made.tape, []
    expect = asked.expect or suggesting.usual_expectation(tape, made.proof)
    if asked.fault:
        tape = forking.fork(tape, forking.boundary_of(tape, asked.boundary), asked.fault)
        notices.append(f"{forking.STRUCTURAL} Nor is the fault put into a fresh run.")
        expect = asked.expect or "mended"
    given = asked.assertions or [_SUGGESTED]
    own = parse_assertions([each for each in given if each != _SUGGESTED])
    chosen = []
    if _SUGGESTED in given:
        # A fork's task is that of the whole run.
        chosen = suggesting.suggested(made.tape if expect == "mended" else tape, made.proof, expect)
        is_judged = any(isinstance(each, VerdictIs) for each in chosen)
        if is_judged and not made.proof.has_checks:
            notices.append(f"This run had no check, and a fresh one needs one. {_HOW_TO_CHECK}")
        elif not is_judged and (expect == "mended" or tape.run.status == "ok"):
            notices.append(f"The tape asks for no check, so it shows little. {_HOW_TO_CHECK}")
    chosen += map(saving.with_clean_note, own)
    if len(chosen) > MOST_ASSERTIONS:
        raise GapreelError(
            "invalid_request", f"A tape has at most {MOST_ASSERTIONS} assertions.", "Give fewer."
        )
    tape = suggesting.with_assertions(tape, chosen, expect)
    if not tape.assertions:
        raise GapreelError(
            "invalid_request", "There is nothing to assert of this run yet.", "Let it end first."
        )
    if tape.review and tape.review.files:
        notices.append("For `files_changed`, the tape holds the paths of the run's changed files.")
    if tape.confidence.level == "low":
        notices.append(f"Its confidence is low. {' '.join(tape.confidence.reasons)}")
    if broken := [str(each.number) for each in check_saved(tape) if not each.passed]:
        how = (
            "`--expect mended --force`" if caller.is_owner else "`expect` mended, and a new `name`"
        )
        notices.append(
            f"`gapreel tape test` will fail at assertion {', '.join(broken)}. If the saved run is "
            f"meant to break it, save again with {how}."
        )
    elif expect == "mended" and not any(each.catches for each in tape.assertions):
        notices.append(
            "The saved run keeps every assertion, so the tape would not catch it again. "
            "Add one that says what went wrong."
        )
    return tape, notices

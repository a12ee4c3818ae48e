"""`gapreel run`: its options, its last lines and its exit code."""

from __future__ import annotations

import os
from pathlib import Path
from typing import Annotated, Literal

from gapreel.cli.door import Data, Door, tell, to_stderr, verb
from gapreel.cli.options import Argument, Option
from gapreel.cli.reel import OutputOption, offer_reel, tell_reel
from gapreel.cli.review import tell_brief
from gapreel.cli.running.leaving import dying_of_ctrl_c, leave
from gapreel.cli.running.recording import conclude, record
from gapreel.cli.running.verifying import Verification
from gapreel.cli.spellings import MAX_SECONDS_HELP, PROFILE_HELP, TARGET_HELP, parse_target


@verb("run", options_come_first=True)
def run(
    door: Door,
    command: Annotated[list[str], Argument(help="The command and its arguments, after --.")],
    target: Annotated[str, Option(help=TARGET_HELP)] = "terminal",
    label: Annotated[str | None, Option(help="A title for the recording.")] = None,
    profile: Annotated[
        Literal["padded", "clips_only", "highlights"] | None, Option(help=PROFILE_HELP)
    ] = None,
    max_seconds: Annotated[int | None, Option(metavar="N", help=MAX_SECONDS_HELP)] = None,
    project: Annotated[str | None, Option(help="The project's name in the library.")] = None,
    prompt: Annotated[
        str | None, Option(help="What was asked, where Gapreel cannot see it.")
    ] = None,
    verify: Annotated[
        list[str] | None,
        Option(metavar="CMD", help="Run this check afterwards. If it fails, so does run."),
    ] = None,
    fault: Annotated[
        list[str] | None,
        Option(
            metavar="CALL=KIND[@N]", help="Make an agent's call fail: 'shell:npm test=timeout'."
        ),
    ] = None,
    raw: Annotated[
        bool, Option("--raw", help="On a terminal, show an agent's JSON as it is.")
    ] = False,
    output: OutputOption = None,
    expect: Annotated[
        list[Path] | None,
        Option(metavar="TAPE", help="Exit non-zero unless the run keeps its assertions."),
    ] = None,
) -> None:
    """Record an agent or any command. Its output, input, signals and exit code pass through."""
    verification = Verification(verify or ())
    if expect:
        from gapreel.cli.running.expecting import hold_to_tapes, read_tapes

        tapes = read_tapes(expect)
    options: Data = {"label": label, "project": project, "prompt": prompt}
    options |= {"profile": profile, "max_seconds": max_seconds}
    if fault:
        from gapreel.cli.running.faulting import checked_faults

        options["faults"] = checked_faults(fault, command)
    with_reel = bool(output) or (door.as_json and target != "none")
    with dying_of_ctrl_c():
        outcome = record(
            door,
            command,
            output,
            verification,
            with_reel=with_reel,
            readable=not raw,
            target=parse_target(target),
            **options,
        )
        if outcome.ended:
            _tell_review(outcome.ended)
        verify_code = verification.conclude(outcome.ended)
        if outcome.reel:
            tell_reel(outcome.reel)
        elif outcome.ended and not with_reel and (target != "none" or outcome.ended["actions"]):
            offer_reel(outcome.ended["recording_id"])
        code = outcome.command.code
        if expect:
            outcome, code = hold_to_tapes(door, outcome, tapes)
    ending = outcome.command
    if verification.interruption:  # Whoever pressed Ctrl-C wants a calling loop to end as well.
        ending, code = verification.interruption, verification.interruption.code
    elif verify_code and not (code and code == ending.code):
        code = verify_code
    if fault:
        unknown = ["The recording did not end, so it is not known whether the faults fired."]
        for sentence in outcome.ended.get("unfired_faults", ()) if outcome.ended else unknown:
            tell(sentence)
            code = code or 1
    if output and not outcome.reel:
        assert outcome.failure
        code = code or outcome.failure.kind.exit_code
        tell(f"No reel was written to {output}; any file there is from an earlier run.")
    if ended := outcome.ended:
        tally = f"{ended['actions']} actions from a {ended['stream']} stream"
        to_stderr(f"recorded {ended['recording_id']} ({tally})\n")
    if door.as_json:
        try:
            conclude(door, outcome)
        except OSError as error:
            tell(f"The line of JSON could not be written: {error.strerror}.")
            # Python would try again as it exits, and then change the code.
            os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
            code = code or 1
    leave(ending, code)


def _tell_review(ended: Data) -> None:
    """Of a plain command that was asked nothing, changed nothing and checked nothing, no word."""
    if review := ended.get("review"):
        told = (review[part] for part in ("asked", "answer", "checks"))
        if ended["stream"] != "plain" or review["changes"]["files"] or any(told):
            tell_brief(review)

"""`gapreel tape test`, and the check that `gapreel run --expect` makes."""

from __future__ import annotations

import os
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from gapreel.cli import junit
from gapreel.cli.door import Data, Door, printable, verb
from gapreel.cli.options import Argument, Option
from gapreel.cli.show import short_path
from gapreel_sdk.errors import GapreelError
from gapreel_sdk.review_wording import count_of

if TYPE_CHECKING:
    from gapreel_sdk.tapes.model import Tape

_HOW_TO_CATCH = 'If the saved run is meant to break an assertion, give that one "catches": true.'
_ONLY_SAVED = "No fresh run was checked; --against and `gapreel run --expect` do that."


@verb("tape test")
def test(
    door: Door,
    paths: Annotated[
        list[Path] | None,
        Argument(metavar="TAPE", help="Tapes, or folders. Default: tests/gapreel."),
    ] = None,
    against: Annotated[
        str | None, Option(metavar="ID", help="Hold this recording, or `last`, to them.")
    ] = None,
    report: Annotated[
        Path | None, Option("--junit", metavar="FILE", help="Write JUnit XML here.")
    ] = None,
) -> None:
    """Check tapes against their own saved runs, with no daemon, or against a fresh run."""
    report = report and junit.prepare(report)
    items: list[Data] = []
    halt: junit.Fault | None = junit.Fault("error", "interrupted", "The test was interrupted.")
    try:
        for path in find_tapes(paths or []):
            items.append(item := _tested(door, path, against))
            against = item.get("recording_id", against)
            if not door.as_json:
                print(*account(item), sep="\n", flush=True)
        halt = None
    except Exception as fault:
        error = GapreelError.from_exception(fault)
        halt = junit.Fault("error", error.code, error.message, error.next)
        raise
    finally:
        if report:
            cases = [case for item in items for case in _cases(item)]
            cases += [junit.Case("tape test", "gapreel", fault=halt)] if halt else []
            report.write_bytes(junit.report("gapreel tape test", cases))
    passed, invalid = sum(item["passed"] for item in items), sum("error" in item for item in items)
    counts = {"passed": passed, "failed": len(items) - passed - invalid, "invalid": invalid}
    tally = ", ".join(f"{count:,} {word}" for word, count in counts.items() if count)
    tally += f" against {against}" if against else f". {_ONLY_SAVED}"
    door.answer({"passed": passed == len(items), "items": items}, lambda _: print(printable(tally)))
    if passed < len(items):
        raise SystemExit(2 if invalid else 1)


def held_to(door: Door, path: Path, tape: Tape, recording_id: str) -> Data:
    from gapreel_sdk.tapes.assertions import as_json

    assertions = [as_json(each) for each in tape.assertions]
    checked = door.call("check_run", assertions=assertions, recording_id=recording_id)
    return {"path": str(path), **checked}


def account(item: Data) -> list[str]:
    path = short_path(item["path"])
    if error := item.get("error"):
        lines = [f"✗ {short_path(error['message'])}", f"    {error['next']}"]
    elif item["passed"]:
        facts, caught = count_of(len(item["verdicts"]), "assertion"), item.get("catches")
        if fresh_only := item.get("fresh_only"):
            facts += f", {fresh_only} only for fresh runs"
        lines = [f"✓ {path}  {facts}" + f", {caught} catching the saved run" * bool(caught)]
    else:
        failed = [each for each in item["verdicts"] if not each["passed"]]
        lines = [f"✗ {path}  {len(failed)} of {len(item['verdicts'])} failed"]
        lines += [f"    {each['number']}. {each['message']}" for each in failed]
        lines += [f"    {notice}" for notice in item.get("notices", ())]
    return [printable(line) for line in lines]


def find_tapes(given: list[Path]) -> list[Path]:
    """Each place must give one, or a folder that was moved would pass unnoticed."""
    from gapreel_sdk.tapes.file import FOLDER, SUFFIX

    def refuse(error: OSError) -> None:
        raise error

    here = Path.cwd()
    root = next((each for each in (here, *here.parents) if (each / ".git").exists()), here)
    found: list[Path] = []
    for place in [path.expanduser().absolute() for path in given] or [root / FOLDER]:
        inside = [place] if os.path.lexists(place) else []
        if place.is_dir():
            walk = os.walk(place, onerror=refuse)
            files = (Path(folder, name) for folder, _, names in walk for name in names)
            inside = sorted(
                path for path in files if path.suffix.lower() == SUFFIX and path.name[0] != "."
            )
        if not inside:
            raise GapreelError(
                "not_found",
                f"There is no tape at {short_path(str(place))}.",
                f"Give a path such as {FOLDER.as_posix()}/NAME{SUFFIX}, or save one with "
                "`gapreel tape save`.",
            )
        found += inside
    return list(dict.fromkeys(found))


def _tested(door: Door, path: Path, against: str | None) -> Data:
    from gapreel_sdk.tapes.checking import check_saved
    from gapreel_sdk.tapes.file import read_tape
    from gapreel_sdk.tapes.reviewed import lack, lacks_paths

    try:
        tape = read_tape(path)
    except GapreelError as error:
        refusal = {name: value for name, value in error.envelope().items() if name != "ok"}
        return {"path": str(path), "passed": False, "verdicts": [], "error": refusal}
    if against is not None:
        return held_to(door, path, tape, against)
    verdicts = check_saved(tape)
    broken = [each for each, v in zip(tape.assertions, verdicts, strict=True) if not v.passed]
    return {
        "path": str(path),
        "passed": not broken,
        "catches": sum(each.catches for each in tape.assertions),
        "fresh_only": sum(lacks_paths(tape, each) for each in tape.assertions),
        "verdicts": [each._asdict() for each in verdicts],
        "notices": [_HOW_TO_CATCH] * any(not (e.catches or lack(tape, e)) for e in broken),
    }


def _cases(item: Data) -> Iterator[junit.Case]:
    path = short_path(item["path"])
    if error := item.get("error"):
        fault = junit.Fault("error", error["code"], short_path(error["message"]), error["next"])
        yield junit.Case("is valid", path, fault=fault, file=path, line=error.get("line"))
    for each in item["verdicts"]:
        case = junit.Case(f"{each['number']}. {each['type']}", path, file=path)
        details = "\n".join(item.get("notices", ()))
        fault = junit.Fault("failure", each["type"], each["message"], details)
        yield (
            case._replace(output=[each["message"]])
            if each["passed"]
            else case._replace(fault=fault)
        )

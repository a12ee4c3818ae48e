"""`gapreel tape`: runs as regression tests."""

from __future__ import annotations

import json
from collections.abc import Sequence
from importlib import resources

from gapreel.cli import show
from gapreel.cli.door import Data, Door, presents, printable, verb
from gapreel_sdk.tapes import wording

_WIDEST = 44


@verb("tape schema")
def schema(door: Door) -> None:
    """Print the JSON Schema of tapes."""
    text = (resources.files("gapreel_sdk") / "tapes/tape.schema.json").read_text("utf-8")
    door.answer(json.loads(text), lambda _: print(text, end=""))


@presents("list_tapes")
def _listing(data: Data) -> None:
    if not data["items"]:
        where = f" in {printable(data['project'])}" if data["project"] else ""
        others = "; --all lists other projects" if where else ""
        print(f"No runs{where}. Record one with `gapreel run -- <agent>`{others}.")
        return

    def row(item: Data) -> tuple[Sequence[object], str]:
        facts = (item["status"], item.get("verdict"), item["tool_calls"], item["confidence"])
        words = (show.cut(item["first_failure"] or "", _WIDEST), item["label"])
        style = "red" if item["status"] == "failed" else ""
        return (item["recording_id"], show.moment(item["started_at"]), *facts, *words), style

    headings = (
        "id",
        "started",
        "status",
        "verdict",
        "calls",
        "confidence",
        "first failure",
        "label",
    )
    show.table(headings, map(row, data["items"]))
    show.more(data)


@presents("inspect_tape")
def _inspection(data: Data) -> None:
    tape, labels = data["tape"], {step["seq"]: step["label"] for step in data["steps"]}
    run, confidence = tape["run"], tape["confidence"]
    code = f"exit code {run['exit_code']}" if "exit_code" in run else None
    facts = (data["recording_id"], run.get("agent"), run["status"], code)
    secrets = [f"{each['seq']} ({each['field']})" for each in tape["redactions"]["secrets"]]
    rows = [
        *([("verdict", wording.review_facts(tape["review"]))] if "review" in tape else []),
        ("first failure", wording.failure_facts(tape["first_failure"])),
        ("confidence", f"{confidence['level']}. {' '.join(confidence['reasons'])}"),
        *(("seen by", f"{each['name']}: {each['limits']}") for each in tape["sources"]),
        *[("redacted at", ", ".join(secrets))] * bool(secrets),
    ]
    lines = [data["label"], ", ".join(filter(None, facts))]
    show.lines([*lines, *(f"{name:<14} {text}" for name, text in rows), ""])

    def row(event: Data) -> tuple[Sequence[object], str]:
        seq = event["seq"]
        cells = (
            seq,
            show.cut(wording.what(event), _WIDEST),
            wording.how_it_ended(event),
            labels.get(seq, ""),
        )
        return cells, "red" if "failure" in event else "" if "tool" in event else "dim"

    show.table(("seq", "event", "result", "in the recording (not saved)"), map(row, tape["events"]))
    show.more(data)
    if tape["assertions"]:
        print("\n`gapreel tape save` would assert:")
        _assertions(tape["assertions"])


@presents("fork_run")
def _branches(data: Data) -> None:
    def facts(branch: Data) -> list[object]:
        counts = (branch[name] for name in ("status", "events", "tool_calls", "failures"))
        failure = wording.failure_facts(branch["first_failure"])
        return [wording.how_it_ended(branch["at_boundary"]), *counts, failure, branch["confidence"]]

    call = printable(wording.what(data["fork"]["at_boundary"]))
    print(f"{data['recording_id']} with {data['fault']} at {data['boundary']} ({call})")
    print(f"Events before it: {data['shared_events']:,}. Dropped: {data['dropped_events']:,}.\n")
    names = ("result", "status", "events", "calls", "failed calls", "first failure", "confidence")
    rows = zip(names, facts(data["original"]), facts(data["fork"]), strict=True)
    show.rows(("", "original", "fork"), list(rows))


@presents("save_regression")
def _saved(data: Data) -> None:
    print(printable(f"{show.short_path(data['path'])}, from {data['recording_id']}"))
    _assertions(data["assertions"])


def _assertions(given: list[Data]) -> None:
    from gapreel_sdk.tapes.file import parse_assertions

    for each in parse_assertions(given):
        print(printable(f"  {each}{'  (catches this run)' * each.catches}"))
        if getattr(each, "covers", None):
            print("    It must take in what this run checked.")

"""The words that every view of a review shares.

They take the review as its JSON, since loading the models would slow the command line down.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

Part = Mapping[str, Any]

WITHHELD = {
    "secrets": "holds secrets, so it is not shown",
    "binary": "binary",
    "too_large": "too large to show whole",
    "denied": "excluded from recording",
}


class Runs(NamedTuple):
    """The runs of one command."""

    latest: Part
    earlier: list[Part]


def count_of(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def some_of(words: Sequence[str], most: int = 5, between: str = ", ") -> str:
    return between.join(words[:most]) + f" and {len(words) - most:,} more" * (len(words) > most)


def is_neutral(verdict: str, changed_files: int | None) -> bool:
    """Nothing was checked, but nothing changed either."""
    return verdict == "unchecked" and not changed_files


def evidence_of(flag: Part) -> str | None:
    """Its step's id, unless its message names that already."""
    step_id: str | None = flag.get("action_id")
    return None if step_id and step_id in flag["message"] else step_id


def injected_note(kind: str) -> str:
    """It ends the label of a step that was made to fail."""
    return f"[injected: {kind}]"


def diffstat(files: Sequence[Part]) -> str:
    added, removed = (sum(file[side] for file in files) for side in ("added", "removed"))
    return f"{count_of(len(files), 'file')}, +{added:,} -{removed:,}"


def file_facts(file: Part) -> str:
    why = file.get("withheld")
    has_lines = file["added"] or file["removed"]
    facts = [
        file["status"] != "modified" and file["status"],
        has_lines and f"+{file['added']:,} -{file['removed']:,}",
        why and WITHHELD.get(why, "not shown"),
    ]
    return ", ".join(filter(None, facts)) or "modified"


def fitted_patches(files: Sequence[Part], room: int) -> list[tuple[str, int]]:
    """Each patch's first whole lines, and how many others it has. `room` is in characters.

    The short ones are served first, so that a lock file cannot crowd out a fix of one line.
    """
    fitted = {}
    for done, at in enumerate(sorted(range(len(files)), key=lambda at: len(files[at]["patch"]))):
        patch = files[at]["patch"].removesuffix("\n") + "\n"
        end = patch.rfind("\n", 0, room // (len(files) - done)) + 1
        fitted[at], room = (patch[:end], patch.count("\n", end)), room - end
    return [fitted[at] for at in range(len(files))]


def by_command(checks: Sequence[Part]) -> list[Runs]:
    """What stands against the work comes first, so that a view that is cut short keeps it."""
    alike: dict[tuple[str, ...], list[Part]] = {}
    for check in checks:
        key = check["command"], check["run_by"], check["kind"], check.get("runner") or ""
        alike.setdefault(key, []).append(check)
    order = {"failed": 0, "passed": 2}
    return sorted(
        (Runs(runs[-1], runs[:-1]) for runs in alike.values()),
        key=lambda runs: (not runs.latest["current"], order.get(runs.latest["result"], 1)),
    )


def run_by(who: str) -> str:
    words = {"gapreel": "run by Gapreel", "file": "the file says Gapreel ran it"}
    return words.get(who, "run by the agent")


def check_facts(runs: Runs) -> str:
    """Such as `7 passed, 1 skipped; current; run by the agent; 2 earlier runs, 1 failed`."""
    check = runs.latest
    counts = [f"{n:,} {word}" for word in ("failed", "passed", "skipped") if (n := check.get(word))]
    failures = sum(each["result"] == "failed" for each in runs.earlier)
    facts = [
        ", ".join(counts),
        "current" if check["current"] else "outdated by a later change",
        run_by(check["run_by"]),
        runs.earlier
        and count_of(len(runs.earlier), "earlier run") + f", {failures:,} failed" * bool(failures),
    ]
    return "; ".join(str(fact) for fact in facts if fact)


def usage_facts(usage: Part) -> str:
    tokens = f"{usage['input_tokens']:,} tokens in, {usage['output_tokens']:,} out"
    if (cost := usage["cost_usd"]) is None:
        return tokens
    return f"{tokens}, ${cost:,.4f}" if 0 < cost < 0.01 else f"{tokens}, ${cost:,.2f}"


def unmasked(images: int) -> str:
    return f"{count_of(images, 'image')} from tools. Any secret in view there is shown."

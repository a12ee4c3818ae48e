"""A review in Markdown, whose size follows its `Room` and not the recording's length."""

from __future__ import annotations

import textwrap
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from gapreel.features.review.quoting import code, fenced, folded, plain, sentence
from gapreel_sdk import review_wording as words
from gapreel_sdk.results import Review
from gapreel_sdk.review_wording import Part

_SIGNS = {"passed": "✅", "failed": "❌"}
CLAIM = "**The agent says** (its claim, not a finding)"
_WIDTH = 100
"""GitHub does not wrap a block of code."""


class Room(NamedTuple):
    items: int
    """Of each list: flags, commands, turns, and a command's failing tests."""
    files: int
    line: int
    """Characters, as are the next two."""
    prose: int
    diffs: int
    rest_in: str
    """Where to find what is left out."""


FOR_A_READER = Room(10, 30, 160, 3000, 20_000, "`gapreel review --patch`")


def review_md(review: Review, room: Room = FOR_A_READER, caveats: Sequence[str] = ()) -> str:
    """`caveats` stand beside the verdict, and must hold nothing that was recorded."""
    data = review.model_dump()
    files = data["changes"]["files"]
    notes = [*[f"turn {review.turn}"] * bool(review.turn), *caveats]
    scope = f" ({'; '.join(notes)})" if notes else ""
    verdict = signed(review.verdict, len(files))
    blocks = [
        f"### {verdict}{scope}: {sentence(review.reason, room.line)}",
        *flagged(data["flags"], room),
        *injected(data["faults"], room),
        *unmasked(review.unmasked_images),
        *(quoted("**Asked**", review.asked, room) or ["**Asked:** not recorded"]),
        *changed(data["changes"], room),
        *checked(data["checks"], room, may_be_green=review.verdict == "passed"),
        *quoted(CLAIM, review.answer, room),
        *(turns_listed(data["turns"], room) if len(review.turns) > 1 else ()),
        data["usage"] and f"**Usage:** {words.usage_facts(data['usage'])}",
    ]
    return "\n\n".join(filter(None, blocks))


def signed(verdict: str, changed_files: int, may_be_green: bool = True) -> str:
    is_pale = words.is_neutral(verdict, changed_files) or (verdict == "passed" and not may_be_green)
    sign = "⚪" if is_pale else _SIGNS.get(verdict, "⚠️")
    return f"{sign} {verdict.capitalize()}"


def flagged(flags: Sequence[Part], room: Room) -> list[str]:
    items = [f"⚠️ {_flag(flag, room)}" for flag in flags[: room.items]]
    return [listed(items, len(flags), room)] * bool(flags)


def injected(faults: Sequence[Part], room: Room) -> list[str]:
    items = [_flag(fault, room._replace(line=2 * room.line)) for fault in faults[: room.items]]
    return ["**Injected faults**", listed(items, len(faults), room)] * bool(faults)


def unmasked(images: int) -> list[str]:
    return [f"> **Not masked:** {words.unmasked(images)}"] * bool(images)


def _flag(flag: Part, room: Room) -> str:
    where = words.evidence_of(flag)
    return sentence(flag["message"], room.line) + (f" ({code(where, 20)})" if where else "")


def listed(items: Sequence[str], total: int, room: Room) -> str:
    more = [_more(total - len(items), room)] * (total > len(items))
    return "\n".join(f"- {item}" for item in [*items, *more])


def _more(count: int, room: Room, what: str = "more") -> str:
    return f"*{count:,} {what} in {room.rest_in}*"


def quoted(title: str, text: str | None, room: Room) -> list[str]:
    if not (text := plain(text or "").strip()):
        return []
    lines = text[: room.prose].split("\n")[: room.prose // 60]
    wrapped = (part for line in lines for part in _wrapped(line))
    rest = len(text) - len("\n".join(lines))
    return [title, fenced("\n".join(wrapped)), _more(rest, room, "more characters") * bool(rest)]


def _wrapped(line: str) -> list[str]:
    return textwrap.wrap(line, _WIDTH, expand_tabs=False, break_on_hyphens=False) or [""]


def changed(changes: Part, room: Room) -> Iterator[str]:
    files = changes["files"]
    yield f"**Changed:** {words.diffstat(files) if files else 'nothing was seen'}"
    lines = [f"{_path(file, room)}: {words.file_facts(file)}" for file in files[: room.files]]
    yield listed(lines, len(files), room)
    for notice in changes["notices"][: room.items]:
        yield f"Note: {sentence(notice, room.line)}"
    if room.diffs and (patched := [file for file in files if file["patch"]]):
        yield folded("Diff", "\n\n".join(_diffs(patched, room)))


def _path(file: Part, room: Room) -> str:
    paths = filter(None, [file["old_path"], file["path"]])
    return " → ".join(code(path, room.line) for path in paths)


def _diffs(files: Sequence[Part], room: Room) -> Iterator[str]:
    shown = files[: room.files]
    for file, (patch, rest) in zip(shown, words.fitted_patches(shown, room.diffs), strict=True):
        yield from (_path(file, room), fenced(patch, "diff") * bool(patch))
        if rest:
            yield _more(rest, room, "more lines" if rest > 1 else "more line")
    if len(files) > len(shown):
        yield _more(len(files) - len(shown), room)


def checked(checks: Sequence[Part], room: Room, *, may_be_green: bool) -> Iterator[str]:
    yield "**Checked**" if checks else "**Checked:** no check ran"
    commands = words.by_command(checks)
    # Three commands may name all the tests that there is room for, and more must share.
    tests = room.items * 3 // max(3, min(len(commands), room.items))
    lines = [_runs(runs, tests, room, may_be_green) for runs in commands[: room.items]]
    yield listed(lines, len(commands), room)


def _runs(runs: words.Runs, tests: int, room: Room, may_be_green: bool) -> str:
    check = runs.latest
    result, failing = check["result"], check["failing"]
    # A pass that is outdated says nothing of the code as it is now.
    is_pale = result == "passed" and not (check["current"] and may_be_green)
    sign = "⚪" if is_pale else _SIGNS.get(result, "⚠️")
    facts = words.check_facts(runs)
    facts = facts.replace("current; ", "") if is_pale else facts
    head = f"{sign} {code(check['command'], room.line)} {result}: {facts}"
    named = [code(name, room.line) for name in failing[:tests]]
    if not named and result != "passed" and check["summary"]:
        named = [code(check["summary"], room.line)]
    return "\n".join([head, textwrap.indent(listed(named, len(failing), room), "  ")]).rstrip()


def turns_listed(turns: Sequence[Part], room: Room, *, may_be_green: bool = True) -> Iterator[str]:
    shown = turns[-room.items :]
    yield "**Turns**" + f" (the last {len(shown)} of {len(turns):,})" * (len(shown) < len(turns))
    yield "\n".join(
        f"- Turn {turn['turn']}, {signed(turn['verdict'], turn['changed_files'], may_be_green)}: "
        + code(turn["asked"] or "", min(room.line, _WIDTH))
        for turn in shown
    )

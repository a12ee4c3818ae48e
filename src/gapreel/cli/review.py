"""A review on a terminal. It loads no models, so that `run` can end with it at no cost."""

from __future__ import annotations

import sys
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple, TextIO

from gapreel.cli.door import Data, printable, to_stderr
from gapreel.cli.show import cut
from gapreel.cli.styles import styled
from gapreel_sdk import review_wording as words

_COLOURS = {"passed": "green", "failed": "red"}
_DIFF_COLOURS = {"+": "green", "-": "red", "@": "cyan"}
_BRIEF_ITEMS, _BRIEF_WIDTH = 3, 110
REORDERING = dict.fromkeys([*range(0x202A, 0x202F), *range(0x2066, 0x206A)], "\ufffd")
_INDENT = " " * 9


class Line(NamedTuple):
    text: str
    style: str = ""
    heading: str = ""
    link: tuple[str, str] | None = None
    """What it tells of, for a view that can go there: step, file, turn or recording, and which."""


def verdict_style(verdict: str, changed_files: int | None) -> str:
    return "" if words.is_neutral(verdict, changed_files) else _COLOURS.get(verdict, "yellow")


def show_verdict(summary: Data) -> None:
    """The first line of a verb whose answer has a `verdict`, a `reason` and `changed_files`."""
    line = _verdict(summary, summary.get("changed_files"))
    print(_drawn([line], sys.stdout), end="")


def tell_verdict(summary: Data) -> None:
    """The same on stderr, for a verb whose stdout is for a script."""
    to_stderr(_drawn([_verdict(summary, summary.get("changed_files"))], sys.stderr))


def show_review(review: Data) -> None:
    """Whole, on stdout, with any patches that it holds."""
    show_lines(review_lines(review))


def show_lines(lines: Iterable[Line]) -> None:
    print(_drawn(lines, sys.stdout), end="")


def tell_brief(review: Data) -> None:
    """A few lines on stderr, however long the run was. Parts that are empty are left out."""
    to_stderr(_drawn(_brief(review), sys.stderr))


def _drawn(lines: Iterable[Line], stream: TextIO | None) -> str:
    def drawn(line: Line) -> str:
        text = printable(line.text).translate(REORDERING).rstrip()
        heading = line.heading if text else line.heading.rstrip()
        return f"{styled(heading, 'bold', stream)}{styled(text, line.style, stream)}\n"

    return "".join(map(drawn, lines))


def under(heading: str, lines: Iterable[Line]) -> Iterator[Line]:
    for position, line in enumerate(lines):
        yield line._replace(heading=_INDENT if position else heading.ljust(len(_INDENT)))


def _verdict(review: Data, changed_files: int | None) -> Line:
    style = verdict_style(review["verdict"], changed_files)
    turn = f" (turn {review['turn']})" if review.get("turn") else ""
    return Line(f"{review['verdict'].upper()}{turn}: {review['reason']}", f"bold {style}")


def review_lines(review: Data) -> Iterator[Line]:
    changes, files = review["changes"], review["changes"]["files"]
    yield _verdict(review, len(files))
    yield from under("Flags", map(_flag, review["flags"]))
    yield from under("Faults", map(_fault, review.get("faults", ())))
    yield from _unmasked(review)
    yield Line("")
    yield from under("Asked", _prose(review["asked"]) or [Line("Not recorded.", "dim")])
    listed = [
        Line(f"{changed_path(file)}  {words.file_facts(file)}", link=("file", file["path"]))
        for file in files
    ]
    notices = [Line(notice, "dim") for notice in changes.get("notices", ())]
    total = Line(words.diffstat(files) if files else "Nothing was seen.")
    yield from under("Changed", [total, *listed, *notices])
    checked = [line for runs in words.by_command(review["checks"]) for line in check_lines(runs)]
    yield from under("Checked", checked or [Line("No check ran.", "dim")])
    if answer := _prose(review["answer"]):
        yield from under("Claim", [Line("The agent's own words:", "dim"), *answer])
    if len(review["turns"]) > 1:
        yield from under("Turns", map(_turn, review["turns"]))
    if review["usage"]:
        yield from under("Usage", [Line(words.usage_facts(review["usage"]))])
    for file in files:
        if file.get("patch"):
            yield from (Line(""), Line(changed_path(file), "bold"))
            yield from diff_lines(file["patch"])


def diff_lines(patch: str) -> Iterator[Line]:
    for text in patch.removesuffix("\n").split("\n"):
        yield Line(text[:1] + text[1:].expandtabs(4), _DIFF_COLOURS.get(text[:1], ""))


def _brief(review: Data) -> Iterator[Line]:
    files = review["changes"]["files"]
    yield _verdict(review, len(files))
    yield from under("Flags", _few([_flag(flag) for flag in review["flags"]]))
    yield from under("Faults", _few([_fault(fault) for fault in review.get("faults", ())]))
    yield from _unmasked(review)
    if review["asked"]:
        yield from under("Asked", [Line(_gist(review["asked"]))])
    if files:
        paths = ", ".join(file["path"] for file in files[:_BRIEF_WIDTH])
        yield from under("Changed", [Line(_gist(f"{words.diffstat(files)}: {paths}"))])
    checked = [next(check_lines(runs)) for runs in words.by_command(review["checks"])]
    yield from under("Checked", _few(checked))
    if review["answer"]:
        yield from under("Claim", [Line(_gist(f"The agent says: {review['answer']}"))])


def _unmasked(review: Data) -> Iterator[Line]:
    if images := review.get("unmasked_images"):
        yield from under("Images", [Line(f"Not masked: {words.unmasked(images)}", "yellow")])


def _few(lines: Sequence[Line]) -> Iterator[Line]:
    yield from lines[:_BRIEF_ITEMS]
    if len(lines) > _BRIEF_ITEMS:
        yield Line(f"{len(lines) - _BRIEF_ITEMS:,} more in `gapreel review`", "dim")


def _gist(text: str, most: int = _BRIEF_WIDTH) -> str:
    return cut(" ".join(text.split()), most)


def _prose(text: str | None) -> list[Line]:
    return [Line(line.expandtabs(4)) for line in (text or "").strip().splitlines()]


def _flag(flag: Data) -> Line:
    where = words.evidence_of(flag)
    link = ("step", flag["action_id"]) if flag.get("action_id") else None
    return Line(flag["message"] + (f" ({where})" if where else ""), "yellow", link=link)


def _fault(fault: Data) -> Line:
    return _flag(fault)._replace(style="yellow" * (fault["response"] == "claimed_success"))


def changed_path(file: Data) -> str:
    return f"{file['old_path']} -> {file['path']}" if file.get("old_path") else str(file["path"])


def check_lines(runs: words.Runs) -> Iterator[Line]:
    check = runs.latest
    style = _COLOURS.get(check["result"], "yellow") if check["current"] else "dim"
    facts = words.check_facts(runs)
    text = f"{check['result']:7} {_gist(check['command'], 70)}  ({facts})"
    yield Line(text, style, link=("step", check["action_id"]))
    details = check.get("failing") or [check.get("summary")] * (check["result"] != "passed")
    yield from (Line(f"{'':8}{text}") for text in details if text)


def _turn(turn: Data) -> Line:
    text = f"{turn['turn']}. {turn['verdict']:10} {_gist(turn['asked'] or '', 80)}"
    style = verdict_style(turn["verdict"], turn.get("changed_files"))
    return Line(text, style, link=("turn", str(turn["turn"])))

"""A step as an instruction in Markdown, in which recorded text stays text."""

from __future__ import annotations

import re
import textwrap
from collections.abc import Sequence

from gapreel.features.skills.steps import Step

_CUT = re.compile(r" … \[[\d,]+ characters left out\] … |\[data left out\]|\n\[\.\.\.\]\n")
_ESCAPES = re.compile(r"\x1b\[[0-?]*[@-~]|[\x00-\x08\x0b-\x1f\x7f-\x9f]")
# Claude Code reads SKILL.md as a template: it runs !`command` and fills in $1, also in a block.
_LIVE = re.compile(r"!(?=`)|(?<=`)!|\$(?=\d|ARGUMENTS|\{CLAUDE_)")
_MOST_LINES = 40
_SHOWN_LINES = 4
_LOOKS = {"read": "Read", "search": "Search for", "fetch": "Fetch"}


def plain(text: str, width: int = 200) -> str:
    """One line, with nothing in it that a client would act on."""
    line = " ".join(_inert(text[: 20 * width]).split())
    return line if len(line) <= width else line[:width].rsplit(" ", 1)[0] + " …"


def prose(text: str, width: int = 200) -> str:
    return re.sub(r"^[#>+*~-]|<(?=\S)|\[(?=.*\]\()|`(?=``)", r"\\\g<0>", plain(text, width))


def code(text: str) -> str:
    text = plain(text, 2000)
    ticks = _ticks(text, 1)
    pad = " " * (len(ticks) > 1 or "!" in (text[:1], text[-1:]))
    return f"{ticks}{pad}{text}{pad}{ticks}"


def lacks(step: Step) -> bool:
    """Whether the recording holds too little to do it again as it was done."""
    unknown = step.kind in ("write", "edit") and not step.details
    return unknown or any(map(_CUT.search, [step.subject, *step.details.values()]))


class Writer:
    """What is long, or would not stay text in SKILL.md, it sets aside in `assets`."""

    def __init__(self) -> None:
        self.assets: dict[str, str] = {}

    def instruction(self, step: Step) -> str:
        name, details = code(step.subject), step.details
        match step.kind:
            case "shell":
                parts = ["Run:", self._block(step, step.subject, "sh")]
            case "write" if "content" in details:
                parts = [f"Write {name} with this content:", self._block(step, details["content"])]
            case "edit" if "old" in details:
                every = "each occurrence of " * ("every" in details)
                old, new = details["old"], details.get("new", "")
                parts = [f"In {name}, {'replace' if new else 'remove'} {every}this:"]
                parts += [self._block(step, old), *(["with:", self._block(step, new)] * bool(new))]
            case "write" | "edit" if "patch" in details:
                parts = [f"Change {name} in this way:", self._block(step, details["patch"], "diff")]
            case "write" | "edit":
                parts = [f"{step.kind.title()} {name}. The recording lacks the text; work it out."]
            case "delete":
                parts = [f"Delete {name}."]
            case "tool" if details:
                parts = [
                    f"Call the tool {name} with:",
                    self._block(step, details["arguments"], "json"),
                ]
            case "tool":
                parts = [f"Call the tool {name}."]
            case "read" | "search" | "fetch":
                parts = [f"{_LOOKS[step.kind]} {name}."]
            case _:
                given = ", ".join(f"{key} {code(value)}" for key, value in details.items())
                parts = [sentence(prose(step.subject, 1000) + f" ({given})" * bool(given))]
        if step.why:
            parts[0] = f"{sentence(prose(step.why))} {parts[0]}"
        if lacks(step) and (details or step.kind == "shell"):
            parts.append("The recording left part of that out, where it says so. Work it out.")
        return "\n\n".join(parts)

    def check(self, step: Step) -> str:
        shown = [line.rstrip()[:200] for line in _inert(step.output).splitlines() if line.strip()]
        if step.kind != "shell":
            return f"{self.instruction(step)} Check that it shows what the steps should have left."
        if not shown:
            return f"{self.instruction(step)}\n\nIt must exit with 0."
        expected = "It must exit with 0. In the recording, its output ended with:"
        return "\n\n".join(
            [self.instruction(step), expected, _fenced("\n".join(shown[-_SHOWN_LINES:]), "text")]
        )

    def _block(self, step: Step, text: str, language: str = "") -> str:
        if not (text.count("\n") > _MOST_LINES or _LIVE.search(text) or _ESCAPES.search(text)):
            return _fenced(text, language)
        path = f"assets/{step.id}-{len(self.assets) + 1}.txt"
        self.assets[path] = text
        return f"(the text of [{path}]({path}) in this skill's folder)"


def sentence(text: str) -> str:
    return text[:1].upper() + text[1:] + "." * (not text.endswith((".", "!", "?", "…")))


def numbered(items: Sequence[str]) -> list[str]:
    """A block stays inside its item by being indented, as Markdown has it."""
    marks = (f"{number}. " for number in range(1, len(items) + 1))
    return [
        mark + textwrap.indent(item, " " * len(mark), lambda line: line != "\n")[len(mark) :]
        for mark, item in zip(marks, items, strict=True)
    ]


def _inert(text: str) -> str:
    return _LIVE.sub(
        lambda live: f" {live[0]} " if live[0] == "!" else "$ ", _ESCAPES.sub("", text)
    )


def _fenced(text: str, language: str) -> str:
    fence, text = _ticks(text, 3), text.removesuffix("\n")
    return f"{fence}{language}\n{text}\n{fence}"


def _ticks(text: str, least: int) -> str:
    return "`" * max([least, *(len(run) + 1 for run in re.findall("`+", text))])

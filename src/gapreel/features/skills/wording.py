"""A step as an instruction in Markdown, in which recorded text stays text and is not altered."""

from __future__ import annotations

import json
import re
import textwrap
from collections.abc import Sequence

from gapreel.features.skills.steps import Step
from gapreel.timeline.scrub import REDACTED

_CUT = re.compile(r" … \[[\d,]+ characters left out\] … |\[data left out\]|\n\[\.\.\.\]\n")
_ESCAPES = re.compile(r"\x1b\[[0-?]*[@-~]|[\x00-\x08\x0b-\x1f\x7f-\x9f]")
# Claude Code reads SKILL.md as a template: it runs !`command` and fills in $1, also in a block.
_LIVE = re.compile(r"!(?=`)|(?<=`)!|\$(?=\d|ARGUMENTS|\{CLAUDE_)")
# Both Markdown and Claude Code read a backslash before a dollar sign as an escape.
_MARKUP = re.compile(
    r"(?P<code>(?<![!`])`[^`$!]+`(?![`!]))|^[#>+-]|[\\`*<]|~(?=.*~)|\[(?=.*\]\()|&(?=#?\w+;)|(?<![^\W_])_|_(?![^\W_])"
    r"|\$(?=\d|ARGUMENTS)|(?<=\$)\{(?=CLAUDE_)"
)
_MOST_LINES = 40
_LEADS = {
    "tool": "Call the tool",
    "types": "Check the types",
    "serve": "Serve, and leave it running",
    "ask": "Ask the server",
    "stop": "Stop the server",
    "": "Run",
}


def plain(text: str, width: int = 200) -> str:
    """A sentence on one line. It is shortened between words, and says so."""
    line = " ".join(_ESCAPES.sub(lambda c: " " * c[0].isspace(), text[: 20 * width]).split())
    return line if len(line) <= width else line[: width + 1].rpartition(" ")[0] + " …"


def prose(text: str, width: int = 200) -> str:
    return _MARKUP.sub(lambda found: found["code"] or f"\\{found[0]}", plain(text, width))


def code(text: str) -> str:
    """A value, such that its reader gets every character of it."""
    if not text.isprintable() or (_LIVE.search(text) and plain(text, len(text)) != text):
        quoted = _LIVE.sub(lambda live: f"\\u{ord(live[0]):04x}", json.dumps(text))
        return f"the JSON string {code(quoted)}"
    if _LIVE.search(text):
        return "“" + _MARKUP.sub(lambda x: re.sub(r"[^\w ]|_", r"\\\g<0>", x[0]), text) + "”"
    ticks = _ticks(text, 1)
    pad = " " * (len(ticks) > 1 or not {text[:1], text[-1:]}.isdisjoint("! "))
    return f"{ticks}{pad}{text}{pad}{ticks}"


def printed(step: Step) -> str:
    """Its output's telling line, if that is short enough to quote whole."""
    lines = [x.strip() for x in _ESCAPES.sub("", step.output).splitlines() if REDACTED not in x]
    lines = [x for x in lines if x and not x.startswith("(Bash ")]
    if step.role == "serve" and not step.failed:
        lines = [x for x in lines if re.search(r"://|(?i:listening|ready)", x)][-1:]
    return f" It printed {code(lines[0])}." if 0 < len(lines) < 3 and len(lines[0]) < 200 else ""


class Writer:
    """What is long, or would not stay text in SKILL.md, it sets aside in `assets`."""

    def __init__(self) -> None:
        self.assets: dict[str, str] = {}

    def instruction(self, step: Step) -> str:
        why = f" ({prose(step.why).rstrip('.:')})" * bool(step.why)
        if step.role == "stop" and re.search(r"\bkill (-\w+ )?[\d%]", step.subject):
            return "Stop the server, by the id of the process that you started."
        if step.kind == "shell":
            lead = _LEADS.get(step.role) or step.role.capitalize()
            lead = "See the failure before you change anything" if step.failed else lead
            parts = [f"{lead}{why}:", self.block(step, step.subject, "sh")]
            parts += [printed(step).strip()] * (step.role in ("serve", "ask"))
        elif step.kind in ("browser", "note") or step.role == "change":
            unsaid = (x for x in step.details.items() if f"“{x[1]}”" not in plain(step.subject))
            given = ", ".join(f"{key} {code(value)}" for key, value in unsaid)
            name = code(step.subject) if step.role else prose(step.subject, 1000)
            name += ", deleted" * (step.kind == "delete") + f" ({given})" * bool(given)
            return name + f": {prose(step.why)}" * bool(step.why)
        else:
            parts = [f"{_LEADS.get(step.kind) or step.kind.title()} {code(step.subject)}{why}."]
            for name, text in step.details.items():
                parts += [f"{name.title()}:", self.block(step, text)]
        if any(map(_CUT.search, [step.subject, *step.details.values()])):
            parts.append("The recording left part of that out, where it says so. Work it out.")
        return "\n\n".join(filter(None, parts))

    def check(self, step: Step) -> str:
        if step.kind == "shell":
            return f"{step.proof}\n\n{self.block(step, step.subject, 'sh')}"
        return f"In the browser: {self.instruction(step)}. {step.proof}"

    def block(self, step: Step, text: str, language: str = "") -> str:
        if not (text.count("\n") > _MOST_LINES or _LIVE.search(text) or _ESCAPES.search(text)):
            fence, text = _ticks(text, 3), text.removesuffix("\n")
            return f"{fence}{language}\n{text}\n{fence}"
        path = f"assets/{step.id}-{len(self.assets) + 1}.txt"
        self.assets[path] = text
        return f"(the text of [{path}]({path}) in this skill's folder)"


def numbered(items: Sequence[str]) -> list[str]:
    """A block stays inside its item by being indented, as Markdown has it."""
    marks = (f"{number}. " for number in range(1, len(items) + 1))
    return [
        mark + textwrap.indent(item, " " * len(mark), lambda line: line != "\n")[len(mark) :]
        for mark, item in zip(marks, items, strict=True)
    ]


def _ticks(text: str, least: int) -> str:
    return "`" * max([least, *(len(run) + 1 for run in re.findall("`+", text))])

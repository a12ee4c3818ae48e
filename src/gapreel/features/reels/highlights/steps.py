"""What the journal says of a run's steps: their kinds, their edits and their output."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from itertools import islice
from typing import BinaryIO

from gapreel.features.reels.highlights import words
from gapreel.features.reels.highlights.cards import Diff, Item, Tally
from gapreel.review.flow import flow
from gapreel.timeline import events as e
from gapreel.timeline.journal import Damage, read_line_at
from gapreel.timeline.model import Action, Step, has_failed
from gapreel.timeline.tool_call import ToolCall
from gapreel_sdk.review_wording import count_of

_NOUNS = {
    "read": ("file read", "file reads"),
    "search": ("search", "searches"),
    "shell": ("command", "commands"),
    "edit": ("edit", "edits"),
    "browser": ("page action", "page actions"),
    "fetch": ("page fetched", "pages fetched"),
    "agent": ("subagent", "subagents"),
    "other": ("other", "others"),
}
_PROGRAMS = {
    **dict.fromkeys(["cat", "head", "tail", "nl"], "read"),
    **dict.fromkeys(["grep", "rg", "ag", "find", "fd", "ls", "tree"], "search"),
}
_MOST_TILES = 4
_MOST_EDITS_READ = 40
_MOST_LINES_ON = 300


class Steps:
    def __init__(self, journal: BinaryIO, steps: Sequence[Step]) -> None:
        self._journal, self.all = journal, steps
        self._numbers = {step.id: number for number, step in enumerate(steps, 1)}
        self._kinds: list[str] = []
        self._edits: defaultdict[str, list[Step]] = defaultdict(list)
        self.last_edit_ms = self.last_edit_offset = -1
        for step in steps:
            kind, paths = _kind(call) if (call := self._call(step)) else ("other", ())
            self._kinds.append(kind)
            if kind == "edit" and not has_failed(step):
                self.last_edit_ms, self.last_edit_offset = step.start_ms, step.begin_offset
                for path in paths:
                    self._edits[path.replace("\\", "/")].append(step)

    def get(self, step_id: str) -> Step | None:
        return self.all[self._numbers[step_id] - 1] if step_id in self._numbers else None

    def where(self, step_id: str) -> str:
        number = self._numbers.get(step_id)
        return f"step {number:,} of {len(self.all):,}" if number and len(self.all) > 1 else ""

    def output(self, step_id: str) -> str:
        """A plain command's output stands beside the mark of its exit."""
        step = self.get(step_id)
        if not step or (isinstance(step, Action) and not step.end_offset):
            return ""
        offset = (isinstance(step, Action) and step.end_offset) or step.begin_offset
        for line in self.lines_from(offset):
            if (isinstance(line, e.ActionEnded) and line.id == step_id) or (
                isinstance(line, e.CommandEnded) and line.mark_id == step_id
            ):
                return line.output or ""
        return ""

    def command(self, step: Step) -> str:
        """A plain command's stands beside the mark of its exit."""
        for line in () if isinstance(step, Action) else self.lines_from(step.begin_offset):
            if isinstance(line, e.CommandEnded) and line.mark_id == step.id:
                return line.command
        return (call.command if (call := self._call(step)) else "") or step.label

    def lines_from(self, offset: int) -> Iterator[e.Line]:
        """The next few."""
        for _ in range(_MOST_LINES_ON):
            line = read_line_at(self._journal, offset)
            offset = self._journal.tell()
            if not isinstance(line, Damage):
                yield line

    def behind(self, path: str, diff: Diff) -> Iterator[str]:
        """The edits of that file which wrote or removed one of the lines that are shown."""
        shown = [
            row.text.strip(" …").partition(words.BAR)[0] for row in diff.rows if row.sign != " "
        ]
        edits = (steps for own, steps in self._edits.items() if f"/{own}".endswith(f"/{path}"))
        for step in islice((step for steps in edits for step in steps[::-1]), _MOST_EDITS_READ):
            call = self._call(step)
            texts = [
                text.expandtabs(4)
                for change in (call.changes if call else ())
                for text in (change.content, change.old, change.new, change.patch)
                if text and text.strip()
            ]
            if not texts or any(_meet(text, line) for text in texts for line in shown if line):
                yield step.id

    def tally(self, shown: Collection[str], most_ms: int) -> Tally | None:
        """Of the others, in as much detail as can be read in that time."""
        rest = [at for at, step in enumerate(self.all) if step.id not in shown]
        if all(_only_tells_the_end(self.all[at]) for at in rest):
            return None
        counts = Counter(self._kinds[at] for at in rest)
        failed = sum(has_failed(self.all[at]) for at in rest)
        steps = count_of(len(rest), "more step")
        for tiles in range(min(_MOST_TILES, len(counts)), 0, -1):
            items = _tiles(counts, tiles) if tiles > 1 or len(counts) == 1 else ()
            items = items or (Item(f"{len(rest):,}", steps.partition(" ")[2]),)
            listed = ", ".join(f"{item.text} {item.detail}" for item in items)
            card = Tally(
                part="The rest",
                heading="Not shown",
                note=f"{len(rest):,} of {count_of(len(self.all), 'step')}",
                caption=f"Not shown: {listed}" + f"; {failed:,} failed" * bool(failed),
                sayings=(f"And {steps}.", f"{steps}."),
                items=items,
                rest=f"{failed:,} failed" * bool(failed),
            )
            if card.ms <= most_ms:
                break
        return card

    def _call(self, step: Step) -> ToolCall | None:
        line = read_line_at(self._journal, step.begin_offset)
        return ToolCall.of_action(line) if isinstance(line, e.ActionBegan) else None


def _kind(call: ToolCall) -> tuple[str, Sequence[str]]:
    """And its files. Some agents read and search only through the shell."""
    if call.changes:
        return "edit", call.paths
    if call.kind == "shell" and call.command.partition(" ")[0] in (*_PROGRAMS, "sed"):
        first = next((placed.command for placed in flow(call.command)), None)
        if first and not any(redirect.writes_file for redirect in first.redirects):
            is_printing = first.program == "sed" and first.arguments[:1] == ["-n"]
            kind = "read" if is_printing else _PROGRAMS.get(first.program, "shell")
            return kind, first.arguments[-1:]
    return call.kind if call.kind in _NOUNS else "other", call.paths


def _meet(text: str, line: str) -> bool:
    """An edit may hold whole lines, or only a part of one."""
    return line in text or text.strip() in line


def _tiles(counts: Counter[str], most: int) -> tuple[Item, ...]:
    named = sorted((kind for kind in counts if kind != "other"), key=lambda k: (-counts[k], k))
    named = named if len(counts) <= most else named[: most - 1]
    tiles = [(kind, counts[kind]) for kind in named]
    tiles.append(("other", counts.total() - sum(count for _, count in tiles)))
    return tuple(Item(f"{count:,}", _NOUNS[kind][count != 1]) for kind, count in tiles if count)


def _only_tells_the_end(step: Step) -> bool:
    """Such as the mark of a clean exit, which is not worth a scene by itself."""
    is_gapreels = step.source in ("stream", "import")
    return is_gapreels and not isinstance(step, Action) and step.severity == "info"

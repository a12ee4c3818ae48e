"""The installed skills: where each came from, how ready it is, how it fared, and its text."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from pathlib import Path

from gapreel.cli import show
from gapreel.cli.door import Data
from gapreel.cli.review import Line
from gapreel.tui.daemon import aside
from gapreel.tui.drawing import Span, fit, spread
from gapreel.tui.frame import ListTab
from gapreel.tui.pager import lines_of
from gapreel.tui.provenance import part, recording_line
from gapreel_sdk import skill_wording as words
from gapreel_sdk.review_wording import count_of

_LARGEST = 1 << 20


class Skills(ListTab):
    title = "Skills"

    def __init__(self) -> None:
        super().__init__()
        self._skills: list[Data] = []
        self._rates: dict[str, Data] = {}

    def enter(self) -> None:
        super().enter()
        self.is_stale = True  # Nothing announces that a skill was edited by hand.

    def matters(self, news: Data) -> bool:
        return news["type"] in ("skill.changed", "recording.deleted", "recording.redacted")

    def facts(self) -> str:
        return count_of(len(self._skills), "skill")

    async def load(self) -> None:
        skills = (await self.daemon.call("skill_list"))["items"]
        rates = (await self.daemon.call("skill_bench"))["items"]
        was = self._skills[self.rows.cursor]["name"] if self._skills else None
        self._skills, self._rates = skills, {each["name"]: each for each in rates}
        places = {skill["name"]: at for at, skill in enumerate(skills)}
        self.rows.fill(len(skills), places.get(was))
        self.describe()

    def draw_row(self, row: int, width: int) -> list[Span]:
        skill = self._skills[row]
        rate = self._rates.get(skill["name"], {})
        uses = f"{rate['hits']:,} of {rate['uses']:,} hit" if rate.get("uses") else "not used"
        facts = f"  {words.origin(skill)}  {skill['readiness']['score']:>3}/100  {uses:>12}"
        status = fit(skill["status"], 11), words.STATUS_COLOURS.get(skill["status"], "")
        return spread([status, (f" {skill['name']}", "")], [(facts, "dim")], width)

    def outline(self) -> tuple[object, Iterable[Line]]:
        if not self._skills:
            return None, [Line(words.NONE_YET)]
        skill = self._skills[self.rows.cursor]
        return skill["name"], [Line(skill["name"], "bold"), Line(skill["description"]), Line("")]

    async def details(self) -> Iterable[Line]:
        skill, head = self._skills[self.rows.cursor], self.outline()[1]
        sources = [await recording_line(self.daemon, each) for each in skill["recording_ids"]]
        none = Line("No recording is known to be its source.", "dim")
        origin = Line(f"{words.origin(skill)}, in {skill['path']}", "dim")
        return [
            *head,
            *part("From", [*(sources or [none]), origin]),
            *part("Labels", [Line(", ".join(skill["labels"]))] * bool(skill["labels"])),
            *part("Uses", await self._uses(self._rates.get(skill["name"]))),
            *part("Ready", _readiness(skill)),
            Line("SKILL.md", "bold"),
            *await aside(lambda: _text(Path(skill["path"], "SKILL.md"))),
        ]

    async def _uses(self, rate: Data | None) -> list[Line]:
        if not rate:
            return []
        lines = [Line(words.rate_facts(rate))]
        if rate["current"]["uses"] != rate["uses"]:
            lines.append(Line(f"As its text is now: {words.rate_facts(rate['current'])}"))
        for use in rate["latest"]:
            counts = [f"{name}: {use[name]}" for name in ("retries", "interventions") if use[name]]
            facts = [show.moment(use["at"]), use["outcome"], *counts, use["note"]]
            lines.append(
                Line("  ".join(filter(None, facts)), "red" * (use["outcome"] == "failure"))
            )
            if use["recording_id"]:
                line = await recording_line(self.daemon, use["recording_id"])
                lines.append(line._replace(text=f"  {line.text}"))
        return lines


def _readiness(skill: Data) -> Iterator[Line]:
    readiness, status = skill["readiness"], skill["status"]
    yield Line(f"{readiness['score']} of 100, {status}", words.STATUS_COLOURS.get(status, ""))
    if change := readiness["last_change"]:
        when, reasons = show.moment(change["at"]), ", ".join(change["reasons"])
        yield Line(f"{change['delta']:+} on {when} ({reasons})")
    for check in readiness["checks"]:
        points = f"{check['points']}/{check['out_of']}"
        style = "yellow" if check["points"] < check["out_of"] else "dim"
        yield Line(f"{points:>5} {check['name']}: {check['detail']}", style)


def _text(path: Path) -> list[Line]:
    try:
        if not path.is_file():
            return [Line(f"There is no file {path}.", "yellow")]
        with path.open(encoding="utf-8-sig", errors="replace") as file:
            lines, has_more = lines_of(file.read(_LARGEST)), bool(file.read(1))
    except OSError as error:
        return [Line(f"{path} cannot be read: {error.strerror}.", "yellow")]
    return lines + [Line(f"{path} goes on, and is too long to show.", "yellow")] * has_more

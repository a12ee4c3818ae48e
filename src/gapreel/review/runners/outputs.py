"""Reads what runners say in an output."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator
from functools import cache
from typing import Literal, NamedTuple, TypeVar, get_args

from gapreel.review.runners.known import RUNNERS
from gapreel.review.runners.lines import LineFinder, plain
from gapreel.review.runners.model import Report
from gapreel.review.runners.runner import ANY_CUT, Meaning, Runner, Sign

_MOST_CHARACTERS = 20_000
_MOST_TESTS = 50
_MOST_FINDINGS = 10
_TALLY_ROOM = 300
_PREFIX = re.compile(
    r"(?:[@\w./-]+[:#][a-z][\w:-]*:"  # Turborepo
    r"|[@\w./-]+ (?:test|lint|check|type|build)[\w:-]*:"  # pnpm
    r"|@[\w.-]+/[\w.-]+:"  # Lerna
    r"|[a-z][\w.-]* +\|"  # Docker Compose
    r"|#\d+ \d+\.\d+"  # docker build
    r"|\[[@a-z0-9./:_-]+\]:?) "  # concurrently, Yarn
)
_COUNT = re.compile(
    r"(?<![\w.])(\d{1,9}) ((?:did not |timed |subtests )?[a-z]+)"
    r"|((?:expected |unexpected |tests )?[a-z]+)(?:=|:? +)(\d{1,9})\b(?! [a-z])",
    re.ASCII,
)
_WORDS = {
    "passed": "passed,passing,pass,xpassed,succeeded,flaky",
    "failed": "failed,failing,fail,failure,failures,error,errors,cancelled,interrupted,timed out,"
    "unexpected successes,found",
    "skipped": "skipped,xfailed,pending,todo,ignored,incomplete,did not run,expected,"
    "expected failures,risky",
    "unasked": "deselected",
    "total": "ran,test,tests,tests run,example,examples",
}
_COUNTED_AS = {word: key for key, words in _WORDS.items() for word in words.split(",")}
_SUMMING = {"closes", "confirms", "sums"}
_ADDED_UP = {*_WORDS, "begins", "closes", "confirms", "hollow"}
_TALLIED = {*_WORDS, *get_args(Meaning), "prefixed"}
_TALLY = Sign(" in all:", r"\[(?P<runner>[a-z -]+) in all:(?P<tally>(?: [a-z]+=\d{1,18})*)\]")
"""Gapreel's own line. It stands for lines that add up, as there can be any number of those."""
_Key = TypeVar("_Key")


class _Line(NamedTuple):
    at: int
    text: str
    said: str
    """The name in it, or else its text without a prefix."""


def reports(output: str) -> list[Report]:
    """One for each runner that speaks in the output. Several runs of one are added up."""
    return [reading.report() for reading in _fitted(output)]


def telling_lines(output: str) -> str:
    """The few lines of an output of any length from which `reports` learns all that it does."""
    readings = _fitted(output)
    return _kept(readings) if readings else ""


def _fitted(output: str) -> list[_Reading]:
    """If some lines did not fit, reads those that did, so that they alone give the same reports."""
    readings = _readings(output)
    while any(each.room < 0 for each in readings) and (kept := _kept(readings)) != output:
        output, readings = kept, _readings(kept)
    return readings


def _kept(readings: list[_Reading]) -> str:
    lines = {line.at: line.text for reading in readings for line in reading.lines()}
    kept = [lines[at] for at in sorted(lines)]
    again = [each.report() for each in _readings("\n".join(kept))]
    if any(each.room < 0 for each in readings) or again != [each.report() for each in readings]:
        for reading in readings:
            counts = "".join(f" {key}={count}" for key, count in sorted(reading.tally.items()))
            kept.append(f"[{reading.runner.name} in all:{counts}]")
    return "\n".join(kept)


def _readings(output: str) -> list[_Reading]:
    text = plain(output)
    speakers: dict[str, bool] = {}  # Whether the runner printed a line that no rival prints.
    for _, line, cued in _finder(None).lines(text):
        for name, sign in cued:
            if not speakers.get(name) and (match := _match(sign, line)):
                speakers[name or match["runner"]] = "common" not in sign.means
    if not speakers:
        return []
    runners = [
        runner
        for runner in RUNNERS
        if runner.name in speakers
        and (speakers[runner.name] or speakers.keys().isdisjoint(runner.rivals))
    ]
    return [_Reading(runner, text, _MOST_CHARACTERS // len(runners)) for runner in runners]


@cache
def _finder(runner: Runner | None) -> LineFinder[tuple[str, Sign]]:
    """For all the lines of one runner, or for the lines that tell which runners speak."""
    signs = [
        (each.name, sign)
        for each in ([runner] if runner else RUNNERS)
        for sign in each.signs
        if runner or "vague" not in sign.means
    ]
    return LineFinder([(sign.cues, (name, sign)) for name, sign in [*signs, ("", _TALLY)]])


def _match(sign: Sign, line: str) -> re.Match[str] | None:
    prefix = _PREFIX.match(line)
    return (prefix and sign.pattern.fullmatch(line, prefix.end())) or sign.pattern.fullmatch(line)


def _counts(text: str) -> Iterator[tuple[str, int]]:
    for before, word, label, after in _COUNT.findall(text.lower()):
        if key := _COUNTED_AS.get(word or label):
            yield key, int(before or after)


class _Reading:
    """What one runner says in an output."""

    def __init__(self, runner: Runner, text: bytes, room: int) -> None:
        self.runner = runner
        self.tally: Counter[str] = Counter()
        self._summary: dict[Sign, _Line] = {}
        self._names: dict[str, _Line] = {}
        self._others: dict[Sign, _Line] = {}
        for at, line, cued in _finder(runner).lines(text):
            for _, sign in cued:
                if match := _match(sign, line):
                    self._take(sign, match, at)
                    break
        self.room = room - _TALLY_ROOM
        self._summary = self._fitting(dict(sorted(self._summary.items(), key=lambda x: x[1].at)))
        self._names = self._fitting(self._names)
        self._others = self._fitting(self._others)

    def _fitting(self, lines: dict[_Key, _Line]) -> dict[_Key, _Line]:
        fitting = {}
        for key, line in lines.items():
            self.room -= len(line.text) + 1
            if self.room >= 0:
                fitting[key] = line
        return fitting

    def _take(self, sign: Sign, match: re.Match[str], at: int) -> None:
        groups, tally = match.groupdict(), self.tally
        if sign is _TALLY:
            if groups["runner"] == self.runner.name:
                stated = {k: int(n) for k, n in (x.split("=") for x in groups["tally"].split())}
                self.tally = Counter({key: n for key, n in stated.items() if key in _TALLIED})
                self.tally["fails"] = max(self.tally["fails"], tally["fails"])
            return
        counts = list(_counts(groups.get("counts") or ""))
        means: list[str] = [each for each in sign.means if each not in ("vague", "common")]
        if any(key == "failed" and count for key, count in counts) or "failed" in means:
            means.append("fails")
        if groups.get("of") and int(groups["of"]) != sum(count for _, count in counts):
            means.append("doubts")
        if "ends" in means:
            means.append("closes")
        if "continues" in means and not tally["begins"]:
            means.append("begins")
        if match.pos:
            means.append("prefixed")
        if "confirms" not in means or "sums" in means:
            for key, count in counts:
                tally[key] += count
        for each in means:
            tally[each] = tally[each] + 1 if each in _ADDED_UP else 1
        if "closes" in means and tally["begins"]:
            tally["begins"] -= 1
        said = " ".join((groups.get("name") or match[0].strip("=⎯ ")).split())
        line = _Line(at, match.string, said)
        most = _MOST_TESTS if self.runner.kind == "test" else _MOST_FINDINGS
        if groups.get("name"):
            if len(self._names) < most:
                self._names.setdefault(line.said, line)
        elif {*_SUMMING, "fails", "doubts", "nothing"}.isdisjoint(sign.means):
            self._others.setdefault(sign, line)
        else:
            self._summary[sign] = line

    def lines(self) -> list[_Line]:
        return [*self._summary.values(), *self._names.values(), *self._others.values()]

    def report(self) -> Report:
        runner, tally = self.runner, self.tally
        passed, failed, skipped = self._counted()
        if runner.kind != "test":
            has_run = not tally["nothing"]
        else:
            has_run = bool(tally["works"] if passed is None else passed)
        is_closed = bool(tally["closes"]) and not tally["begins"]
        if runner.has("confirms"):
            is_closed &= tally["confirms"] >= (1 if runner.closes_often else tally["closes"])
        result: Literal["passed", "failed", "unknown"] = "unknown"
        if tally["fails"]:
            result = "failed"
        elif is_closed and has_run and not tally["doubts"]:
            result = "passed"
        is_empty = not has_run and (is_closed or bool(tally["nothing"]))
        # Where several runs share an output, a cut can hide the whole of one that failed.
        is_alone = not tally["prefixed"] and (runner.closes_often or tally["closes"] <= 1)
        tail, head, grep = (is_alone and bool(tally[cut]) for cut in ANY_CUT)
        return Report(
            runner.name,
            runner.kind,
            result,
            summary=self._summed_up(),
            passed=passed,
            failed=failed,
            skipped=skipped,
            failing=tuple(self._names) if result == "failed" else (),
            runs=1 if runner.closes_often else max(1, tally["closes"]),
            ran_nothing=result == "unknown" and is_empty and not tally["doubts"],
            survives_tail=tail,
            survives_head=head,
            survives_grep=grep,
        )

    def _counted(self) -> tuple[int | None, int | None, int | None]:
        tally = self.tally
        failed, skipped = tally["failed"], tally["skipped"]
        told = tally.keys() & _WORDS
        if not told:
            return None, None, None
        if self.runner.kind != "test" or (told == {"failed"} and self.runner.has("works")):
            return None, failed, None
        passed = tally["total"] - failed - skipped if "total" in told else tally["passed"]
        return max(0, passed - tally["hollow"]), failed, skipped

    def _summed_up(self) -> str:
        counts = dict(zip(("passed", "failed", "skipped"), self._counted(), strict=True))
        is_added = counts["passed"] is not None and (self.tally["closes"] > 1 or self.tally["ends"])
        is_added = is_added or (self.runner.has("passed") and counts["failed"] is not None)
        parts = [", ".join(f"{n} {key}" for key, n in counts.items() if n)] if is_added else []
        for sign, line in self._summary.items():
            if _SUMMING.isdisjoint(sign.means):
                # A lone sign of trouble is quoted only where the counts do not explain the result.
                is_quoted = not (counts["failed"] or ("nothing" in sign.means and counts["passed"]))
            else:
                is_quoted = not is_added
            parts += [line.said] * is_quoted
        return "; ".join(filter(None, parts)) or next(iter(self._names), "")

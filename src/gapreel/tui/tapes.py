"""The project's saved tapes: what each asserts, and the recording that it came from."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from gapreel.cli import show
from gapreel.cli.door import Data
from gapreel.cli.review import Line
from gapreel.tui.daemon import aside
from gapreel.tui.drawing import Span, fit, spread
from gapreel.tui.frame import ListTab, refusal_lines
from gapreel.tui.provenance import part, source_line, sources_of_tape
from gapreel_sdk.errors import GapreelError
from gapreel_sdk.review_wording import count_of
from gapreel_sdk.tapes import wording

_GONE = "Its recording is gone, or was made on another machine."
_MATCHED = "A tape names no recording. This is matched by its day, agent, commit and calls."


class Saved(NamedTuple):
    path: Path
    tape: Data | GapreelError
    breaches: Mapping[int, str] = {}
    """Why the saved run itself fails an assertion, by that one's number."""


def _read_tapes() -> list[Saved]:
    # Their models take long to load, so they wait until somebody looks at tapes.
    from gapreel.cli.tape_test import find_tapes
    from gapreel_sdk.tapes.checking import check_saved
    from gapreel_sdk.tapes.file import read_tape

    def read(path: Path) -> Saved:
        try:
            tape = read_tape(path)
        except GapreelError as error:
            return Saved(path, error)
        breaches = {each.number: each.message for each in check_saved(tape) if not each.passed}
        return Saved(path, tape.as_json(), breaches)

    try:
        return [read(path) for path in find_tapes([])]
    except OSError as error:
        raise GapreelError.from_os_error(error) from None
    except GapreelError as error:
        if error.code != "not_found":
            raise
        return []


def tape_lines(
    tape: Data, breaches: Mapping[int, str] = {}, steps: Mapping[int, str] = {}
) -> Iterator[Line]:
    from gapreel_sdk.tapes.file import parse_assertions

    def assertions() -> Iterator[Line]:
        for number, each in enumerate(parse_assertions(tape["assertions"]), 1):
            if number in breaches:
                yield Line(f"✗ {breaches[number]}", "red")
            else:
                yield Line(f"{each}{'  (catches the saved run)' * each.catches}")
            yield from [Line(f"  {each.note}", "dim")] * bool(each.note)

    def event_line(event: Data) -> Line:
        text = f"{event['seq']:<3} {wording.what(event)}  {wording.how_it_ended(event)}".rstrip()
        link = ("step", steps[event["seq"]]) if event["seq"] in steps else None
        return Line(text, "red" if "failure" in event else "dim" * ("tool" not in event), link=link)

    run, confidence, fork = tape["run"], tape["confidence"], tape.get("fork")
    commit = run.get("commit") and f"commit {run['commit'][:12]}"
    facts = [run["status"], run.get("agent"), count_of(run["tool_calls"], "call"), run.get("date")]
    about = [
        ", ".join(filter(None, [*facts, commit])),
        "review" in tape and f"Verdict: {wording.review_facts(tape['review'])}",
        fork and f"Forked: call {fork['boundary']} was given the fault {fork['fault']}",
        f"First failure: {wording.failure_facts(tape.get('first_failure'))}",
        f"Confidence: {confidence['level']}. {' '.join(confidence.get('reasons', ()))}",
        tape.get("note"),
    ]
    yield from part("Asserts", assertions())
    yield from part("Run", (Line(text) for text in about if text))
    seen = tape.get("sources", ())
    yield from part("Seen by", (Line(f"{each['name']}: {each['limits']}") for each in seen))
    yield from part("Events", map(event_line, tape["events"]))


class Tapes(ListTab):
    title = "Tapes"

    def __init__(self) -> None:
        super().__init__()
        self._saved: list[Saved] = []

    def enter(self) -> None:
        super().enter()
        self.is_stale = True  # Nothing announces that a file was saved or edited.

    def matters(self, news: Data) -> bool:
        return news["type"] in ("recording.deleted", "recording.redacted")

    def facts(self) -> str:
        return count_of(len(self._saved), "tape") + " in this project"

    async def load(self) -> None:
        saved = await aside(_read_tapes)
        was = self._saved[self.rows.cursor].path if self._saved else None
        self._saved = saved
        self.rows.fill(len(saved), next((n for n, s in enumerate(saved) if s.path == was), None))
        self.describe()

    def draw_row(self, row: int, width: int) -> list[Span]:
        path, tape, breaches = self._saved[row]
        if isinstance(tape, GapreelError):
            return spread([(fit("✗ invalid", 17), "red"), (path.stem, "")], [], width)
        how = tape["review"]["verdict"] if "review" in tape else tape["run"]["status"]
        state = ("✗ fails", "red") if breaches else (f"· {how} run", "")
        facts = f"  {count_of(len(tape['assertions']), 'assertion')}  {tape['run'].get('date', '')}"
        return spread(
            [(fit(state[0], 16), state[1]), (f" {path.stem}", "")], [(facts, "dim")], width
        )

    def outline(self) -> tuple[object, Iterable[Line]]:
        if not self._saved:
            advice = "Save a run as one with `gapreel tape save`. They are kept in tests/gapreel."
            return None, [Line("This project has no tapes.", "bold"), Line(""), Line(advice)]
        return self._saved[self.rows.cursor].path, self._lines([Line("Looking…", "dim")])

    async def details(self) -> Iterable[Line]:
        tape = self._saved[self.rows.cursor].tape
        if isinstance(tape, GapreelError):
            return self._lines([])
        found = [source_line(each) for each in await sources_of_tape(self.daemon, tape)]
        return self._lines([*found, Line(_MATCHED, "dim")] if found else [Line(_GONE, "yellow")])

    def _lines(self, sources: list[Line]) -> Iterator[Line]:
        path, tape, breaches = self._saved[self.rows.cursor]
        yield from (Line(show.short_path(str(path)), "bold"), Line(""))
        if isinstance(tape, GapreelError):
            yield from refusal_lines(tape)
        else:
            yield from part("From", sources)
            yield from tape_lines(tape, breaches)

"""One step on a terminal."""

from __future__ import annotations

import json
from collections.abc import Iterator

from gapreel.cli.door import Data
from gapreel.cli.review import Line, check_lines, diff_lines, show_lines
from gapreel.durations import length
from gapreel_sdk.review_wording import Runs

_STYLES = {"failed": "red", "critical": "red", "unfinished": "yellow", "warning": "yellow"}


def show_details(step: Data) -> None:
    show_lines(step_lines(step))


def step_lines(step: Data) -> Iterator[Line]:
    state = step.get("status") or step.get("severity") or ""
    yield Line(f"{step['id']}  {step.get('label') or step.get('note') or ''}", "bold")
    facts = [state if step["kind"] == "action" else f"a mark ({state})"]
    if step["exit_code"] is not None:
        facts.append(f"exit code {step['exit_code']}")
    if step.get("still_running"):
        facts.append("its command was still running")
    yield Line(", ".join(facts), _STYLES.get(state, ""), "Status   ")
    when = f"at {length(step.get('start_ms') or step.get('at_ms') or 0)}"
    if step.get("end_ms") is not None:
        when += f", took {length(step['end_ms'] - step['start_ms'])}"
    yield Line(when, heading="Time     ")
    origin = [step.get("tool"), f"source: {step['source']}"]
    origin.append(step.get("parent_id") and f"inside {step['parent_id']}")
    yield Line(", ".join(filter(None, origin)), heading="From     ")
    for check in step["checks"]:
        first, *rest = check_lines(Runs(check, []))
        yield first._replace(heading="Check    ")
        yield from (line._replace(heading=" " * 9) for line in rest)
    if step.get("still"):
        yield Line(step["still"], heading="Still    ")
    parts = {
        "Input": list(_input(step.get("input"))),
        "Change": list(diff_lines(step["patch"])) if step.get("patch") else [],
        "Output": _text(step.get("output")),
        "Results from the whole output, which was too long to keep": _text(step.get("findings")),
    }
    for title, lines in parts.items():
        if lines:
            yield from (Line(""), Line(title, "bold"))
            # The indent keeps recorded text from passing for a line of ours.
            yield from (line._replace(heading="  ") for line in lines)
    if step["kind"] == "action" and not parts["Output"]:
        yield from (Line(""), Line("No output was recorded.", "dim"))


def _input(given: object) -> Iterator[Line]:
    """Texts are shown as they were written, not as JSON would quote them."""
    if not isinstance(given, dict):
        yield from _text(None if given is None else _written(given))
        return
    for name, value in given.items():
        lines = _text(_written(value))
        if len(lines) > 1:
            yield Line(f"{name}:")
            yield from (Line(f"  {line.text}") for line in lines)
        else:
            yield Line(f"{name}: {lines[0].text if lines else ''}")


def _written(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, indent=2)


def _text(text: str | None) -> list[Line]:
    shown = (text or "").replace("\x1b", "␛")
    return [Line(line.expandtabs(4)) for line in shown.rstrip("\n").splitlines()]

"""A command's output for a real terminal, with an agent's stream set as the picture sets it."""

from __future__ import annotations

import re
import shutil
import time
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path

from gapreel import review
from gapreel.capture.terminal.ansi import as_text
from gapreel.capture.terminal.cells import Cells
from gapreel.capture.terminal.prose import Typesetter, head_of
from gapreel.capture.terminal.results import result_rows
from gapreel.capture.terminal.transcript import SAID, Transcript
from gapreel.harnesses.base import events as h
from gapreel.ingest.own_calls import without_typed_values
from gapreel.ingest.stream import StreamReader
from gapreel.review.checks import Ran, effects
from gapreel.timeline import events as e
from gapreel.timeline.scrub import Scrubber, secret_values
from gapreel.timeline.secrets import catalogue
from gapreel.timeline.secrets.printed import of_output
from gapreel.timeline.tool_call import ToolCall, ToolResult

_ROWS = 100
_FEWEST_COLUMNS = 30
_MOST_READ = 16_000
_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")
_NEW_LINE, _CLEAR_LINE = "\r\n", "\r\x1b[K"


class LiveTranscript:
    """It only ever adds lines, except that a step's outcome replaces its start if that is last."""

    def __init__(self, environment: Mapping[str, str]) -> None:
        catalogue.compile_soon()
        self._reader = StreamReader(str(Path.cwd()), environment, keeps_other_json=True)
        self._scrubber = Scrubber(secret_values(environment))
        self._type = Typesetter(self._scrubber)
        self._transcript = Transcript(self._type, _columns(), _ROWS)
        self._can_redraw = environment.get("TERM") != "dumb"
        self._coloured = self._can_redraw and not environment.get("NO_COLOR")
        self._open: dict[str, e.ActionBegan] = {}
        self._last_begun: str | None = None
        """The step on whose line the cursor stands."""
        self._mid_line = False

    def feed(self, data: bytes) -> bytes:
        return self._shown(self._reader.feed(data))

    def paused(self) -> bytes:
        return self._shown(self._reader.flush())

    def finish(self) -> bytes:
        return self._shown(self._reader.finish())

    def _shown(self, events: Iterable[h.HarnessEvent]) -> bytes:
        self._transcript.resize(_columns())
        return b"".join(map(self._show, events))

    def _show(self, event: h.HarnessEvent) -> bytes:
        transcript, lead = self._transcript, _NEW_LINE * self._mid_line
        match event:
            case h.Printed(data):
                lead = _NEW_LINE * (self._last_begun is not None)
                self._last_begun, self._mid_line = None, not data.endswith(b"\n")
                return lead.encode() + data
            case h.Said(text, None):
                return self._written(lead, self._whole(text))
            case h.AgentError(text, fatal):
                transcript.note(head_of(text), "critical" if fatal else "warning", whole=True)
            case h.Said(text, parent):
                transcript.say(head_of(text), parent)
            case h.Prompted(text):
                transcript.ask(head_of(text))
            case h.StepBegan(key):
                self._begin(without_typed_values(event) if event.is_own else event)
                line = "".join(self._new_lines()).rstrip()
                self._last_begun, self._mid_line = key, True
                return (lead + line).encode(errors="replace")
            case h.StepEnded(key) if key in self._open:
                self._end(self._open.pop(key), event)
                lead = _CLEAR_LINE if key == self._last_begun and self._can_redraw else lead
        lines = self._new_lines()
        return self._written(lead, lines) if lines else b""

    def _begin(self, step: h.StepBegan) -> None:
        began = self._open[step.key] = e.ActionBegan(
            at_ms=_now_ms(), id=step.key, label=step.label, source="stream", trace_id="", span_id=""
        )
        began.tool, began.input, began.shape = step.tool, step.input, step.shape
        self._transcript.begin_step(step.key, head_of(step.label), step.parent)

    def _end(self, began: e.ActionBegan, step: h.StepEnded) -> None:
        status, result = step.status, ToolResult(step.status, step.output, step.exit_code)
        call = replace(ToolCall.of_action(began), result=result)
        findings = review.findings_in(step.output) if call.command else ""
        if findings and status == "ok" and review.runner_failed(call, findings):
            status = "failed"
        output = self._scrubber.excerpt(step.output, _MOST_READ, of_output(call))
        ended = e.ActionEnded(at_ms=_now_ms(), id=step.key, status=status, output=output)
        ended.exit_code = step.exit_code
        ended.findings = findings if findings and len(step.output) > _MOST_READ else None
        rows = result_rows(self._type, began, ended, [], failed=status == "failed")
        if status == "ok" and (step.still_running or _has_unproven_check(call, findings)):
            status = "unfinished"  # A tick beside it would be read as a pass.
        self._transcript.end_step(step.key, status, rows, ended.at_ms - began.at_ms)

    def _whole(self, text: str) -> list[str]:
        """Any of the agent's words may be its last, and the picture's Markdown cuts long ones."""
        first, *rest = _CONTROLS.sub("", self._type.scrubbed(text)).strip().split("\n")
        return ["", self._text(SAID) + first, *(f"  {line}" for line in rest), ""]

    def _new_lines(self) -> list[str]:
        rows = self._transcript.view([])
        self._transcript.scroll_away()
        return list(map(self._text, rows))

    def _text(self, cells: Cells) -> str:
        return as_text(cells, coloured=self._coloured)

    def _written(self, lead: str, lines: list[str]) -> bytes:
        self._last_begun, self._mid_line = None, False
        return (lead + "".join(line + _NEW_LINE for line in lines)).encode(errors="replace")


def _has_unproven_check(call: ToolCall, findings: str) -> bool:
    done = effects(call, findings or None) if call.command else []
    return any(isinstance(each, Ran) and each.result != "passed" for each in done)


def _columns() -> int:
    """One is spared, since terminals differ on where a full line leaves the cursor."""
    return max(_FEWEST_COLUMNS, shutil.get_terminal_size().columns - 1)


def _now_ms() -> int:
    return int(time.monotonic() * 1000)

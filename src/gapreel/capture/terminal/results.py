"""What a transcript shows beneath a step: an edit's hunk, a check's report, or its last lines."""

from __future__ import annotations

from collections.abc import Sequence

from gapreel import review
from gapreel.capture.terminal import theme
from gapreel.capture.terminal.cells import BAR, Cells, Style, cells_of
from gapreel.capture.terminal.prose import Typesetter, barred, head_of, tail_of
from gapreel.review.checks import Ran, effects
from gapreel.review.runners import Report, reports
from gapreel.timeline import events as e
from gapreel.timeline.tool_call import ToolCall

_OUTPUT_LINES = 3
_FAILED_OUTPUT_LINES = 6
_HUNK_LINES = 12
_CONTEXT_LINES = 2
_FAILING_NAMES = 6

_QUIET = Style(theme.QUIET)
_SIGNS = {"+": Style(theme.GREEN, theme.ADDED), "-": Style(theme.RED, theme.REMOVED)}
_RESULTS = {"passed": Style(theme.GREEN, bold=True), "failed": Style(theme.RED, bold=True)}


def result_rows(
    setter: Typesetter,
    began: e.ActionBegan,
    ended: e.ActionEnded,
    edits: Sequence[e.EditSeen],
    *,
    failed: bool,
) -> list[Cells]:
    call, output = ToolCall.of_action(began, ended), ended.output or ""
    # An edit that was refused or cut short has not changed what its words say.
    if ended.status == "ok" and (hunks := review.hunks_of(call, edits)):
        return _hunk_rows(setter.lines(head_of(hunks)), several=len(call.paths) > 1)
    # Only the judge knows whether a summary is a runner's own, and whole.
    is_told = call.command and reports(ended.findings or output)
    ran = (
        [each for each in effects(call, ended.findings) if isinstance(each, Ran)] if is_told else []
    )
    found = {each.report: each.result for each in ran if each.report}
    told = [row for report, result in found.items() for row in _report_rows(setter, report, result)]
    # A step that failed must show why, also when no runner names a cause.
    if told and (not failed or any(each.failing for each in found)):
        return told
    last = last_rows(setter, output, failed=failed)
    return last + [row for row in told if not any(_text(row) in _text(each) for each in last)]


def last_rows(setter: Typesetter, output: str, *, failed: bool) -> list[Cells]:
    count = _FAILED_OUTPUT_LINES if failed else _OUTPUT_LINES
    return setter.last_lines(tail_of(setter.unconcealed(output)), count, _QUIET)


def _report_rows(setter: Typesetter, report: Report, result: str) -> list[Cells]:
    red, names = Style(theme.RED), report.failing
    rows = [cells_of("✗ ", red) + setter.line(name, red) for name in names[:_FAILING_NAMES]]
    rows += _more(len(names) - len(rows), "more")
    if report.summary:
        rows.append(setter.line(report.summary, _RESULTS.get(result, Style())))
    return rows


def _hunk_rows(lines: list[str], *, several: bool) -> list[Cells]:
    """The changed lines with a little around them, moved as far left as they all can be."""
    names = {n for n, line in enumerate(lines) if several and line.startswith("+++ ")}
    changed = {n for n, line in enumerate(lines) if line[:1] in _SIGNS}
    near = {n + by for n in changed - names for by in range(-_CONTEXT_LINES, _CONTEXT_LINES + 1)}
    around = {n for n, line in enumerate(lines) if n in near and line.startswith(" ")}
    wanted = sorted(changed if len(changed | around) > _HUNK_LINES else changed | around)
    shown = wanted[:_HUNK_LINES]
    removed = [n for n in shown if lines[n].startswith("-")]
    if len(removed) > _HUNK_LINES // 2:  # What took their place must be seen too.
        added = [n for n in wanted[_HUNK_LINES:] if lines[n].startswith("+")]
        dropped = removed[_HUNK_LINES // 2 :][::-1][: len(added)]
        shown = sorted({*shown, *added[: len(dropped)]} - {*dropped})
    texts = {n: lines[n][1:].expandtabs(4) for n in shown if n not in names}
    margin = min((len(text) - len(text.lstrip()) for text in texts.values() if text), default=0)
    rows = []
    for n in shown:
        if n in names:
            rows.append(barred(lines[n].removeprefix("+++ "), Style(theme.BRIGHT, bold=True)))
        else:
            sign = lines[n][0]
            rows.append(barred(f"{sign} {texts[n][margin:]} ", _SIGNS.get(sign, _QUIET)))
    return rows + _more(len(wanted) - len(shown), "more changed")


def _more(count: int, what: str) -> list[Cells]:
    return [cells_of(f"… {count:,} {what}", _QUIET)] if count else []


def _text(row: Cells) -> str:
    return "".join(cell[0] for cell in row if cell != BAR)

"""The recordings that the window's tests look at. Their pictures spell their own time."""

from datetime import UTC, datetime

from gapreel.timeline import events as e
from tests.ingest.importing import making as m
from tests.support.staged import Staged, numbered

RUN = "rec_00000001000000a1"
HOSTILE = "rec_00000002000000a2"
STARTS = {"Open the shop": 1000, "Pay": 44_000, "Shell: npm test": 60_000, "Try again": 75_000}
MARKUP = "<img src=x onerror=alert(1)><script>alert(2)</script>"
RIGHT_TO_LEFT = "שלום عالم \u202egpj.exe"
LONG = "W" * 10_000


def stage_run(root, recording_id=RUN, label="Checkout"):
    """Claimed and observed steps, long waits, a failure, a page's error and a hole."""
    run = Staged(root, recording_id, label=label, project="shop", creator="claude-code")
    run.show(0)
    for n, (name, at_ms) in enumerate(STARTS.items(), 1):
        step, fails = f"evt-{n:03}", name.startswith("Shell")
        began = e.ActionBegan(
            at_ms=at_ms,
            id=step,
            label=name,
            source="hook" if fails else "sdk",
            input={"command": "npm test --silent"} if fails else None,
            trace_id="1" * 32,
            span_id="2" * 16,
        )
        run.show(at_ms - 500, numbered(at_ms))
        run.journal.append(began)
        run.takes.allow_cut(at_ms)
        run.move(at_ms + 100, at_ms + 1000, 100)
        if name == "Pay":
            problem = {"problem": "console_error", "message": "card is undefined"}
            run.journal.append(e.Diagnosed(at_ms=at_ms + 950, **problem))
        ending = {"status": "failed", "output": "1 failing"} if fails else {"status": "ok"}
        run.journal.append(e.ActionEnded(at_ms=at_ms + 1000, id=step, **ending))
    run.journal.append(e.Missed(at_ms=77_000, end_ms=79_000, reason="the machine slept"))
    run.stop(80_000)


def stage_hostile(root):
    label = f"{MARKUP} {RIGHT_TO_LEFT} {LONG}"
    later = datetime(2026, 2, 1, tzinfo=UTC)
    run = Staged(root, HOSTILE, label=label, project=MARKUP, creator="codex", started_at=later)
    run.show(0)
    for n, text in enumerate((MARKUP, RIGHT_TO_LEFT, LONG), 1):
        step = run.begin(n * 1000, text)
        run.journal.append(e.Diagnosed(at_ms=n * 1000 + 1, problem="exception", message=text))
        run.journal.append(e.ActionEnded(at_ms=n * 1000 + 900, id=step, status="ok", output=text))
    run.mark(4000, MARKUP)
    run.journal.append(
        e.Marked(at_ms=4100, id="evt-005", note="x", severity="critical", source="sdk")
    )
    run.stop(4200)


def two_turns(path):
    """A transcript: a fix that its tests bear out, then one whose failing tests `tail` hides."""

    def turn(start, asked, old, new, output):
        edit = {"file_path": "/src/shop/fines.py", "old_string": old, "new_string": new}
        return [
            m.prompt(start, asked),
            m.call(start + 1, f"edit-{start}", tool="Edit", given=edit),
            m.result(start + 2, f"edit-{start}", "The file has been updated."),
            m.call(start + 3, f"test-{start}", "pytest -q | tail -5"),
            m.result(start + 4, f"test-{start}", output),
            m.said(start + 5, "All tests pass."),
        ]

    failure = "FAILED test_fines.py::test_cap - assert 30 == 20\n1 failed, 3 passed in 0.02s"
    first = turn(0, "Fine from day 14", "days > 14", "days >= 14", "4 passed in 0.01s")
    return str(m.write(path, first + turn(10, "Raise the cap", "CAP = 20", "CAP = 30", failure)))


_TRICKY = {
    f"</script></title><!--{MARKUP}": None,
    "a | b \\| c \\\\| d \\": None,
    "`` ` [x](https://example.com) ![](x) **b** ~~s~~ `": None,
    "@octocat #1 www.example.com &amp; $x$ :smile:": None,
    "x\n\n00:00.000 --> 00:09.000\r\n<v Ada><b>y": "x 00:00.000 --> 00:09.000 <v Ada><b>y",
    "NOTE\x00\x1b[2J\u2028# a\u202egpj.exe": "NOTE [2J # agpj.exe",
    "[CHAPTER];title={\\b1}结账 ادفع 🛒": None,
}
TRICKY = list(_TRICKY)
TRICKY_AS_LINES = [line or text for text, line in _TRICKY.items()]


def stage_tricky(root):
    """Marks that mean something in HTML, Markdown, WebVTT or a list of chapters."""
    run = Staged(root, HOSTILE, label=TRICKY[0], creator=TRICKY[2])
    run.show(0)
    for n, text in enumerate(TRICKY):
        run.mark(n * 100, text)
        run.journal.append(e.Diagnosed(at_ms=n * 100 + 1, problem="exception", message=text))
        run.journal.append(e.Missed(at_ms=n * 100 + 2, end_ms=n * 100 + 3, reason=text))
    run.stop(1000)
    return run.folder.path

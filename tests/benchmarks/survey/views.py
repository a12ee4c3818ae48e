"""The main views of the window and of the terminal UI, each until it shows what it is for."""

from tests.benchmarks.library_tui import opened
from tests.benchmarks.survey.table import LOOK, MAKE
from tests.support.chromium import chromium


def window(world, measure):
    views = [
        ("library", "/", ".entry", LOOK),
        ("a recording's review", f"/recordings/{world.run}", "text=cargo test", MAKE),
        ("tapes", "/tapes", ".reuse .entry", LOOK),
        ("a tape", f"/tapes/{world.run}", ".event", MAKE),
        ("skills", "/skills", ".skill", LOOK),
        ("a skill's draft", f"/skills/from/{world.other}", "textarea", MAKE),
        ("settings", "/settings", "text=Sign out everywhere", LOOK),
    ]
    with chromium() as browser:
        page = browser.new_page(viewport={"width": 1440, "height": 900})
        page.set_default_timeout(60_000)
        page.goto(world.owner.window_link().url)
        page.wait_for_selector(".entry")
        for name, path, shown, budget in [*views[1:], views[0]]:

            def visit(path=path, shown=shown):
                page.evaluate("path => location.hash = path", path)
                page.wait_for_selector(shown, state="attached")

            measure(f"the window: {name}", budget, visit)


def terminal_ui(world, measure):
    """A view without keys is the one that the command opens with."""
    for arguments, views in {
        (): [("library", "", "Mend "), ("tapes", "2", ".tape"), ("skills", "3", "/100")],
        (world.run,): [
            ("a recording's review", "", "cargo test"),
            ("its diff", "2", "@@"),
            ("its steps", "3", "evt-00"),
            ("its terminal", "4", "●"),
            ("its tape", "5", "First failure"),
        ],
    }.items():
        with opened(world.user, "", *arguments) as (terminal, _):
            for name, keys, words in views:
                show = lambda keys=keys, words=words: terminal.until(words, keys)  # noqa: E731
                measure(f"the TUI: {name}", LOOK if keys else MAKE, show, terminal.pids[1])
                terminal.settle()

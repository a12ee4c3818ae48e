"""What a generated Playwright test needs beyond Playwright. It gets a copy of those that it names.

Nothing imports this module, and it imports nothing of Gapreel's: the test has to stand alone.
"""

import os
import re
import shutil
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import pytest
from playwright.sync_api import BrowserType, Dialog, Error, Locator, Page, Request


@pytest.fixture(scope="session")
def browser_type_launch_args(browser_type_launch_args: Any, browser_type: BrowserType) -> Any:
    """Without `playwright install`, the machine's own Chromium will do."""
    is_lacking = browser_type.name == "chromium" and not Path(browser_type.executable_path).exists()
    if not is_lacking or "channel" in browser_type_launch_args:
        return browser_type_launch_args
    names = (os.environ.get("GAPREEL_BROWSER", ""), "chromium", "chromium-browser", "google-chrome")
    path = next(filter(None, map(shutil.which, names)), None)
    return {"executable_path": path, **browser_type_launch_args}


def param(name: str, default: str | None = None) -> str:
    variable = f"GAPREEL_PARAM_{name.upper()}"
    value = os.environ.get(variable) or default
    assert value is not None, f"Set {variable}."
    return value


def on_site(site: str, url: str, recorded: str) -> str:
    """A URL on the recorded site moves with --base-url."""
    rest = url.removeprefix(recorded.rstrip("/"))
    return site + rest if rest[:1] in "/?#" else url


def eventually(page: Page, condition: Callable[[], object], timeout: int) -> bool:
    deadline = time.monotonic() + timeout / 1000
    while True:
        with suppress(Error):  # The page may be between two documents.
            if condition():
                return True
        if time.monotonic() > deadline:
            return False
        pause(page)


def pause(page: Page) -> None:
    """Lets Playwright deliver events, even if the page has closed."""
    with suppress(Error):
        page.context.wait_for_event("close", timeout=25)


def fits(pattern: str, url: str) -> bool:
    """The URL or its path, with or without the query. Only `*` is special."""
    glob = ".*".join(map(re.escape, pattern.split("*")))
    forms = [url, re.sub(r"^[^/]*//[^/]*", "", url)]
    forms += [re.split(r"[?#]", form)[0] for form in forms]
    return any(re.fullmatch(glob, form) for form in forms)


def expect_url(page: Page, pattern: str, timeout: int = 10_000) -> None:
    arrived = eventually(page, lambda: fits(pattern, page.url), timeout)
    assert arrived, f"Expected the URL {pattern}, but it is {page.url}."


def expect_text(page: Page, text: str, absent: bool = False, timeout: int = 10_000) -> None:
    """In any frame."""

    def is_shown() -> bool:
        frames = (frame for frame in page.frames if frame.url)
        return any(frame.get_by_text(text).filter(visible=True).count() for frame in frames)

    met = eventually(page, lambda: is_shown() != absent, timeout)
    assert met, f"Expected {'no ' * absent}{text!r} at {page.url}."


def upload(control: Locator, *names: str) -> None:
    paths = [Path(__file__).parent / name for name in names]
    if control.evaluate("element => (element.control ?? element).type === 'file'"):
        control.set_input_files(paths)
        return
    with control.page.expect_file_chooser() as chooser:
        control.click()
    chooser.value.set_files(paths)


def toggle(control: Locator, checked: bool | None = None, timeout: int | None = None) -> None:
    """A styled checkbox is hidden or covered. The start of its label is clicked instead."""
    script = """(control) => {
        const label = [...control.labels].find((each) => each.offsetWidth > 2);
        label?.scrollIntoView({block: "nearest", behavior: "instant"});
        const {x, y, width, height} = control.getBoundingClientRect();
        const hit = control.getRootNode().elementFromPoint(x + width / 2, y + height / 2);
        return hit === control && width > 2 ? null : label;
    }"""
    label = control.evaluate_handle(script, timeout=timeout).as_element()
    options: Any = {"timeout": timeout, "position": {"x": 4, "y": 4} if label else None}
    if checked is None:
        (label or control).click(**options)
    else:
        (label or control).set_checked(checked, **options)


def scroll(start: Page | Locator, dx: int, dy: int) -> None:
    """Moves the document, or else the nearest pane that can move."""
    script = """(element, [left, top]) => {
        const moves = (box) => {
            const before = [box.scrollLeft, box.scrollTop].join();
            box.scrollBy({left, top, behavior: "instant"});
            return before !== [box.scrollLeft, box.scrollTop].join();
        };
        if (element === document.documentElement) {
            if (moves(document.scrollingElement)) return;
            element = document.elementFromPoint(innerWidth / 2, innerHeight / 2);
        }
        while (element && !moves(element)) element = element.parentElement;
    }"""
    (start.locator(":root") if isinstance(start, Page) else start).evaluate(script, [dx, dy])


def clear_cookies(page: Page, *patterns: str) -> None:
    for cookie in page.context.cookies():
        if any(re.search(pattern, cookie["name"]) for pattern in patterns):
            page.context.clear_cookies(name=cookie["name"])


class Tabs:
    """Tabs and popups count from 1 as they open."""

    def __init__(self, page: Page) -> None:
        self.opened = [page]
        page.context.on("page", lambda tab: self.opened.append(tab))

    def number(self, number: int, timeout: int = 10_000) -> Page:
        is_open = eventually(self.opened[0], lambda: len(self.opened) >= number, timeout)
        assert is_open, f"Tab {number} did not open."
        return self.opened[number - 1]


class Network:
    """The requests of every tab, with the status of those that have been answered."""

    def __init__(self, page: Page) -> None:
        self.page = page
        self.made: dict[Request, int | None] = {}
        self.busy: set[Request] = set()
        self.used: set[Request] = set()
        self.spare: set[Request] = set()
        page.context.on("request", lambda request: self._began(request))
        page.context.on("response", lambda reply: self.made.update({reply.request: reply.status}))
        page.context.on("requestfinished", lambda request: self.busy.discard(request))
        page.context.on("requestfailed", lambda request: self.busy.discard(request))

    def _began(self, request: Request) -> None:
        self.made[request] = None
        if request.resource_type in ("document", "script", "stylesheet", "fetch", "xhr"):
            self.busy.add(request)

    def settle(self) -> None:
        """Waits up to 5 s for what the last step set off, and for what that led to."""
        deadline, count = time.monotonic() + 5, None
        while (self.busy or count != len(self.made)) and time.monotonic() < deadline:
            count = None if self.busy else len(self.made)
            pause(self.page)
        self.busy.clear()
        self.used |= self.spare  # They came before this step, so they say nothing of it.

    def expect(
        self,
        pattern: str,
        method: str | None = None,
        status: int | None = None,
        absent: bool = False,
        timeout: int | None = None,
    ) -> None:
        """A request meets one expectation only."""

        def alike() -> dict[Request, int | None]:
            made = self.made.items()
            return {r: s for r, s in made if method in (None, r.method) and fits(pattern, r.url)}

        def fitting() -> list[Request]:
            unused = {each: got for each, got in alike().items() if each not in self.used}
            return [each for each, got in unused.items() if status in (None, got)]

        met = absent != eventually(self.page, fitting, timeout or (500 if absent else 10_000))
        wanted = " ".join(str(part) for part in (method, pattern, status) if part)
        statuses = list(alike().values())
        assert met, f"Expected {'no ' * absent}request {wanted}. Statuses there: {statuses}."
        self.used.update(fitting()[:1])
        self.spare.update(fitting())


class Dialogs:
    """A dialog blocks the step that opens it, so its answer is prepared before that step."""

    def __init__(self, page: Page) -> None:
        self.page = page
        self.answers: list[tuple[str, bool, str | None]] = []
        self.seen: list[tuple[str, bool]] = []
        page.context.on("dialog", lambda dialog: self._answer(dialog))

    def prepare(self, message: str = "", accept: bool = True, text: str | None = None) -> None:
        self.answers.append((message, accept, text))

    def _answer(self, dialog: Dialog) -> None:
        message, accept, text = self.answers.pop(0) if self.answers else (None, False, None)
        is_expected = message is not None and message in dialog.message
        if accept and is_expected:
            dialog.accept(text)
        else:
            dialog.dismiss()
        self.seen.append((dialog.message, is_expected))

    def expect(self, timeout: int = 10_000) -> None:
        assert eventually(self.page, lambda: self.seen, timeout), "No dialog opened."
        message, is_expected = self.seen.pop(0)
        assert is_expected, f"Another dialog opened: {message!r}."

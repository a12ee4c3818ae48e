"""What every act goes through: find, ask, do, wait for what that caused, and journal it."""

from __future__ import annotations

import asyncio
import hmac
import json
import re
import secrets
from collections.abc import Awaitable, Callable, Coroutine
from dataclasses import asdict
from typing import TYPE_CHECKING, Any, TypeVar

from pydantic import JsonValue

from gapreel.browser.acts import labels
from gapreel.browser.acts.element import Element
from gapreel.browser.acts.locate import locate, names_element
from gapreel.browser.acts.settle import NAVIGATION_S, REQUESTS_S, Effects
from gapreel.browser.acts.step import Step
from gapreel.browser.acts.watch import Interrupted
from gapreel.browser.tab import Tab
from gapreel.recording.caller import Caller
from gapreel.timeline import events as e
from gapreel.timeline.scrub import Scrubber
from gapreel_sdk import results as r
from gapreel_sdk.cdp.sessions import CdpError
from gapreel_sdk.errors import GapreelError
from gapreel_sdk.operations import Operation

if TYPE_CHECKING:
    from playwright.async_api import Page

    from gapreel.browser.acts import Acts

T = TypeVar("T")

_LONGEST_S = NAVIGATION_S + 3 * REQUESTS_S
_ATTEMPTS = ("no_element", "ambiguous_element", "browser_failed")
"""Failures that are steps although nothing was done. A refusal is none."""
_OBSTACLE = re.compile(r"element is not \w+|element is outside.*|did not find some options")
_CLOSED = re.compile(r"has been closed|target has gone")
_NO_DOWNLOADS = "A download was refused: the managed browser saves no files."
# A plain hash of a short value could be reversed by whoever reads the audit log.
_SEAL_KEY = secrets.token_bytes(32)


class Act:
    actionable_ms = 5000
    """How long an element may take to be visible, still, enabled and uncovered."""
    is_private = False
    """What it types is a secret, whatever the field."""
    is_brisk = False
    """Whoever comes next waits for a condition, so this need not wait for the page to draw."""

    def __init__(
        self, acts: Acts, caller: Caller, operation: Operation[..., Any, Any], tab: Tab, asked: Any
    ) -> None:
        self.acts = acts
        self.caller = caller
        self.operation = operation
        self.tab = tab
        self.watch = acts.watch(tab)
        self.scrubber = self.watch.hold.scrubber
        self.element: Element | None = None
        self.notices: list[str] = []
        self.has_typed = False
        self.has_landed: Callable[[], bool] = lambda: True
        """False while an act that has begun is still waiting for its element."""
        self.value: Any = None
        """What its function returned, unless it was interrupted."""
        self._asked = asked
        self._effects: Effects | None = None
        act = e.BrowserAct(operation=operation.name, tab=tab.ref, url=tab.url)
        act.arguments = _arguments(asked)
        self.step = Step(acts.open_recordings, caller, self.scrubber, act)

    async def page(self) -> Page:
        return await self.acts.tabs.page(self.tab)

    async def find(self) -> Element:
        page, observer = await self.page(), self.acts.observers.of(self.tab)
        found = await locate(page, observer, self._asked, guarded=self.watch.holds_secret)
        return self.aim(await Element.of(found))

    async def find_if_named(self) -> Element | None:
        return await self.find() if names_element(self._asked) else None

    def aim(self, element: Element) -> Element:
        self.element, self.step.act.element = element, element.locators
        return element

    def confirm(
        self, cause: str, shown: dict[str, JsonValue], sealed: JsonValue = None, code: str = ""
    ) -> None:
        """The answer holds for these arguments, this page and this element. `shown` is read."""
        element = self.element
        url, css = (element.frame.url, element.locators.css) if element else (self.tab.url, None)
        call = json.dumps([asdict(self._asked), self.tab.ref, url, css, sealed]).encode()
        seal = hmac.new(_SEAL_KEY, call, "sha256").hexdigest()[:20]
        arguments = {**shown, "page": self.scrubber.excerpt(url, 300), "call": seal}
        cause = self.scrubber.excerpt(f"{cause} on {labels.place(url)}.", 500)
        texts = {"JavaScript": code, "Page": str(arguments["page"])} if code else None
        self.acts.tabs.site_policy.gate.confirm(
            self.caller, self.operation, arguments, cause, texts
        )

    def begin(self, label: str) -> None:
        """From here on it has happened, whatever interrupts it, unless `has_landed` denies it."""
        self._effects = Effects(self.acts.tabs, self.watch, self.tab, brisk=self.is_brisk)
        self.step.begin(label)

    async def do(self, label: str, work: Awaitable[T]) -> T:
        from playwright.async_api import Error

        self.begin(label)
        try:
            done = await work
        except Error as error:
            if "net::ERR_" in error.message:
                # The browser's error page is on its way, and would cut the next navigation short.
                await self.settle()
            raise
        self.has_landed = lambda: True
        self.notices += await self.settle()
        return done

    async def settle(self) -> list[str]:
        """Wait for what it has caused. Notices of what it gave up on."""
        assert self._effects
        frame = self.element.frame if self.element else None
        return await self._effects.settle(await self.page(), frame)

    async def perform(
        self, body: Callable[[Act, Any], Coroutine[Any, Any, object]], *, must_arrive: bool = False
    ) -> r.Acted:
        """With `must_arrive`, a navigation that the site policy stops is the act's own failure."""
        from playwright.async_api import Error

        async def in_turn() -> None:
            async with self.watch.turn:
                self.value = await body(self, self._asked)

        try:
            try:
                within_s = _LONGEST_S + (self.actionable_ms - Act.actionable_ms) / 1000
                await self.watch.unless_blocked(self.tab, in_turn(), within_s)
            except Interrupted as reason:
                lost = reason.code == "no_tab" and (self.tab.crashed or self.tab.browser.root.ended)
                if not self._effects or lost or (must_arrive and reason.code != "dialog_open"):
                    raise
                if not self.has_landed():
                    message = f"It was not done. {reason.message}"
                    raise GapreelError(
                        reason.code, message, reason.next, reason.retry, reason.details
                    ) from None
                self.notices.append(_notice(reason))
            except (Error, CdpError) as error:
                # A command can fail for a tab's end before the daemon hears of that.
                if not (self._effects and self.tab.opener and _CLOSED.search(str(error))):
                    raise _explained(error) from None
                self.acts.tabs.close(self.tab)
            finally:
                if self.has_typed and self.tab.hold:
                    await self.acts.observers.catch_up(self.tab)
        except GapreelError as error:
            raise self._failed(error) from None
        except BaseException as error:
            self._end("unfinished" if isinstance(error, asyncio.CancelledError) else "failed", [])
            raise
        return self._done()

    def _done(self) -> r.Acted:
        effects, tabs = self._effects, self.acts.tabs
        failed = [each for each in effects.requests if each.failed] if effects else []
        if self.watch.has_download:
            self.watch.has_download = False
            self.notices.append(_NO_DOWNLOADS)
        self._end("ok", self.notices)
        for each in [each for each in failed if not each.url.endswith("/favicon.ico")][:3]:
            seen = each.seen(self.scrubber)
            self.notices.append(f"{seen.method} {seen.url} failed: {seen.status or seen.failure}.")
        here = [self.tab] if self.tab.hold else tabs.of_session(self.caller)
        tab = [self.tab, *here, *(effects.popups if effects else ())][-1]
        if tab.opener is self.tab:
            self.notices.append(f"A popup opened, and is now the current tab: {tab.ref}.")
        result = r.Acted(**dict(self.acts.state(tab)))
        for name, value in (("id", self.step.id), ("dialog", self.watch.dialog())):
            if value:
                setattr(result, name, value)
        if self.notices:
            result.notices = [self.scrubber.text(notice) for notice in self.notices]
        return result

    def _failed(self, error: GapreelError) -> GapreelError:
        message = self.scrubber.excerpt(error.message, 2000)
        if not self._effects and error.code in _ATTEMPTS:
            verb = self.operation.name.removeprefix("browser_").replace("_", " ").capitalize()
            sought = labels.sought(self._asked) if hasattr(self._asked, "selector") else ""
            self.step.begin(f"{verb} {sought}".strip())
        self.step.act.error = error.code
        self._end("failed", [message])
        return GapreelError(error.code, message, error.next, error.retry, error.details)

    def _end(self, status: str, remarks: list[str]) -> None:
        act, intent = self.step.act, getattr(self._asked, "intent", None)
        # Until the field has been seen, nothing says that a value is harmless.
        unsure = not self._effects and self.operation.name != "browser_upload"
        for name in ("value", "values", "key", *("url", "expression") * self.is_private):
            given = act.arguments.get(name)
            for value in map(str, given if isinstance(given, list) else [given] if given else []):
                if unsure or self.is_private or self.scrubber.text(value) != value:
                    self.step.withhold(name)
                    intent = intent and Scrubber([value]).text(intent)
        if self._effects:
            self.step.note_requests(self._effects.requests)
            act.opened = [popup.ref for popup in self._effects.popups]
        if not act.dialog and (dialog := self.watch.dialog()):
            act.dialog = e.Dialog(type=dialog.type, message=dialog.message)
        act.url_after = self.tab.url if self.tab.url != act.url else None
        self.step.end(status, remarks, intent)


def _arguments(asked: Any) -> dict[str, JsonValue]:
    aiming = ("tab", "ref", "selector", "role", "text") if hasattr(asked, "selector") else ("tab",)
    given = asdict(asked).items()
    return {name: value for name, value in given if value is not None and name not in aiming}


def _notice(reason: Interrupted) -> str:
    if reason.code in ("dialog_open", "no_tab"):
        return f"{reason.message} {reason.next}" if reason.code == "dialog_open" else reason.message
    if reason.code == "approval_required":
        return f"{reason.message} The page goes on once they do; do not repeat this step."
    return f"The page tried to leave, and was stopped. {reason.message}"


def _explained(error: Exception) -> GapreelError:
    """Only the first line and the obstacle: the rest of Playwright's log repeats typed values."""
    first, _, log = str(error).partition("\n")
    cause = re.sub(r"^\w+\.\w+: (Error: )?", "", first).rstrip(".")
    if "not attached" in cause or "context was destroyed" in cause:
        message = "The page changed under the element."
        return GapreelError("no_element", message, "Take a new browser_snapshot, and try again.")
    if "Download is starting" in cause:
        return GapreelError("browser_failed", "It is a download, not a page.", "Go to a page.")
    if "intercepts pointer events" in log:
        cause = "Another element covers it"
    elif obstacles := _OBSTACLE.findall(log):
        cause = f"It timed out: {obstacles[-1]}"
    elif cause.startswith("Timeout "):
        message = "The page or its server did not answer in time."
        step = "Try again. Only browser_tab_close ends a page that hangs."
        return GapreelError("browser_failed", message, step)
    return GapreelError("browser_failed", f"{cause}.", "Look at the page with browser_snapshot.")

"""A client's commands as a recording's actions. What it types is never written down."""

from __future__ import annotations

import asyncio
import time
from collections.abc import Callable
from contextlib import suppress
from urllib.parse import urlsplit

from gapreel.browser.observing import TabObservers
from gapreel.browser.relay.relay_recording import RelayRecording
from gapreel.browser.tab import OBSERVED, Tab
from gapreel.consent.sites import site_of
from gapreel_sdk.cdp.sessions import Json, Tasks
from gapreel_sdk.cdp.verdict import BEFORE_MS
from gapreel_sdk.errors import GapreelError

_TYPE, _SCROLL = "Type", "Scroll"
_RUN_S = 2.0
"""Keys, or turns of the wheel, that follow each other this closely are one action."""
_NAMED_KEYS = ("Enter", "Tab", "Escape", "PageUp", "PageDown", "ArrowUp", "ArrowDown")
_NAVIGATING = {
    "Page.reload": "Reload",
    "Page.navigateToHistoryEntry": "Go back or forward",
}


class Steps:
    def __init__(self, recorded: RelayRecording, observers: TabObservers) -> None:
        self._recorded = recorded
        self._observers = observers
        self._last = ("", 0.0)
        self._sent_away: set[Tab] = set()
        """Those whose next document already has its action."""
        self._tasks = Tasks()

    def note(self, label: str, tool: str) -> None:
        self._begin(label, tool)({})

    def command(self, tab: Tab, method: str, params: Json) -> Callable[[Json], None]:
        """What it gives is to be called with the browser's answer."""
        if method == "Page.captureScreenshot":
            answered = asyncio.Event()
            self._tasks.spawn(self._distrust_pictures(tab, answered))
            return lambda _: answered.set()
        if not (label := _label(method, params)):
            return lambda _: None
        self._observers.driven(self._observers.of(tab))
        (last, last_at), now = self._last, time.monotonic()
        self._last = (label, now)
        if label == last and label in (_TYPE, _SCROLL) and now - last_at < _RUN_S:
            return lambda _: None
        end = self._begin(label, method)
        if method not in ("Page.navigate", *_NAVIGATING):
            return end
        if params.get("frameId", tab.target_id) == tab.target_id:
            self._sent_away.add(tab)

        def ended(answer: Json) -> None:
            stayed = method == "Page.navigate" and "loaderId" not in answer.get("result", {})
            if stayed or _failure(answer):
                self._sent_away.discard(tab)
            end(answer)

        return ended

    def arrived(self, tab: Tab, url: str) -> None:
        if tab in self._sent_away:
            self._sent_away.remove(tab)
        elif site_of(url):
            self._last = ("", 0.0)
            self.note(f"Load {_place(url)}", "Page.frameNavigated")

    def _begin(self, label: str, tool: str) -> Callable[[Json], None]:
        recording, action_id = self._recorded.recording, None
        if recording and recording.is_open:
            # The recording names the stretch that it could not journal.
            with suppress(OSError, GapreelError):
                action_id = recording.begin_action(label, OBSERVED, tool=tool).id

        def end(answer: Json) -> None:
            if recording and recording.is_open and action_id in recording.open_actions:
                failure = _failure(answer)
                with suppress(OSError):
                    recording.end_action(action_id, "failed" if failure else "ok", output=failure)

        return end

    async def _distrust_pictures(self, tab: Tab, answered: asyncio.Event) -> None:
        """The browser casts a screenshot's region in place of the viewport, and does not say so."""
        at = time.time() * 1000
        while True:
            is_over = answered.is_set()
            with suppress(GapreelError):
                if camera := self._observers.of(tab).camera:
                    # Each covers BEFORE_MS on both sides. Those that a stall left out are made up.
                    while at < time.time() * 1000 + BEFORE_MS:
                        camera.frame_queue.unsettle(at)
                        at += BEFORE_MS
            if is_over:
                return
            with suppress(TimeoutError):
                await asyncio.wait_for(answered.wait(), BEFORE_MS / 1000)


def _label(method: str, params: Json) -> str | None:
    match method, params.get("type"):
        case "Page.navigate", _:
            return f"Go to {_place(params['url'])}"
        case "Page.setDocumentContent", _:
            return "Replace the document"
        case "Page.close", _:
            return "Close the tab"
        case "Page.handleJavaScriptDialog", _:
            return "Accept the dialog" if params.get("accept") else "Dismiss the dialog"
        case "Input.dispatchMouseEvent", "mousePressed":
            return f"Click at {params['x']:.0f}, {params['y']:.0f}"
        case "Input.dispatchMouseEvent", "mouseWheel":
            return _SCROLL
        case "Input.dispatchTouchEvent", "touchStart":
            return "Touch"
        case "Input.dispatchDragEvent", "drop":
            return "Drop"
        case "Input.dispatchKeyEvent", "keyDown" | "rawKeyDown" | "char":
            return f"Press {params['key']}" if params.get("key") in _NAMED_KEYS else _TYPE
        case "Input.insertText" | "Input.imeSetComposition", _:
            return _TYPE
    return _NAVIGATING.get(method)


def _place(url: str) -> str:
    """With no query, which is where a form puts what was typed."""
    site = site_of(url)
    return f"{site}{urlsplit(url).path}"[:200] if site else f"{url.partition(':')[0][:20]}:"


def _failure(answer: Json) -> str:
    return str(
        answer.get("error", {}).get("message") or answer.get("result", {}).get("errorText", "")
    )

"""An observer for each held tab, and where their secrets and pictures go."""

from __future__ import annotations

import asyncio
import time
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, Protocol

from gapreel.browser.observing.filming import Filming
from gapreel.browser.observing.observer import Frame, TabObserver
from gapreel.browser.observing.typed import TypedInTabs
from gapreel.browser.tab import Hold, Tab
from gapreel.browser.tabs import VIEWPORT, Tabs
from gapreel.capture.tab import DrivenTabSource
from gapreel.consent.identity import OWNER
from gapreel.media.picture import Size
from gapreel.recording import tab_messages as m
from gapreel.recording.caller import Caller
from gapreel.recording.live import Recording
from gapreel.recording.open_recordings import OpenRecordings
from gapreel.timeline.scrub import Scrubber
from gapreel_sdk.cdp.sessions import Tasks
from gapreel_sdk.errors import GapreelError

_CATCHING_UP_S = 0.5
_ASKING_S = 5.0
_PICTURE_S = 3.0
_CRASH = "the page crashed"
_IS_CANCELLED = """(element, type) =>
    !element.dispatchEvent(new Event(type, { cancelable: true, composed: true }))"""


class Askable(Protocol):
    """An element that a function can be run on."""

    async def evaluate(self, expression: str, arg: Any = None) -> Any: ...


class TabObservers:
    """The `Audience` of its observers."""

    def __init__(self, tabs: Tabs, open_recordings: OpenRecordings) -> None:
        self._tabs = tabs
        self._open_recordings = open_recordings
        self._observers: dict[Tab, TabObserver] = {}
        self._typed = TypedInTabs()
        self._filmings: dict[Recording, Filming] = {}
        self._endings: dict[asyncio.Task[None], Hold] = {}
        self._tasks = Tasks()
        tabs.watchers.append(self._tab_changed)
        open_recordings.watchers.append(self._recording_changed)

    def of(self, tab: Tab) -> TabObserver:
        if not (tab.hold and tab in self._observers):
            raise tab.lost()
        return self._observers[tab]

    async def is_secure(self, tab: Tab, element: Askable) -> bool:
        """Whether the sampler takes it for a secure field, or for part of something private.

        So it is taken wherever no sampler answers.
        """
        return not await self._ask(tab, element, "ask")

    def learn(self, tab: Tab, value: str) -> None:
        """Every scrubber of the tab's knows the value, and its pages look out for it."""
        observer = self.of(tab)
        field = f"given:{hash(value)}"
        self.typed(observer, m.Secret(type="secret", field=field, value=value[:10_000]))
        self._settle(observer)

    async def hide(self, tab: Tab, element: Askable, value: str) -> None:
        """Before a secret is filled in: the field is secure, and every scrubber knows the value."""
        self.learn(tab, value)
        if not await self._ask(tab, element, "hide"):
            raise GapreelError(
                "capture_unavailable",
                "The field cannot be blacked out, so the secret was not filled in.",
                "Try again once the page has loaded.",
            )

    async def catch_up(self, tab: Tab) -> None:
        """Return once the hold's scrubber and the recording's know all that has been typed.

        It gives up quickly on a page that cannot answer, as under a dialog.
        """
        if observer := self._observers.get(tab):
            with suppress(GapreelError):
                await observer.unless_blocked(observer.catch_up(), _CATCHING_UP_S)
            self._settle(observer)

    def scrubber_of(self, caller: Caller) -> Scrubber:
        """A new one that knows what has been typed in any of the session's tabs."""
        own = [self._observers[tab] for tab in self._tabs.of_session(caller)]
        for observer in own:
            self._settle(observer)
        return Scrubber.of_all(observer.hold.scrubber for observer in own)

    async def size_of(self, tab: Tab) -> Size:
        """The usual one, if the page does not say."""
        with suppress(GapreelError):
            observer = self.of(tab)
            if size := await observer.unless_blocked(observer.measure(), _CATCHING_UP_S):
                return size
        return Size(*VIEWPORT)

    async def source(self, tab: Tab | None) -> DrivenTabSource:
        """For a recording that begins on this tab, or that waits for one."""
        size = first = None
        if tab:
            with suppress(GapreelError):
                observer = self.of(tab)
                # Its viewport is set as Playwright gets it.
                await observer.unless_blocked(self._tabs.page(tab), _ASKING_S)
                size = await observer.unless_blocked(observer.measure(), _ASKING_S)
                first = await observer.unless_blocked(observer.picture(_PICTURE_S), 2 * _PICTURE_S)
        return DrivenTabSource(size or Size(*VIEWPORT), first.picture if first else None)

    def filming(self, hold: Hold) -> Recording | None:
        """The recording that shows these tabs as they are driven."""
        pictured = (each.recording for each in self._filmings_of(hold) if each.has_pictures)
        return next((each for each in pictured if self._may_film(each, hold)), None)

    async def last_picture(self, recording: Recording) -> None:
        """Return once the recording holds its tab as that has come to be, or cannot."""
        if not (filming := self._filmings.get(recording)):
            return
        if observer := filming.on_air:
            with suppress(GapreelError):
                await observer.unless_blocked(observer.picture(_PICTURE_S), 2 * _PICTURE_S)
        if endings := [task for task, hold in self._endings.items() if _serves(recording, hold)]:
            await asyncio.wait(endings)
        await filming.stored()

    def secrets_for(self, observer: TabObserver) -> Sequence[str]:
        """A reel goes through all of a session's tabs, so each looks out for what any was given."""
        return self._typed.values_in_session(observer)

    def typed(self, observer: TabObserver, secret: m.Secret) -> None:
        self._typed.hear(observer, secret)
        for filming in self._filmings_of(observer.hold):
            filming.see(observer, secret)

    def driven(self, observer: TabObserver) -> None:
        if observer.camera:
            observer.camera.screencast.resume()
        if observer.tab.hold:
            for filming in self._filmings_of(observer.hold):
                if self._may_film(filming.recording, observer.hold):
                    filming.air(observer)

    def see(self, observer: TabObserver, item: Frame | m.Message) -> bool:
        filmings = self._filmings_of(observer.hold)
        allowed = [each for each in filmings if self._may_film(each.recording, observer.hold)]
        taken = [each.see(observer, item) for each in allowed]
        return all(taken)

    async def _ask(self, tab: Tab, element: Askable, question: str) -> bool:
        observer = self.of(tab)

        async def ask() -> bool:
            event = f"{(await observer.ready()).name}:{question}"
            return bool(await element.evaluate(_IS_CANCELLED, event))

        return await observer.unless_blocked(ask(), _ASKING_S)

    def _settle(self, observer: TabObserver) -> None:
        self._typed.settle(observer)
        for filming in self._filmings_of(observer.hold):
            filming.feed.settle()

    def _filmings_of(self, hold: Hold) -> list[Filming]:
        served = [each for each in self._open_recordings.open.values() if _serves(each, hold)]
        for recording in served:
            if recording not in self._filmings:
                self._filmings[recording] = Filming(recording)
        return [self._filmings[each] for each in served]

    def _may_film(self, recording: Recording, hold: Hold) -> bool:
        """Only where the holder may write steps. Any other recording just learns its secrets."""
        if recording.fed_by in ("hooks", "tab"):
            return False
        if recording.header.creator == hold.caller.name:
            holds = self._tabs.site_policy.gate.holds
            return holds(hold.caller, "browser:observe") or holds(hold.caller, "browser:cdp")
        return recording.fed_by == "run"

    def _recording_changed(self, recording: Recording) -> None:
        if recording.id not in self._open_recordings.open:
            if filming := self._filmings.pop(recording, None):
                filming.close()
            return
        held = (self._observers[tab] for tab in self._tabs.all.values() if tab.hold)
        own = [observer for observer in held if _serves(recording, observer.hold)]
        for observer in own:
            self._retell(observer)
        # A terminal keeps the picture until a tab is driven.
        if own and not recording.terminal:
            self.driven(own[-1])

    def _retell(self, observer: TabObserver) -> None:
        """Tell its recordings of what was typed before they were its."""
        for filming in self._filmings_of(observer.hold):
            for secret in self._typed.secrets(observer):
                filming.see(observer, secret)
            filming.feed.settle()

    def _tab_changed(self, event: str, tab: Tab) -> None:
        if event == "held" and tab.hold:
            self._hold(tab, tab.hold)
        elif not (observer := self._observers.get(tab)):
            return
        elif event in ("current", "used"):
            self.driven(observer)
        elif event == "barred":
            observer.barred()
        elif event == "released":
            aired = [each for each in self._filmings.values() if each.on_air is observer]
            at = min((each.take_off_air() for each in aired), default=time.time())
            ending = self._tasks.spawn(self._end(observer, aired, at))
            self._endings[ending] = observer.hold
            ending.add_done_callback(self._endings.pop)

    def _hold(self, tab: Tab, hold: Hold) -> None:
        """A tab that changes hands keeps its observer, which knows what was a password."""
        if tab not in self._observers:
            self._observers[tab] = TabObserver(tab, hold, self._tabs.site_policy, self)
        observer = self._observers[tab]
        observer.hold = hold
        self._typed.follow(observer)
        self._retell(observer)

    async def _end(self, observer: TabObserver, aired: list[Filming], at: float) -> None:
        tab, browser_gone = observer.tab, observer.tab.browser.root.ended
        if not tab.hold and self._observers.get(tab) is observer:
            del self._observers[tab]
            if tab.crashed:
                crash = m.Diagnostic(type="diagnostic", at=at, problem="crash", message=_CRASH)
                self.see(observer, crash)
            self._typed.pass_on(observer)
            await observer.close()
            self._typed.forget(observer)
            for filming in self._filmings.values() if tab.opener else ():
                filming.popup_closed(observer)
        reason = "the page was closed" if tab.closed else "the tab was taken back"
        reason = "the browser has gone" if browser_gone else _CRASH if tab.crashed else reason
        for filming in aired:
            if filming.recording in self._filmings:
                filming.lost(observer, at, reason, abrupt=browser_gone or tab.crashed)


def _serves(recording: Recording, hold: Hold) -> bool:
    """Anybody can choose a session's key, so the key alone gives no view of another's tabs."""
    creators = (hold.caller.name, OWNER.name)
    return hold.caller.session in recording.sessions and recording.header.creator in creators

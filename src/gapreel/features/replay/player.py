"""Playing a script's steps in order, each as an observed act that passes the gate."""

from __future__ import annotations

import asyncio
import os
import time
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from gapreel.browser.acts.act import Act
from gapreel.browser.acts.step import Step
from gapreel.browser.tab import Tab
from gapreel.consent.gate import Gate
from gapreel.consent.pending_calls import control_stopped
from gapreel.features.replay.look import healed
from gapreel.features.replay.miss import Miss
from gapreel.features.replay.moves import MOVES, Cued, call_for, wanted_by
from gapreel.features.replay.spec import model as m
from gapreel.features.replay.stage import Stage
from gapreel.features.replay.verdict import Sought
from gapreel.features.replay.waits import Wait
from gapreel.recording.caller import Caller
from gapreel.recording.live import Origin, Recording
from gapreel.recording.project import place
from gapreel_sdk import results as r
from gapreel_sdk.errors import GapreelError

TIMEOUT_MS = 10_000
_REFUSALS = ("scope_denied", "approval_denied", "approval_expired", "confirmation_unavailable")
_LEAST_MS = 1000
"""An element that came at the last moment still gets this long to stand still."""
_RECHECK_S = 0.05
_LINGER_S = 0.3
_STATUS = 'performance.getEntriesByType("navigation")[0]?.responseStatus'


async def with_consent(gate: Gate, caller: Caller, attempt: Callable[[], Awaitable[Any]]) -> None:
    """A question that it puts to the user is waited for, and then it is tried again."""
    while True:
        try:
            await attempt()
        except GapreelError as refusal:
            if "approval" not in refusal.details:
                raise
            if await gate.answer_to(refusal, caller) == "withdrawn":
                raise control_stopped() from None
            # The site policy may be waiting for the same answer, and goes first.
            await asyncio.sleep(0)
        else:
            return


class Player:
    """It writes how far it got, and why no further, into `item`."""

    def __init__(
        self, stage: Stage, recording: Recording, item: r.Replayed, timeout_ms: int
    ) -> None:
        self.recording = recording
        self.healed: dict[int, m.Element] = {}
        """Each element that a fallback found, by its step's index from 0."""
        self.failed_at_ms = 0
        """When the recording shows the page as the failure left it."""
        self._item = item
        self._stage = stage
        self._gate = stage.acts.tabs.site_policy.gate
        self._script = stage.script
        self._timeout_ms = timeout_ms
        self._index = 0
        self._labels: dict[int, str] = {}
        self._popups_judged = 0

    async def play(self) -> None:
        """It raises only if the user has stopped it."""
        try:
            for index, step in enumerate(self._script.steps):
                self._index = index
                await self._unless_broken(step)
                self._item.steps_done += 1
        except (GapreelError, OSError) as error:
            if isinstance(error, GapreelError) and error.code == "control_stopped":
                raise
            self._fail(self._stage.traffic.fault() or error)
        self._item.notices += self._stage.traffic.notices

    def mark_failure(self) -> None:
        if failure := self._item.failure:
            self.failed_at_ms = self.recording.clock.now_ms()
            note = f"Step {failure.step} failed: expected {failure.expected}"[:300]
            with suppress(GapreelError, OSError):
                if self.recording.is_open:
                    mark = self.recording.mark(note, "critical", Origin("browser"))
                    self.failed_at_ms = mark.at_ms

    async def _unless_broken(self, step: m.Step) -> None:
        """An earlier step's request can fail while this one waits for what it was to bring."""
        traffic = self._stage.traffic
        task = asyncio.create_task(self._with_consent(lambda: self._step(step)))
        try:
            while not task.done():
                await asyncio.wait([task], timeout=_RECHECK_S)
                if (fault := traffic.fault()) and (task.done() or fault.index != self._index):
                    raise fault
            task.result()
        finally:
            task.cancel()
            await asyncio.gather(task, return_exceptions=True)

    async def _step(self, step: m.Step) -> None:
        stage = self._stage
        if not self.recording.is_open:
            raise control_stopped()
        self._gate.require(stage.caller, MOVES[type(step)].operation)
        wait = Wait(stage, step, step.timeout_ms or self._timeout_ms)
        if isinstance(step, m.Expect | m.ExpectRequest):
            return await self._assert(step, wait)
        if isinstance(step, m.Upload):
            step = step.model_copy(update={"paths": list(map(self._upload_path, step.paths))})
        while not (act := await self._attempt(step, wait)):
            pass
        await self._see_through(act)
        if not isinstance(step, m.Fill):
            stage.acted_at = time.monotonic()
        return None

    async def _attempt(self, step: m.Step, wait: Wait) -> Act | None:
        """None if the page redrew its element before anything was done to it."""
        move = MOVES[type(step)]
        element = fallback = sought = None
        if named := getattr(step, "element", None):
            sought = Sought.model_validate(named.model_dump())
            try:
                tab, element, fallback = await wait.element(sought, needs=move.needs)
            except Miss as miss:
                self._note_miss(step, f"Find {sought}", miss)
                raise
        else:
            tab = await self._tab_for(step, wait)
        self._show(tab)
        act = self._act(step, tab)
        act.cue, act.actionable_ms = element, max(wait.left_ms, _LEAST_MS)
        self._stage.traffic.act_begins(self._index)
        presses = tab.inputs["mousePressed"]
        assert move.body
        try:
            await act.perform(move.body)
        except GapreelError as error:
            is_untouched = element and tab.inputs["mousePressed"] == presses
            if error.code == "no_element" and is_untouched and wait.left_ms > 0:
                return None
            if sought and error.code in ("browser_failed", "no_element"):
                raise Miss(error.code, str(sought), error.message) from None
            raise
        finally:
            self._labels[self._index] = act.step.label
        if sought and element and fallback:
            self._note_fallback(sought, healed(sought, element), fallback)
        return act

    async def _tab_for(self, step: m.Step, wait: Wait) -> Tab:
        stage = self._stage
        if isinstance(step, m.Dialog):
            return await wait.dialog(step.message)
        if url := getattr(step, "url", None):
            stage.acts.tabs.site_policy.admit(stage.hold(), url, MOVES[type(step)].operation)
        if isinstance(step, m.NewTab):
            return await stage.open()
        tab = await wait.tab()
        if not isinstance(step, m.CloseTab):
            await stage.page(tab)
        return tab

    def _show(self, tab: Tab) -> None:
        """The current tab is the one on air."""
        if tab in self._stage.live[:-1]:
            self._stage.acts.tabs.make_current(tab)

    @contextmanager
    def _showing_soon(self, tab: Tab) -> Iterator[None]:
        """The tab that was last acted in stays on air for a moment, to show what came of that."""
        if tab is self._stage.live[-1]:
            yield
            return
        showing = asyncio.get_running_loop().call_later(_LINGER_S, self._show, tab)
        try:
            yield
        finally:
            showing.cancel()
            self._show(tab)

    def _act(self, step: m.Step, tab: Tab) -> Cued:
        stage = self._stage
        act = Cued(stage.acts, stage.caller, MOVES[type(step)].operation, tab, call_for(step))
        act.is_private = self._index in self._script.private
        return act

    def _note(self, step: m.Step) -> Step | None:
        """To journal a step that does nothing to a page."""
        live = self._stage.live
        return self._act(step, live[-1]).step if live else None

    async def _see_through(self, act: Act) -> None:
        """Where it led is part of a step: a site that has to be allowed, or a popup's page."""
        from playwright.async_api import Error

        stage = self._stage

        async def admitted() -> None:
            stage.require_admitted()

        if any(tab.barrier for tab in stage.live):
            await self._with_consent(admitted)
            with suppress(GapreelError):
                await act.watch.unless_blocked(act.tab, act.settle(), self._timeout_ms / 1000 + 60)
        fresh, self._popups_judged = stage.opened[self._popups_judged :], len(stage.opened)
        for popup in (tab for tab in fresh if tab.opener):
            status = None
            # Its first request is over before anything can listen to it.
            with suppress(Error, GapreelError):
                page = await stage.page(popup)
                status = await act.watch.unless_blocked(popup, page.evaluate(_STATUS), 5)
            if status and status >= 500:
                found = f"{popup.url} answered {status}."
                raise Miss("browser_failed", "its popup to load", found)

    async def _assert(self, step: m.Expect | m.ExpectRequest, wait: Wait) -> None:
        wanted = wanted_by(step)
        self._labels[self._index] = f"Expect {wanted}"
        label = step.intent or f"Saw {wanted}"
        if isinstance(step, m.Expect):
            with self._showing_soon(await wait.tab()):
                await wait.sight(step, wanted)
            if note := self._note(step):
                if self._index in self._script.private:
                    note.withhold("text")
                note.mark(label, "info")
            return
        request = await wait.request(step, wanted)
        if note := self._note(step):
            note.note_requests([request] if request else [], every=True)
            note.act.arguments |= {"absent": True} if step.absent else {}
            note.begin(label)
            note.end("ok", [])

    def _upload_path(self, given: str) -> str:
        """Not where a link leads, since the page is told the file's name."""
        path = Path(self._item.path).parent / os.path.expanduser(given)  # noqa: PTH111
        place(self._stage.caller, path)
        return str(path)

    async def _with_consent(self, attempt: Callable[[], Awaitable[Any]]) -> None:
        await with_consent(self._gate, self._stage.caller, attempt)

    def _note_miss(self, step: m.Step, label: str, miss: Miss) -> None:
        self._labels[self._index] = label
        if noted := self._note(step):
            for name in ("value", "values", "key"):
                noted.withhold(name)
            noted.act.error = miss.code
            noted.begin(step.intent or label)
            noted.end("failed", [miss.message])

    def _note_fallback(self, sought: Sought, element: m.Element, by: str) -> None:
        text, new = self._stage.scrubber.text, str(element.selector)
        self._item.fallbacks.append(
            r.ReplayFallback(
                step=self._index + 1,
                found_by="rect" if by == "rect" else "role",
                old_selector=sought.selector and text(sought.selector),
                new_selector=text(new),
            )
        )
        # A selector can quote a secret, which must not be written to the spec.
        if all(text(each) == each for each in (new, *element.frames)):
            self.healed[self._index] = element

    def _fail(self, error: GapreelError | OSError) -> None:
        index, traffic = self._index, self._stage.traffic
        if isinstance(error, Miss):
            code, expected, found = error.code, error.expected, error.found
            index = index if error.index is None else error.index
            if traffic.last_refused and error.index is None:
                found += f" Before that, {traffic.told(traffic.last_refused)}"
        elif isinstance(error, GapreelError):
            code, expected, found = error.code, "the step to be done", error.message
            found += f" {error.next}" * (code in _REFUSALS)
        else:
            code, expected = "not_found", "a file to upload"
            found = f"{error.filename}: {error.strerror}."
        step, scrubber = self._script.steps[index], self._stage.scrubber
        label = step.intent or self._labels.get(index) or step.do.replace("_", " ").capitalize()
        self._item.steps_done = index
        self._item.failure = r.ReplayFailure(
            step=index + 1,
            label=scrubber.excerpt(label, 300),
            code=code,
            expected=scrubber.excerpt(expected, 1000),
            found=scrubber.excerpt(found, 2000),
        )

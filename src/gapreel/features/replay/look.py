"""One look for a step's element. It waits for nothing."""

from __future__ import annotations

import json
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from gapreel.browser.acts.element import Element, look_alikes, path_to
from gapreel.browser.acts.locate import INTERACTIVE, listed, matches, styled_inputs
from gapreel.browser.elements.frames import in_frames
from gapreel.browser.elements.scripts import DESCRIBE, FACE, NEAR
from gapreel.features.replay.direct import Direct, Held
from gapreel.features.replay.spec import model
from gapreel.features.replay.verdict import Doubt, Match, Seen, Sought, judge
from gapreel.timeline.events import FrameStep, Locators
from gapreel.timeline.scrub import Scrubber

if TYPE_CHECKING:
    from playwright.async_api import ElementHandle, Frame, Locator, Page

_SURVEY = Path(__file__).with_name("survey.js").read_text(encoding="utf-8")
_SCRIPT = f"(all, asked) => ({_SURVEY})({DESCRIBE}, {NEAR}, {FACE})(all, asked)"
_NOTHING = ":not(*)"
_AT = """([left, top, right, bottom]) => {
    const [x, y] = [(left + right) / 2 - scrollX, (top + bottom) / 2 - scrollY];
    const there = document.elementFromPoint(x, y);
    return there && there !== document.body && there.parentElement ? (%s)(there) : null;
}"""


@dataclass
class Sighting:
    frame: Frame
    match: Match
    handle: ElementHandle | None
    has_rivals: bool
    is_fallback: bool
    direct: Direct | None = None
    """If that holds it, ready to be clicked."""

    async def element(self, sought: Sought) -> Element | None:
        """None if it has gone since."""
        seen, frame = self.match.seen, self.frame
        by_selector = sought.selector if self.match.by == "selector" else None
        locator = frame.locator(by_selector or seen.css)
        locators = Locators.model_validate(seen.model_dump())
        locators.nth, locators.near = None, None
        if seen.nth is not None:
            # It is found anew as it is clicked, and must then still be what it is now.
            locator = locator.and_(_alikes(frame, sought))
            locators.role, locators.name = sought.role, sought.text if sought.role else None
        if self.has_rivals:
            locators.nth = seen.nth
            locators.near = sought.near or next(iter(seen.words), None)
        if self.is_fallback or not sought.frames:
            locators.frames = await path_to(frame)
        else:
            locators.frames = [FrameStep(css=css, url=frame.url) for css in sought.frames]
        if direct := self.direct:
            return Held(locator, locator, frame, locators, seen.is_field, None, direct=direct)
        if not (handle := self.handle):
            if len(handles := await locator.element_handles()) != 1:
                return None
            handle = handles[0]
        return Element(
            locator, handle, frame, locators, seen.is_field, seen.control_css, self.has_rivals
        )


def glanced(page: Page, sought: Sought, seen: Seen) -> Element:
    """What `Direct.glance` saw. Playwright finds it anew, if it is still what it is now."""
    assert sought.selector
    frame = page.main_frame
    locator = frame.locator(sought.selector)
    if sought.role or sought.text:
        locator = locator.and_(_alikes(frame, sought))
    locators = Locators.model_validate(seen.model_dump())
    return Element(locator, locator, frame, locators, seen.is_field, seen.control_css)


async def look(page: Page, sought: Sought, scrubber: Scrubber) -> Sighting | Doubt | None:
    """Another frame will do only if the element's own has gone, or the spec does not say."""
    own = await _frame(page, sought.frames)
    if own and (result := await _look_in(own, sought, scrubber)):
        return result
    if own and (sought.frames or sought.rect):
        return None

    async def within(frame: Frame) -> Sighting | Doubt | None:
        return await _look_in(frame, sought, scrubber) if frame.parent_frame else None

    results = [each for each in await in_frames(page, within) if each]
    if len(results) > 1:
        return Doubt("Several frames hold something like it.", is_ambiguous=True)
    if results and isinstance(results[0], Sighting) and sought.frames:
        if not sought.text:
            return Doubt(f"Its frame, {' in '.join(reversed(sought.frames))}, has gone.")
        results[0].is_fallback = True
    return results[0] if results else None


async def instead(page: Page, sought: Sought) -> str:
    """What the page has, where it has nothing like the element."""
    frame = await _frame(page, sought.frames)
    if not frame:
        return f"There is no frame {' in '.join(reversed(sought.frames))}."
    if sought.rect and (there := await frame.evaluate(_AT % DESCRIBE, sought.rect)):
        place = f" Its place holds {Seen.model_validate(there)}."
    else:
        place = ""
    others = sought.role and await matches(page, lambda f: look_alikes(f, sought.role, None, None))
    others = others or await matches(page, lambda f: f.locator(INTERACTIVE).filter(visible=True))
    return f"Nothing matches.{place}" + (f" The page has: {await listed(others)}." * bool(others))


def healed(sought: Sought, element: Element) -> model.Element:
    """Its role and text have been confirmed, so only its place is new."""
    now = element.locators
    fields = sought.model_dump() | {
        "selector": now.css,
        "nth": now.nth,
        "near": sought.near or now.near,
        "tag": sought.tag and now.tag,
        "rect": sought.rect and now.box,
        "frames": [frame.css for frame in now.frames],
    }
    return model.Element(**{k: v for k, v in fields.items() if v not in (None, [])})


async def _look_in(frame: Frame, sought: Sought, scrubber: Scrubber) -> Sighting | Doubt | None:
    handles = await frame.locator(sought.selector).element_handles() if sought.selector else []
    asked = sought.model_dump(include={"role", "nth", "near", "rect"})
    answer = await _alikes(frame, sought).evaluate_all(_SCRIPT, [handles, asked])
    chosen, places, others = json.loads(answer)
    selected, alikes = ([_seen(each, scrubber) for each in some] for some in (chosen, others))
    verdict = judge(sought, selected, alikes)
    if not isinstance(verdict, Match):
        return verdict
    by_selector = verdict.by == "selector"
    handle = handles[places[selected.index(verdict.seen)]] if by_selector else None
    is_fallback = not by_selector and bool(sought.selector or verdict.by == "rect")
    return Sighting(frame, verdict, handle, max(len(handles), len(alikes)) > 1, is_fallback)


def _seen(facts: object, scrubber: Scrubber) -> Seen:
    """As a journal would have it, which is where a spec's words come from."""
    seen = Seen.model_validate(facts)
    seen.words = [scrubber.text(each) for each in seen.words]
    if seen.nth is None:
        seen.name, seen.text = (each and scrubber.text(each) for each in (seen.name, seen.text))
    return seen


def _alikes(frame: Frame, sought: Sought) -> Locator:
    if not (sought.role or sought.text):
        return frame.locator("input" if sought.near and sought.tag == "input" else _NOTHING)
    alikes = look_alikes(frame, sought.role, sought.text, sought.tag)
    if sought.role in ("checkbox", "radio", "switch"):
        return alikes.or_(styled_inputs(frame, sought.role, sought.text))
    return alikes


async def _frame(page: Page, path: list[str]) -> Frame | None:
    frame: Frame | None = page.main_frame
    for selector in path:
        holders = await frame.locator(selector).element_handles() if frame else []
        frame = await holders[0].content_frame() if len(holders) == 1 else None
    return frame if frame and (frame.url or not path) else None

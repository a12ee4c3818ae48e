"""Whether a page shows a text, and whether it has made a request."""

from __future__ import annotations

import fnmatch
import re
from collections.abc import Callable
from typing import TYPE_CHECKING

from gapreel.browser.acts.logs import Exchange
from gapreel.browser.acts.watch import Watch
from gapreel.browser.elements.frames import in_frames
from gapreel.timeline.scrub import Scrubber
from gapreel_sdk import arguments as a

if TYPE_CHECKING:
    from playwright.async_api import Frame, Page


def url_matcher(pattern: str, scrubber: Scrubber) -> Callable[[str], bool]:
    """Only `*` is special. What the scrubber hides does not match, or it could be guessed."""
    glob = re.compile(fnmatch.translate(re.sub(r"[?\[]", r"[\g<0>]", pattern)))

    def fits(url: str) -> bool:
        path = re.sub(r"^[^/]*//[^/]*", "", url)
        forms = (url, path, *(re.split(r"[?#]", each)[0] for each in (url, path)))
        return any(map(glob.match, forms))

    return lambda url: fits(url) and fits(scrubber.text(url))


def requests_like(watch: Watch, asked: a.BrowserWaitForRequest) -> list[Exchange]:
    """Whatever their status."""
    fits = url_matcher(asked.url_pattern, watch.hold.scrubber)
    method = (asked.method or "").upper()
    return [each for each in watch.logs.since(0) if method in ("", each.method) and fits(each.url)]


async def shows(page: Page, watch: Watch, text: str) -> bool:
    """In any frame, whatever its case and spacing."""

    async def within(frame: Frame) -> bool:
        found = frame.get_by_text(text).filter(visible=True)
        if not watch.had_secret:
            return await found.count() > 0
        # A page may repeat a stored secret, which must not be spelt out by guessing.
        shown = map(watch.hold.scrubber.text, await found.all_text_contents())
        return any(_folded(text) in _folded(each) for each in shown)

    return any(await in_frames(page, within))


def _folded(text: str) -> str:
    return " ".join(text.lower().split())

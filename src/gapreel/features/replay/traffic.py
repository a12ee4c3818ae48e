"""The requests of a replay's tabs: which step caused each, and which assertion used it."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterable
from urllib.parse import urlsplit

from gapreel.browser.acts.checks import url_matcher
from gapreel.browser.acts.logs import Exchange
from gapreel.features.replay.miss import Miss
from gapreel.features.replay.spec.model import ExpectRequest, Step
from gapreel.timeline.scrub import Scrubber

_TELLING = ("document", "xhr", "fetch", "script")
"""A picture or a beacon that fails does not stop a person either."""
_PATIENCE_S = 5
"""A request that has had no answer for longer is taken for a long poll."""


class Traffic:
    def __init__(self, steps: Iterable[Step], scrubber: Scrubber) -> None:
        self.notices: list[str] = []
        self.last_refused: Exchange | None = None
        """Since the last act began. It may explain why the page is not as expected."""
        self._assertions = [each for each in steps if isinstance(each, ExpectRequest)]
        self._scrubber = scrubber
        self._matchers: dict[str, Callable[[str], bool]] = {
            each.url_pattern: url_matcher(each.url_pattern, scrubber) for each in self._assertions
        }
        self._asked_about: dict[str, list[Exchange]] = {each: [] for each in self._matchers}
        self._used: set[Exchange] = set()
        self._spare: set[Exchange] = set()
        self._open: dict[Exchange, tuple[int, float]] = {}
        self._hosts: set[str | None] = set()
        self._cause = 0
        self._stirred_at = 0.0
        self._fault: Miss | None = None

    def act_begins(self, index: int) -> None:
        """What a later assertion looks for has to come from here on, if an earlier one saw it."""
        self._sweep()
        self._cause, self.last_refused = index, None
        self._used |= self._spare
        self._spare.clear()

    def heard(self, request: Exchange) -> None:
        for pattern, fits in self._matchers.items():
            if fits(request.url):
                self._asked_about[pattern].append(request)
        if request.type in _TELLING:
            self._open[request] = self._cause, time.monotonic()
        if _is_page(request):
            self._hosts.add(urlsplit(request.url).hostname)

    def unused(self, assertion: ExpectRequest) -> list[Exchange]:
        """Whatever their status."""
        method = (assertion.method or "").upper()
        made = self._asked_about[assertion.url_pattern]
        return [each for each in made if each not in self._used and method in ("", each.method)]

    def use(self, fitting: list[Exchange]) -> None:
        """The rest may still satisfy the assertions that follow at once."""
        self._used.add(fitting[0])
        self._spare.update(fitting[1:])

    def is_navigating(self) -> bool:
        return any(_is_page(each) and not each.ended for each in self._open)

    def quiet_since(self) -> float:
        self._sweep()
        now = time.monotonic()
        going = any(now - began < _PATIENCE_S for _, began in self._open.values())
        return now if going else self._stirred_at

    def fault(self) -> Miss | None:
        """The first of the site's own requests that its server failed, unless that is asserted."""
        self._sweep()
        return self._fault

    def told(self, request: Exchange) -> str:
        seen = request.seen(self._scrubber)
        outcome = f"answered {seen.status}" if seen.status else f"failed with {seen.failure}"
        return f"{seen.method} {seen.url} {outcome if seen.status or seen.failure else 'is open'}."

    def _sweep(self) -> None:
        for request, (cause, _) in list(self._open.items()):
            if not (request.ended or (request.status and not _is_page(request))):
                continue
            del self._open[request]
            self._stirred_at = max(self._stirred_at, request.answered_at or 0)
            if request.failed and not self._is_asserted(request):
                self._judge(request, cause)

    def _judge(self, request: Exchange, cause: int) -> None:
        is_broken = request.status >= 500 if request.status else _is_page(request)
        if is_broken and urlsplit(request.url).hostname in self._hosts:
            expected = "its requests to succeed"
            self._fault = self._fault or Miss("browser_failed", expected, self.told(request), cause)
        else:
            self.last_refused = request
            if len(self.notices) < 5:
                self.notices.append(f"Step {cause + 1}: {self.told(request)}")

    def _is_asserted(self, request: Exchange) -> bool:
        return bool(request.status) and any(
            each.status == request.status
            and not each.absent
            and self._matchers[each.url_pattern](request.url)
            for each in self._assertions
        )


def _is_page(request: Exchange) -> bool:
    return request.type == "document" and not (request.frame and request.frame.parent_frame)

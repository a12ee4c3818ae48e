"""Scrubbing a browser's step, so that it can still be done again."""

from __future__ import annotations

from pydantic import JsonValue

from gapreel.timeline import events as e
from gapreel.timeline.scrub import Scrubber

_LONGEST_VALUE, _LONGEST_DETAIL = 100_000, 4000
_REPLAYED = ("value", "expression")
_OWN_WORDS = ("operation", "tab", "opened", "withheld", "error", "secret")


def scrubbed_act(act: e.BrowserAct, scrubber: Scrubber) -> e.BrowserAct:
    """Not `Scrubber.value`, which would cut a long value and hide the name of a stored secret."""

    def scrub(value: JsonValue, name: str = "") -> JsonValue:
        if isinstance(value, dict):
            return {key: scrub(each, key) for key, each in value.items()}
        if isinstance(value, list):
            return [scrub(each, name) for each in value]
        if not isinstance(value, str) or name in _OWN_WORDS:
            return value
        return scrubber.excerpt(value, _LONGEST_VALUE if name in _REPLAYED else _LONGEST_DETAIL)

    return e.BrowserAct.model_validate(scrub(act.model_dump(mode="json")))

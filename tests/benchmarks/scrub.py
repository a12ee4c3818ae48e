"""The scrubber's cost at two sizes, on text that is built to make each of its rules go back.

Each text is one fragment repeated, alone and after each other fragment; so is every place and
token that the tests know, whole and cut short. Linear time gives 16 for sixteen times the text,
and quadratic time 256.
"""

import asyncio
import time
from itertools import product
from pathlib import Path

from gapreel.timeline.scrub import Provenance, Scrubber
from gapreel.timeline.secrets import catalogue
from tests.benchmarks.measure import Figure
from tests.timeline.everyday_cases import NAMED, STORES
from tests.timeline.scrub_cases import PLACES, TOKENS
from tests.timeline.test_scrub import FRAGMENTS, KNOWN

_SMALL, _FACTOR = 4000, 16
_MOST_GROWTH = 40
_LOG = "2026-01-02 03:04:05 INFO GET /api/orders?page=2 200 12ms user=ada\n"


def _texts():
    """A beginning, and what is repeated after it."""
    cases = [place.replace("«", "").replace("»", "") for place in PLACES] + TOKENS
    cases += [
        f"{text.replace('@@', 'Walrus!2031x')}\n"
        for case in (*STORES, *NAMED)
        for text in case
        if text
    ]
    yield from product(["", "password", "password=", '"token": "', "https://"], FRAGMENTS)
    for case in cases:
        yield from [("", case), ("", case[: len(case) // 2]), (case[:-1], case[-2])]
    yield from [("", "a"), ("", "eyJ"), ("eyJa.", "a"), ("", "a://"), ("", "\x1b["), ("", "%3D")]


def _cpu_s(provenance, lead, unit, size, rounds=1):
    text = lead + unit * (size // len(unit))
    spent = []
    for _ in range(rounds):
        scrubber = Scrubber([KNOWN, "a" * 20])
        began = time.process_time()
        scrubber.text(text, provenance)
        spent.append(time.process_time() - began)
    return min(spent)


def run(scratch):
    catalogue.load()

    def growth(text, small, rounds):
        before, after = (_cpu_s(*text, size, rounds) for size in (small, small * _FACTOR))
        return after / before, after, text

    texts = {(kind, *text) for text in _texts() for kind in (Provenance.UNKNOWN, Provenance.STORE)}
    screened = sorted(growth(text, _SMALL, 1) for text in texts)
    slowest = sorted(screened, key=lambda each: each[1])
    # The steepest and the slowest again, at a size where noise and set-up no longer count.
    again = [growth(text, 10 * _SMALL, 2) for *_, text in {*screened[-8:], *slowest[-3:]}]
    ratio, _, text = max(again)
    name = f"scrub: worst of {len(screened)} texts, {_FACTOR} times as long"
    value = f"{ratio:.1f} times the CPU: {''.join(text[1:])[:24]!r}"
    yield Figure(name, value, f"at most {_MOST_GROWTH}", ratio <= _MOST_GROWTH)
    megabytes = 10 * _SMALL * _FACTOR / 1e6
    yield Figure("scrub: slowest text", f"{megabytes / max(s for _, s, _ in again):.2f} MB a CPU-s")
    log = 1 / _cpu_s(Provenance.UNKNOWN, "", _LOG, 10**6, 3)
    yield Figure("scrub: a log", f"{log:.1f} MB a CPU-s", "at least 10", log >= 10)
    source = "".join(
        path.read_text() for path in sorted(Path(asyncio.__file__).parent.glob("*.py"))
    )
    speed = len(source) / 1e6 / _cpu_s(Provenance.CODE, "", source, len(source), 3)
    yield Figure("scrub: source code", f"{speed:.1f} MB a CPU-s")

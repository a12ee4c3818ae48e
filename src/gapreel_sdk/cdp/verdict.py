"""From the samplers' reports to a frame's verdict: what to black out, or that nobody knows.

A frame's timestamp says little about which state of the page it shows, so it is held against
every state from `BEFORE_MS` before it to `AFTER_MS` after, and further wherever the browser was
late. Times are the browser's wall clock.
"""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import NamedTuple

BEFORE_MS = 150
AFTER_MS = 50
HOLE_MS = 150
"""With no sample for this long, the compositor may have moved anything."""
LONGEST_STALL_MS = 5000
_FRAME_MS = 25
"""All that a late animation frame counts for. A picture lags by frames, however long they take."""
_LONG_STALL_MS = 100
MARGIN = 3
"""CSS pixels around a box, for rounding, a focus ring and JPEG's ringing."""
_WIDEST_SCROLL_BAR = 30

Box = tuple[float, float, float, float]
"""Left, top, right and bottom."""


@dataclass(frozen=True)
class Sample:
    """A state that was first seen `at`. The one before it was last seen `since`."""

    since: float
    at: float
    boxes: Mapping[str, Sequence[float]] = field(default_factory=dict)
    portals: Mapping[str, Sequence[float]] = field(default_factory=dict)
    """Each frame element's content box, then its x and y scale, which are 0 if it is turned."""
    width: float = 0
    height: float = 0
    ratio: float = 1
    ghosts: bool = False
    scroll: float | None = None
    """How far down the page is scrolled. Not reported while there is nothing to watch."""
    early: float = math.inf
    """From this time on the compositor may have been drawing it, ahead of the sampler."""
    lost: bool = False
    """Since `early`, an animation may have taken a field somewhere that no sample shows."""


@dataclass
class History:
    """What one document's sampler has said."""

    samples: list[Sample] = field(default_factory=list)
    stalls: list[tuple[float, float]] = field(default_factory=list)
    frames: dict[str, str | None] = field(default_factory=dict)
    """The frame in each portal; None for an element that has none."""
    from_birth: bool = False
    trusted_from: float = math.inf
    confirmed: float = 0
    """Everything up to this time has been reported."""
    painted: float = math.inf
    """From this time on, the frame's earlier documents are out of view."""
    unswept: bool = True
    left: bool = False
    left_blank: bool = False
    """It was a window's first document, and had no element when it went."""
    opened: float = 0
    """When it began, or began again by `document.open`."""

    def add(self, sample: Sample, from_birth: bool) -> None:
        if not self.samples:
            self.from_birth = from_birth
            self.trusted_from = -math.inf if from_birth else sample.at
        self.samples.append(sample)

    def add_stall(self, since: float, until: float) -> None:
        """One that is not over is reported again as it grows."""
        if self.stalls and self.stalls[-1][0] == since:
            self.stalls.pop()
        self.stalls.append((since, until))

    def forget_before(self, at: float) -> None:
        over = sum(sample.at < at for sample in self.samples[1:])
        if over:
            del self.samples[:over]
            self.trusted_from = max(self.trusted_from, self.samples[0].at)
        self.stalls = [stall for stall in self.stalls if stall[1] >= at]

    def ended_at_rest(self) -> bool:
        """Whether its last state can be trusted to have lasted until the document was gone."""
        last = self.samples[-2:]
        moving = len(last) == 2 and last[1].at > self.confirmed - BEFORE_MS and _differ(*last)
        return not self.unswept and (self.left or not moving)


Documents = Mapping[str, Sequence[History]]
"""Each frame's documents, oldest first."""


@dataclass
class Cover:
    boxes: list[Box] = field(default_factory=list)
    blind: list[Box] = field(default_factory=list)
    """Frame elements that are covered whole because their content could not be measured."""
    settled: bool = True
    """False if a later picture of the same page could do with less."""


class Screen(NamedTuple):
    """A picture's size in device-independent pixels, and the page's zoom at each pixel ratio."""

    width: float
    height: float
    zooms: Mapping[float, float]
    steady: bool = True
    """False if, just before or after it, the size changed or a screenshot was being taken."""
    scroll: float = 0
    """How far down the page is scrolled in this very picture."""


class Verdict(NamedTuple):
    boxes: list[Box]
    """In fractions of the picture."""
    blind: bool
    settled: bool


def judge(
    documents: Documents, top: str, at: float, screen: Screen, age: float = 0
) -> Verdict | None:
    """None if the frame cannot be shown. It may have been drawn as much as `age` before `at`."""
    start, end = at - age - BEFORE_MS, at + AFTER_MS
    cover = _cover(documents, top, start, end)
    if cover is None:
        return None
    if not cover.boxes and not cover.blind:
        return Verdict([], False, cover.settled)
    # While it takes a screenshot, the browser draws some other part of the page, at another size.
    states = [
        state
        for each in _in_view(documents[top], start, end)
        for state in _states(each, *_stretched(each.stalls, start, end))
    ]
    if not (screen.steady and all(_fills(state, screen) for state in states)):
        return None
    if not _passed_through(states, screen):
        return None
    zooms = sorted({screen.zooms[state.ratio] for state in states})

    def on_screen(boxes: list[Box]) -> list[Box]:
        placed = (
            _clip(_moved(_grown(box, MARGIN, MARGIN), (0, 0, 0, 0, x, y)), (0, 0, 1, 1))
            for box in boxes
            for x, y in ((zoom / screen.width, zoom / screen.height) for zoom in zooms)
        )
        return [box for box in placed if box]

    blind = on_screen(cover.blind)
    return Verdict(on_screen(cover.boxes) + blind, bool(blind), cover.settled and not blind)


def _fills(state: Sample, screen: Screen) -> bool:
    """Whether the picture is of this viewport, with or without scroll bars."""
    zoom = screen.zooms.get(state.ratio)
    return zoom is not None and all(
        -2 * zoom <= shown - measured * zoom <= _WIDEST_SCROLL_BAR
        for shown, measured in ((screen.width, state.width), (screen.height, state.height))
    )


def _passed_through(states: Sequence[Sample], screen: Screen) -> bool:
    """Whether the page was seen scrolled as far as the picture is, which needs no clock."""
    seen = [each.scroll * screen.zooms[each.ratio] for each in states if each.scroll is not None]
    return len(seen) < len(states) or min(seen) - MARGIN <= screen.scroll <= max(seen) + MARGIN


def _in_view(histories: Sequence[History], start: float, end: float) -> list[History]:
    first = max((n for n, each in enumerate(histories) if each.painted <= start), default=0)
    return [each for each in histories[first:] if each.samples and each.samples[0].since <= end]


def _cover(documents: Documents, frame: str, start: float, end: float) -> Cover | None:
    histories = documents.get(frame, ())
    in_view = _in_view(histories, start, end)
    if not in_view:
        born_later = next((each.from_birth for each in histories if each.samples), False)
        return Cover() if born_later else None
    cover = Cover()
    for history in in_view:
        later = histories[next(n for n, each in enumerate(histories) if each is history) + 1 :]
        successor = next((each for each in later if each.samples), None)
        if history.confirmed < end and not (successor and _gave_way(history, successor, end)):
            return None
        own = _own_cover(documents, history, start, end)
        if own is None:
            return None
        cover.boxes += own.boxes
        cover.blind += own.blind
        cover.settled &= own.settled and not (successor and (own.boxes or own.blind))
    return cover


def _gave_way(history: History, successor: History, end: float) -> bool:
    """Whether a picture that is not of this document's last state has to be of its successor."""
    if successor.from_birth:
        return history.ended_at_rest()
    # A popup's sampler starts late in its first page. Once in view, that page answers for itself.
    return history.left_blank and successor.samples[0].since <= end


def _own_cover(documents: Documents, history: History, start: float, end: float) -> Cover | None:
    asked = start
    start, reach = _stretched(history.stalls, start, end)
    if start < history.trusted_from or asked - start > LONGEST_STALL_MS:
        return None
    states = _states(history, start, reach)
    cover = Cover(settled=not any(_differ(*pair) for pair in pairwise(states)))
    unseen = _longest_unseen(history.stalls, states, start, reach)
    for name in dict.fromkeys(name for state in states for name in state.boxes):
        track = [(state.at, _box(state.boxes[name])) for state in states if name in state.boxes]
        cover.boxes.append(_sweep(track, unseen))
    for name in dict.fromkeys(name for state in states for name in state.portals):
        places = [(state.at, state.portals[name]) for state in states if name in state.portals]
        frame = history.frames.get(name, "")
        inner = Cover() if frame is None else _cover(documents, frame, asked, end)
        if inner is None or ((inner.boxes or inner.blind) and not all(p[4] for _, p in places)):
            cover.blind.append(_sweep([(at, _box(place)) for at, place in places], unseen))
            continue
        cover.settled &= inner.settled
        for boxes, into in ((inner.boxes, cover.boxes), (inner.blind, cover.blind)):
            for box in boxes:
                shown = [(at, _clip(_moved(_grown(box, 1, 1), p), _box(p))) for at, p in places]
                track = [(at, each) for at, each in shown if each]
                into += [_sweep(track, unseen)] if track else []
    if (cover.boxes or cover.blind) and any(_is_blind(state, start, end) for state in states):
        return None
    return cover


def _stretched(
    stalls: Sequence[tuple[float, float]], start: float, end: float
) -> tuple[float, float]:
    """The window, with the time that was spent waiting for late frames made up at either end."""
    at, reach = end - AFTER_MS, end
    for since, until in reversed(stalls):
        if since <= end and until >= start:
            start -= max(0, min(until, at) - since - _FRAME_MS)
            if until - since > _LONG_STALL_MS:
                start = min(start, since - BEFORE_MS)
    for since, until in stalls:
        if since <= reach:
            reach += max(0, until - max(since, at) - _FRAME_MS)
    return start, reach


def _longest_unseen(
    stalls: Sequence[tuple[float, float]], states: Sequence[Sample], start: float, end: float
) -> float:
    """How long the compositor went on moving things while the sampler waited for a frame."""
    if all(state.early == math.inf for state in states):
        return 0
    waits = (until - since for since, until in stalls if since <= end and until >= start)
    return max(waits, default=0)


def _is_blind(state: Sample, start: float, end: float) -> bool:
    """Whether, within the window, fields may have been where this state does not say."""
    hole = state.at - state.since > HOLE_MS and state.since <= end
    lost = state.lost and state.early <= end
    return state.ghosts or (state.at >= start and (hole or lost))


def _states(history: History, start: float, end: float) -> list[Sample]:
    """Every state that may have held at some moment of the window."""
    samples = history.samples
    first = max((n for n, sample in enumerate(samples) if sample.at < start), default=0)
    begun = (
        n
        for n, sample in enumerate(samples[first:], first)
        if min(sample.since, sample.early + AFTER_MS) <= end
    )
    return samples[first : max(begun, default=-1) + 1]


def _differ(one: Sample, other: Sample) -> bool:
    return (one.boxes, one.portals) != (other.boxes, other.portals)


def _sweep(track: Sequence[tuple[float, Box]], unseen: float) -> Box:
    """All that a moving box passed over, and as far again as its largest step.

    Or as far as its top speed would take it in `unseen` ms: if a script then sends it back, the
    sampler is never told how far it got.
    """
    boxes = [box for _, box in track]
    steps = [
        [
            abs(b - a) * max(1, unseen / max(then - at, _FRAME_MS))
            for a, b in zip(one, other, strict=True)
        ]
        for (at, one), (then, other) in pairwise(track)
    ]
    x, y = (max((max(step[n::2]) for step in steps), default=0) for n in (0, 1))
    lefts, tops, rights, bottoms = zip(*boxes, strict=True)
    return _grown((min(lefts), min(tops), max(rights), max(bottoms)), x, y)


def _box(place: Sequence[float]) -> Box:
    return place[0], place[1], place[2], place[3]


def _grown(box: Box, x: float, y: float) -> Box:
    return box[0] - x, box[1] - y, box[2] + x, box[3] + y


def _moved(box: Box, portal: Sequence[float]) -> Box:
    left, top, _, _, x, y = portal
    return left + box[0] * x, top + box[1] * y, left + box[2] * x, top + box[3] * y


def _clip(box: Box, to: Box) -> Box | None:
    clipped = max(box[0], to[0]), max(box[1], to[1]), min(box[2], to[2]), min(box[3], to[3])
    return clipped if clipped[0] < clipped[2] and clipped[1] < clipped[3] else None


def locate(documents: Documents, top: str, frame: str, box: Box, screen: Screen) -> Box | None:
    """Where a box of some frame is in the picture now, in fractions. None if that is not known."""
    latest = {name: found[-1] for name, found in documents.items() if found and found[-1].samples}
    owners = {
        inner: (name, history.samples[-1].portals.get(portal))
        for name, history in latest.items()
        for portal, inner in history.frames.items()
    }
    while frame != top:
        frame, place = owners.get(frame, (top, None))
        if not place:
            return None
        box = _moved(box, place)
    zoom = screen.zooms.get(latest[top].samples[-1].ratio, 1) if top in latest else 1
    return _moved(box, (0, 0, 0, 0, zoom / screen.width, zoom / screen.height))

"""Whether what a page holds is the element that a step means. It touches no page."""

from __future__ import annotations

import re
from dataclasses import dataclass
from typing import Literal

from pydantic import Field

from gapreel.browser.acts.element import GENERATED_ID
from gapreel.features.replay.spec.model import Element
from gapreel.timeline.events import Locators

Box = tuple[int, int, int, int]

_POSITIONAL = re.compile(r":(nth|first|last)-|\bnth=|\[\d+\]")
_TAGS_ALONE = re.compile(r"[\w\s>-]+")
_OWN_NAME = re.compile(r"#[A-Za-z_-]+|[a-z]*\[[^\]\d]+\]")
_SAME_PLACE = 0.5
"""The least part of the area of two boxes that they must share."""


class Sought(Element):
    """A spec's element, as it is looked for."""

    @property
    def is_positional(self) -> bool:
        return bool(self.selector and _POSITIONAL.search(self.selector))

    @property
    def may_be_a_position(self) -> bool:
        """So is `#row-2`, and so is `li > button` for as long as there is one row."""
        selector = self.selector or ""
        return self.is_positional or bool(
            _TAGS_ALONE.fullmatch(selector)
            or re.search(r"\d", selector)
            or GENERATED_ID.search(selector)
        )

    def __str__(self) -> str:
        what = _named(self.role or self.tag or "element", self.text)
        near = f" beside “{self.near}”" if self.near else ""
        return what + near + (f" at {self.selector}" if self.selector else "")


class Seen(Locators):
    """An element of the page. Its `nth` is its place among the look-alikes, if it is one."""

    is_field: bool = False
    control_css: str | None = None
    is_visible: bool = True
    is_enabled: bool = True
    is_uncovered: bool = False
    """The pointer would reach it where it is. Within a frame, that is not known."""
    words: list[str] = Field(default_factory=list)
    """Those around it that no look-alike has."""
    is_in_list: bool = False
    """A look-alike has the same place in another row."""

    @property
    def names(self) -> list[str]:
        return [each for each in (self.name, self.label, self.text) if each]

    def __str__(self) -> str:
        what = _named(self.role or self.tag, next(iter(self.names), None))
        return what + (f" beside “{self.words[0]}”" if self.words else "") + f" at {self.css}"


@dataclass
class Match:
    seen: Seen
    by: Literal["selector", "role", "rect"]


@dataclass
class Doubt:
    found: str
    is_ambiguous: bool = False


def judge(sought: Sought, selected: list[Seen], alikes: list[Seen]) -> Match | Doubt | None:
    """`selected` by the selector, and `alikes` by role and text. None if the page has neither."""
    fitting = _shown([each for each in selected if _is_same_kind(sought, each)])
    rivals = _shown(alikes)
    sure = [each for each in fitting if _is_that_one(sought, each, rivals, len(fitting) > 1)]
    if len(sure) == 1 and (sure[0].is_visible or not any(each.is_visible for each in rivals)):
        return Match(sure[0], "selector")
    if match := _without_selector(sought, rivals):
        return match
    if len(selected) == 1 and not (fitting and len(rivals) > 1 and sought.nth is None):
        return Doubt(f"That selector now holds {selected[0]}.", is_ambiguous=bool(fitting))
    if others := max(selected, rivals, key=len):
        listed = "; ".join(map(str, others[:8]))
        return Doubt(f"It cannot be told for sure among: {listed}.", is_ambiguous=True)
    return None


def needs_no_comparing(sought: Sought, seen: Seen) -> bool:
    """Whether `judge` would take the selector's one element, whatever its look-alikes.

    If the selector `may_be_a_position`, the caller has to see that there are none.
    """
    is_single = sought.nth is None and not sought.near and seen.is_visible
    return is_single and _is_same_kind(sought, seen) and _is_that_one(sought, seen, [seen], False)


def _is_same_kind(sought: Sought, seen: Seen) -> bool:
    if not sought.role and sought.tag and sought.tag.lower() != seen.tag:
        return False
    if seen.nth is not None:
        return True
    # Playwright finds nothing hidden by its role, and no name that the scrubber has altered.
    return sought.role in (None, seen.role) and (not sought.text or sought.text in seen.names)


def _is_that_one(sought: Sought, seen: Seen, rivals: list[Seen], is_among_others: bool) -> bool:
    """A selector that counts siblings, or that several answer to, proves nothing by itself."""
    is_weak = sought.is_positional or is_among_others
    # A framework counts its fields as it makes them, so one more or less passes each id on.
    is_counted = seen.is_field and bool(GENERATED_ID.search(sought.selector or ""))
    is_weak |= is_counted and sought.nth is not None and not sought.near
    is_loose = is_among_others or sought.may_be_a_position
    gained_a_name = sought.rect and not sought.text and (seen.name if sought.role else seen.names)
    if gained_a_name and (is_weak or _TAGS_ALONE.fullmatch(sought.selector or "")):
        return False
    if sought.near:
        beside = sum(sought.near in each.words for each in rivals)
        if sought.near not in seen.words:
            is_own = not is_counted and _OWN_NAME.fullmatch(sought.selector or "")
            return not (beside or is_weak) and bool(is_own)
        return (
            beside < 2
            or not (is_weak or is_counted)
            or not sought.rect
            or _is_at(sought.rect, seen)
        )
    gained_rivals = sought.rect and sought.nth is None and len(rivals) > 1
    if gained_rivals and ((is_loose and seen.is_in_list) or (is_among_others and sought.text)):
        return False
    if not is_weak:
        return True
    if sought.nth is not None and (seen.nth != sought.nth or len(rivals) < 2):
        return False
    is_alone = len(rivals) == 1 and rivals[0].css == seen.css and sought.nth is None
    is_named = bool(sought.text) and (is_alone or not rivals or sought.nth is not None)
    return is_named or not sought.rect or _is_at(sought.rect, seen)


def _without_selector(sought: Sought, rivals: list[Seen]) -> Match | None:
    was_recorded = bool(sought.selector or sought.rect)
    if was_recorded and not sought.text:
        return _field_beside(sought, rivals) if sought.near else _only_field(sought, rivals)
    by: Literal["role", "rect"] = "role"
    if sought.near:
        rivals = [each for each in rivals if sought.near in each.words]
    elif sought.nth is not None:
        # An order that its author asks for is meant. One that was only observed may have changed.
        rivals = [each for each in rivals if each.nth == sought.nth and not was_recorded]
    elif len(rivals) > 1 and sought.rect:
        # A new row of a list takes the place of an old one.
        placed = [each for each in rivals if _is_at(sought.rect, each)]
        by, rivals = "rect", [each for each in placed if not each.is_in_list]
    return Match(rivals[0], by) if len(rivals) == 1 else None


def _field_beside(sought: Sought, rivals: list[Seen]) -> Match | None:
    """The words beside a field that has no name say what it is for. Those beside an icon do not."""
    beside = [each for each in rivals if sought.near in each.words]
    if len(beside) != 1:
        return None
    [seen] = beside
    is_same = seen.is_field and sought.tag in (None, seen.tag) and not seen.name
    return Match(seen, "role") if is_same else None


def _only_field(sought: Sought, rivals: list[Seen]) -> Match | None:
    """An editor often has no name and a generated id. An icon, though, could be any other."""
    if sought.role != "textbox" or sought.nth is not None or len(rivals) != 1:
        return None
    [seen] = rivals
    is_same = seen.tag == sought.tag and not seen.name and sought.rect and _is_at(sought.rect, seen)
    return Match(seen, "rect") if is_same else None


def _shown(elements: list[Seen]) -> list[Seen]:
    return [each for each in elements if each.is_visible] or elements


def _is_at(rect: Box, seen: Seen) -> bool:
    def area(box: Box) -> int:
        return max(0, box[2] - box[0]) * max(0, box[3] - box[1])

    box = seen.box
    left, top = max(rect[0], box[0]), max(rect[1], box[1])
    shared = area((left, top, min(rect[2], box[2]), min(rect[3], box[3])))
    return shared >= _SAME_PLACE * (area(rect) + area(box) - shared)


def _named(kind: str, name: str | None) -> str:
    return f"{kind} “{name}”" if name else kind

"""A recording's browser steps as a spec: which of them count, in which tab, and from what start."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from pydantic import ValidationError

from gapreel.features.replay.spec import model as m
from gapreel.features.replay.spec.doubts import Doubts, only_reads
from gapreel.features.replay.spec.steps import StepMaker, kind_of, origin_of
from gapreel.timeline import events as e
from gapreel.timeline.journal import read_line_at
from gapreel.timeline.model import Action, Timeline
from gapreel_sdk.errors import GapreelError

_CHECKS = ("expect", "expect_request")
_SIGN_OUT = re.compile(r"(?i)\b(sign|log) ?(out|off)\b")
_RECORD_AGAIN = (
    "Record the flow with Gapreel's own browser tools: `gapreel mcp --profile browser`, "
    "or `gapreel browser navigate`, `click` and `fill`."
)


class Transcript(NamedTuple):
    spec: m.Spec
    dropped: int


class _Recorded(NamedTuple):
    id: str
    label: str
    act: e.BrowserAct | None
    succeeded: bool


@dataclass
class _Made:
    id: str
    step: m.Step
    doubts: list[str] = field(default_factory=list)


def transpile(timeline: Timeline, journal: Path, folder: Path, root: Path) -> Transcript:
    """For a spec that will lie in `folder`, inside the project `root`. Blocks."""
    flow = _Flow(timeline, journal, StepMaker(folder, root))
    if not flow.made:
        raise _nothing_to_replay(timeline, flow)
    if len(flow.made) > m.MOST_STEPS:
        raise GapreelError(
            "too_large",
            f"It would have {len(flow.made):,} steps, and a spec holds {m.MOST_STEPS:,}.",
            "Record the flow in shorter parts.",
        )
    header = timeline.header
    spec = m.Spec(
        version=1,
        name=header.label.strip()[:200] or None,
        base_url=flow.maker.base_url,
        viewport=flow.viewport,
        recorded=m.Recorded(recording_id=header.recording_id, duration_ms=timeline.duration_ms),
        params=flow.maker.params,
        steps=[made.step for made in flow.made],
    )
    return Transcript(spec, flow.dropped)


def origins(timeline: Timeline, journal: Path) -> list[tuple[str, m.Step]]:
    """Each step that the recording makes, after the id of the event that it came from. Blocks."""
    folder = Path(timeline.header.cwd or journal.parent)
    flow = _Flow(timeline, journal, StepMaker(folder, folder))
    return [(made.id, made.step) for made in flow.made]


def _recorded(timeline: Timeline, journal: Path) -> Iterator[_Recorded]:
    with journal.open("rb") as file:
        for step in timeline.steps:
            if step.source == "browser":
                is_action = isinstance(step, Action)
                offset = step.end_offset if isinstance(step, Action) else step.begin_offset
                act = getattr(read_line_at(file, offset), "act", None) if offset else None
                if act or is_action:
                    ended_well = getattr(step, "status", "ok") == "ok"
                    yield _Recorded(
                        step.id, step.label, act, ended_well and not (act and act.error)
                    )


class _Flow:
    def __init__(self, timeline: Timeline, journal: Path, maker: StepMaker) -> None:
        self.maker = maker
        self.made: list[_Made] = []
        self.dropped = self.unlocated = 0
        self.viewport: tuple[int, int] | None = None
        self._tabs: dict[str, int] = {}
        self._behind: Counter[str] = Counter()
        self._ahead: Counter[str] = Counter()
        """How many pages back, and forward, each tab can go in a replay."""
        self._doubts = Doubts()
        self._missed: list[str] = []
        """What has been left out since the last step, and may matter."""
        self._unmet: dict[str, str] = {}
        self._inherited = self._signs_in = False
        self._last: e.BrowserAct | None = None
        for each in _recorded(timeline, journal):
            self._take(each)
        if self.made:
            self._finish(timeline)

    def _take(self, each: _Recorded) -> None:
        act = each.act
        if not act:
            self.unlocated += 1
            return self._drop(f"“{each.label}”, which was recorded without locators")
        kind = kind_of(act)
        if not each.succeeded:
            if kind in _CHECKS:
                self._unmet[_sought(act)] = each.label
            doubt = f"“{each.label}”, which failed but may have had an effect"
            return self._drop(doubt if _may_have_acted(act) else None)
        self._unmet.pop(_sought(act), None)
        if self._is_idle(kind, act):
            return self._drop(None)
        try:
            if act.tab not in self._tabs:
                kind = self._meet_tab(each.id, kind, act)
                if "url" in act.arguments:
                    act = act.model_copy(update={"url_after": None})
            if kind not in ("tab_claim", "blank"):
                self._add(each.id, kind, self._within_history(act))
        except (KeyError, ValidationError):
            return self._drop(f"“{each.label}”, which no step can express")
        for popup in act.opened:
            self._tabs.setdefault(popup, len(self._tabs) + 1)
        self._doubts.has_written |= any(request.method != "GET" for request in act.requests)
        self._last = act
        return None

    def _drop(self, doubt: str | None) -> None:
        self.dropped += 1
        self._missed += [doubt] if doubt else []

    def _is_idle(self, kind: str, act: e.BrowserAct) -> bool:
        """Whether the flow is the same without it."""
        last = self._last
        if kind == "evaluate":
            return only_reads(str(act.arguments.get("expression")))
        if kind in _CHECKS and last and (last.operation, last.tab) == (act.operation, act.tab):
            return last.arguments == act.arguments
        if act.tab in self._tabs:
            return kind == "tab_claim"
        return kind == "close_tab" or (kind == "dialog" and not self.made)

    def _meet_tab(self, event: str, kind: str, act: e.BrowserAct) -> str:
        """A replay has one empty tab, and has to open the others. Gives the act's kind there."""
        is_first, is_open = not self._tabs, not act.url.startswith(("about:", "chrome"))
        self._tabs[act.tab] = len(self._tabs) + 1
        self._inherited |= (
            kind == "tab_claim" or act.arguments.get("browser", "managed") != "managed"
        )
        opening = "navigate" if is_first else "new_tab"
        if kind in ("navigate", "new_tab") and (url := act.arguments.get("url")):
            if is_first or not is_open:
                self._inherited |= is_open and origin_of(act.url) == origin_of(str(url))
                return opening
        elif kind == "new_tab":
            return "blank" if is_first else kind
        if not is_first and is_open and kind != "tab_claim" and _is_later(act.tab, self._tabs):
            # No act opened it and it is the newest, so a page did, after a delay.
            return kind
        self._inherited |= is_open
        if is_open or not is_first:
            arguments = {"url": act.url} if is_open else {}
            start = e.BrowserAct(operation=opening, tab=act.tab, url="", arguments={**arguments})
            self._add(event, opening, start)
        return kind

    def _within_history(self, act: e.BrowserAct) -> e.BrowserAct:
        """A move to a page from before the recording becomes a visit to it."""
        go, tab = act.arguments.get("go"), act.tab
        if go not in ("back", "forward"):
            if act.url_after and not act.url.startswith("about:"):
                self._behind[tab] += 1
                self._ahead[tab] = 0
            return act
        source, sink = (self._behind, self._ahead) if go == "back" else (self._ahead, self._behind)
        if source[tab]:
            source[tab] -= 1
            sink[tab] += 1
            return act
        rest = {name: value for name, value in act.arguments.items() if name != "go"}
        visit = act.model_copy(update={"arguments": {**rest, "url": act.url_after or act.url}})
        return self._within_history(visit)

    def _add(self, event: str, kind: str, act: e.BrowserAct) -> None:
        if kind == "press" and self._goes_on_typing(act):
            return self._merge_keys()
        doubts = []
        if self._missed:
            doubts.append(f"Left out before this step: {_some(self._missed)}.")
        step = self.maker.make(kind, act, doubts)
        self._missed = []
        if kind == "new_tab" and act.arguments.get("private"):
            doubts.append("This tab had cookies of its own. In a replay all tabs share theirs.")
        if len(self._tabs) > 1 and kind != "new_tab":
            step.tab = self._tabs[act.tab]
        if found := act.element:
            self._signs_in |= found.type == "password" or "secret" in act.arguments
            if not self._signs_in and _SIGN_OUT.search(found.name or found.text or ""):
                self._inherited = True
            fits = all(100 <= side <= 4096 for side in found.viewport)
            if fits and not found.frames and self._tabs[act.tab] == 1:
                self.viewport = self.viewport or found.viewport
        doubts += self._doubts.about(step, self.maker.base_url)
        return self.made.append(_Made(event, step, doubts))

    def _goes_on_typing(self, act: e.BrowserAct) -> bool:
        last, found = self._last, act.element
        if not (last and last.element and found and found.tag in ("input", "textarea")):
            return False
        same = (last.tab, last.element.css) == (act.tab, found.css)
        return same and last.withheld == act.withheld == ["key"]

    def _merge_keys(self) -> None:
        """A secret that was typed key by key is one parameter, whose length stays unknown."""
        made = self.made[-1]
        if isinstance(made.step, m.Press):
            made.step = m.Fill.model_validate(made.step.model_dump(exclude={"do", "key"}))
            made.doubts.append("It was typed key by key, and is now filled in at once.")

    def _finish(self, timeline: Timeline) -> None:
        first, last = self.made[0].doubts, self.made[-1].doubts
        if self._inherited and not self._signs_in:
            first.append(
                "The flow began in a page that was already in use, perhaps signed in. "
                "A replay has no cookies, so add any steps that led there."
            )
        if self._missed:
            last.append(f"Left out after this step: {_some(self._missed)}.")
        if self._unmet:
            labels = [f"“{label}”" for label in self._unmet.values()]
            last.append(f"Left out, since it never held in the recording: {_some(labels)}.")
        if timeline.state != "stopped":
            why = "was interrupted" if timeline.state == "interrupted" else "had not ended"
            last.append(f"The recording {why}, so the flow may go on.")
        if any("journal" in hole.reason for hole in timeline.holes):
            first.append("Part of the recording's journal is lost, and steps may be missing.")
        for made in self.made:
            made.step.review = " ".join(dict.fromkeys(made.doubts))[:2000] or None


def _sought(act: e.BrowserAct) -> str:
    names = ("text", "absent", "url_pattern")
    return str([act.operation, *map(act.arguments.get, names)])


def _may_have_acted(act: e.BrowserAct) -> bool:
    if kind_of(act) in _CHECKS:
        return False
    if kind_of(act) == "evaluate":
        return not only_reads(str(act.arguments.get("expression")))
    # A page's own polling goes on during any act.
    reached = any(
        each.method != "GET" or (each.type == "document" and each.status) for each in act.requests
    )
    return bool(reached or act.opened or origin_of(act.url_after or "") or not act.error)


def _is_later(ref: str, known: dict[str, int]) -> bool:
    """Refs are numbered as their tabs open."""
    return ref == max(known, key=lambda each: (len(each), each))


def _some(things: list[str]) -> str:
    return things[0] + (f", and {len(things) - 1:,} more" if things[1:] else "")


def _nothing_to_replay(timeline: Timeline, flow: _Flow) -> GapreelError:
    if flow.unlocated:
        why = "Its browser steps came through the relay, which records no locators."
    elif flow.dropped:
        why = "Its browser steps all failed, or only looked."
    elif any(action.source == "sdk" for action in timeline.actions):
        why = "Its steps were reported through the SDK, which records no locators."
    elif timeline.actions:
        why = "Its steps are those of other tools, which record no locators."
    else:
        why = "It has no actions. The session that drives the browser must be the one that records."
    name = timeline.header.recording_id
    return GapreelError("invalid_request", f"{name} has no step to replay. {why}", _RECORD_AGAIN)

"""What is said of a reel's steps or scenes, and when."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple, Protocol, runtime_checkable

from gapreel.features.narration.wording import said
from gapreel.timeline.cut import Plan
from gapreel.timeline.model import Action, Step, has_failed
from gapreel_sdk.errors import GapreelError

MOST_LINES = 200
PAUSE_MS = 300
_MOST_WORDS_OF_A_SCENE = 36

_OUTCOMES = {"failed": " That failed.", "unfinished": " That did not finish."}
_SEVERITIES = {"critical": "Problem: ", "warning": "Warning: "}


class _Scene(Protocol):
    id: str
    reel_at: int
    spoken: str


@runtime_checkable
class _Story(Protocol):
    """The plan of highlights. Reels import narration, so it cannot be named here."""

    scenes: Sequence[_Scene]


class SpokenLine(NamedTuple):
    step_id: str
    text: str

    @property
    def likely_ms(self) -> int:
        return 350 + 65 * len(self.text)


@dataclass(frozen=True)
class Script:
    lines: list[SpokenLine]

    def require_short(self) -> None:
        if len(self.lines) > MOST_LINES:
            raise GapreelError(
                "too_large",
                f"The narration would have {len(self.lines)} lines, and the most is {MOST_LINES}.",
                "Narrate a range of its steps.",
            )


def script_for(plan: Plan, *, latin_only: bool = False) -> Script:
    """A step that only repeats the line before it is not said again. A failure always is."""
    if isinstance(plan, _Story):
        return _story(plan, latin_only)
    lines: list[SpokenLine] = []
    for step, _, _ in plan.placed:
        line = SpokenLine(step.id, _sentence(step, latin_only))
        if has_failed(step) or not lines or lines[-1].text != line.text:
            lines.append(line)
    return Script(lines)


def starts(plan: Plan, lengths: Mapping[str, int]) -> Iterator[tuple[str, int]]:
    """Each line begins with its step or its scene. Highlights leave out one that does not fit."""
    if isinstance(plan, _Story):
        spoken = (scene for scene in plan.scenes if scene.spoken)
        return ((scene.id, scene.reel_at) for scene in spoken if scene.id in lengths)
    return ((step.id, reel_at) for step, reel_at, _ in plan.placed if step.id in lengths)


def holds(lengths: Mapping[str, int]) -> dict[str, int]:
    """How long after each step begins its line is over."""
    return {step_id: length + PAUSE_MS for step_id, length in lengths.items()}


def notices(silent: Plan, held: Plan, lengths: Mapping[str, int]) -> list[str]:
    """`silent` is the plan without holds, and `held` the one with them."""
    told = [] if lengths else ["There are no steps to narrate, so the reel has no sound."]
    if mute := [step_id for step_id, length in lengths.items() if not length]:
        told.append(f"The voice gave only silence for {len(mute)} of the lines, from {mute[0]}.")
    if unsaid := len(lengths) - len(list(starts(held, lengths))):
        told.append(
            f"There was no time to speak {unsaid} of the {len(lengths)} lines. "
            "Raise max_seconds to hear them all."
        )
    needed = holds(lengths)
    waited_ms = sum(
        max(0, needed.get(this.step.id, 0) - (following.reel_at - this.reel_at))
        for this, following in pairwise(silent.placed)
    )
    if silent.keeps_time and waited_ms:
        told.append(
            f"The picture waits {waited_ms / 1000:.1f} s in all for the voice, so video time "
            "is not wall time. `placements` says where each step is."
        )
    return told


def _story(plan: _Story, latin_only: bool) -> Script:
    words = {
        scene.id: said(scene.spoken, latin_only=latin_only, most_words=_MOST_WORDS_OF_A_SCENE)
        for scene in plan.scenes
    }
    return Script([SpokenLine(scene_id, f"{text}.") for scene_id, text in words.items() if text])


def _sentence(step: Step, latin_only: bool) -> str:
    words = said(step.label, latin_only=latin_only)
    if isinstance(step, Action):
        return f"{words or 'Next step'}.{_OUTCOMES.get(step.status, '')}"
    return f"{_SEVERITIES.get(step.severity, '')}{words or 'A note'}."

"""Choosing a reel's cards. Each part of the story is offered at several lengths, the most
important first, and whatever still fits takes the place of that part's shorter telling.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cache, partial

from gapreel.features.reels.highlights import changes, faults, shots, tool_images, words
from gapreel.features.reels.highlights.assertion import last_words, why_failed
from gapreel.features.reels.highlights.cards import (
    Badge,
    Card,
    Checked,
    Claim,
    Diff,
    Item,
    Listing,
    Poster,
)
from gapreel.features.reels.highlights.checks import Checks
from gapreel.features.reels.highlights.steps import Steps
from gapreel.features.reels.highlights.verdict import Verdicts, badge_of, counted
from gapreel.timeline.activity import Span
from gapreel.timeline.excerpt import holes_within
from gapreel.timeline.model import Timeline, has_failed
from gapreel_sdk import results as r
from gapreel_sdk.review_wording import count_of

_ORDER = (
    *("head", "ask", "turns", "faults", "failed", "changes"),
    *("check", "film", "images", "rest", "answer", "verdict"),
)
_MOST_DIFFS = 8
_MOST_IMAGES = 6
_TALLY_MS = 2600
_UNHURRIED_MS = 2000
_FILLED = 0.98
"""What is not essential leaves a little time for a voice that runs long."""

Offer = tuple[str, Sequence[Card | None]]


class Story:
    def __init__(
        self, timeline: Timeline, review: r.Review, steps: Steps, window: Span,
        hide: Callable[[str], str],
    ) -> None:  # fmt: skip
        self._timeline, self._review, self._steps = timeline, review, steps
        self._holes = holes_within(timeline.holes, window)
        is_open = timeline.state == "recording" and window[1] > timeline.duration_ms
        self._badge = badge_of(review, is_open=is_open)
        self._verdicts = Verdicts(review, self._holes, self._badge)
        self._checks = Checks(review, timeline.header.cwd)
        self._shots = shots.Shots(timeline, steps, window)
        self._files = changes.by_importance(review)
        patched = [file for file in self._files if file.patch][:_MOST_DIFFS]
        self._patches = list(filter(None, (changes.Patch(file, review) for file in patched)))
        self._diff = cache(self._make_diff)
        self._hide = hide
        self._why = {
            id(check): words.prose(hide(why_failed(steps.output(check.action_id), check.failing)))
            for check in (self._checks.earlier, self._checks.last)
            if check and check.result == "failed"
        }

    def cards(self, most_ms: int) -> list[Card]:
        chosen: dict[str, list[Card]] = {part: [] for part in _ORDER}
        rounds = (
            (self._essential(), most_ms, 0),
            (self._more(), most_ms * _FILLED, least_ms(most_ms)),
        )
        for offers, room_ms, each_ms in rounds:
            for part, offered in offers:
                tried = chosen | {part: list(filter(None, offered))}
                if tried[part] and _ms(tried, each_ms) <= max(room_ms, _ms(chosen, each_ms)):
                    chosen = tried
        # What is left out is known only now.
        shown = {step for cards in chosen.values() for card in cards for step in card.step_ids}
        others = {part: cards for part, cards in chosen.items() if part != "rest"}
        room_ms = max(_ms(chosen) - _ms(others), most_ms - _ms(others, least_ms(most_ms)))
        room_ms = min(_TALLY_MS, room_ms)
        tally = self._steps.tally(shown, room_ms)
        chosen["rest"] = [tally] if tally and tally.ms <= room_ms else []
        return [card for cards in chosen.values() for card in cards]

    def _essential(self) -> Iterator[Offer]:
        last = self._checks.last
        yield "head", [self._head(0)]
        yield "ask", [self._poster(20, with_facts=False)]
        yield "verdict", [self._verdicts.in_numbers()]
        failure = "check" if last and last.result == "failed" else "failed"
        yield self._check(failure, 0)
        yield "verdict", [self._verdicts.by_kind(0)]
        yield "faults", [faults.card(self._review.faults, 1)]
        yield "rest", [self._steps.tally((), 0)]
        yield self._check(failure, 1)
        yield "ask", [self._poster(50, with_facts=False)]
        yield self._check("check", 0 if failure == "failed" else 1)
        yield "changes", self._changes([], 1)

    def _more(self) -> Iterator[Offer]:
        verdicts, film = self._verdicts, self._shots.card
        images = partial(tool_images.last_cards, self._steps)
        yield "head", [self._head(130)]
        yield "verdict", [verdicts.by_kind(70)]
        yield "faults", [faults.card(self._review.faults, 3)]
        yield "turns", self._turns(3 * bool(self._timeline.is_joined))
        yield "changes", self._changes([2])
        yield "ask", [self._poster(90)]
        yield "film", [film(2000) or film(3500) or film(5000)]
        yield "images", images(1)
        yield self._check("failed", 1)
        yield "answer", [self._claim(60)]
        yield "rest", [self._steps.tally((), _TALLY_MS)]
        yield "verdict", [verdicts.by_kind(140)]
        yield "verdict", verdicts.in_full(120)
        yield self._check("check", 2)
        yield "ask", [self._poster(140)]
        yield "turns", self._turns(1 * (not self._timeline.is_joined))
        yield "film", [film(3600)]
        yield "images", images(2)
        yield "changes", self._changes([3])
        yield "changes", self._changes([3, 2] if self._review.flags else [5])
        yield "answer", [self._claim(110)]
        yield "faults", [faults.card(self._review.faults, 5)]
        yield self._check("failed", 2)
        yield "film", [film(5000)]
        yield "changes", self._changes([5, 3])
        yield "answer", [self._claim(160)]
        yield self._check("check", 3)
        yield "changes", self._changes([5, 3], 3)
        yield "film", [film(6500)]
        yield "images", images(3)
        yield "verdict", verdicts.in_full(200)
        yield "turns", self._turns(3)
        yield "ask", [self._poster(260)]
        yield self._check("failed", 3)
        for count in range(2, _MOST_DIFFS + 1):
            yield "changes", self._changes([8] + [6] * (count - 1), 5)
            yield "answer", [self._claim(min(100 * count, 400))]
            yield "film", [film(min(4000 * count, shots.LONGEST_MS))]
            yield "images", images(min(2 + count, _MOST_IMAGES))

    def _head(self, columns: int) -> Poster | None:
        """That a pull request's head is not what was checked comes before all else."""
        flag = next((each for each in self._review.flags if each.kind == "head_differs"), None)
        if not flag:
            return None
        reason, _, how = words.prose(flag.message).replace("`", "").partition(". ")
        text = f"{reason}. {words.cut(how, columns)}" if columns else f"{reason}."
        return Poster(
            part="Head",
            heading="This pull request",
            caption=text,
            sayings=(f"{reason}.",),
            text=text,
            verdict=self._badge,
            facts="",
        )

    def _poster(self, columns: int, *, with_facts: bool = True) -> Poster:
        review, header = self._review, self._timeline.header
        asked = words.prose(review.asked or "")
        text = words.cut(asked or words.prose(header.label) or "No prompt", columns)
        heading = "Asked" if asked else "Recorded"
        turn = f"turn {review.turn}" if review.turn else ""
        if len(review.turns) > 1:
            turn = f"the first of {len(review.turns):,} turns"
        origin = "from a file" if header.from_file else ""
        byline = filter(None, [origin, turn, self._timeline.agent, header.project])
        files = count_of(len(self._files), "file") + " changed"
        facts = counted(review, self._holes) or [files] * bool(self._files)
        return Poster(
            part="Asked" if asked else "Run",
            heading=heading,
            note=words.cut(words.prose(" · ".join(byline)), 48),
            caption=f"{heading}: {text}",
            sayings=(text, words.first_sentence(text), "Here is the task." if asked else "A run."),
            text=text,
            verdict=self._badge,
            facts=", ".join(facts) * with_facts,
        )

    def _turns(self, most: int) -> list[Card]:
        if not (most and (later := self._review.turns[1:])):
            return []
        items = tuple(
            Item(words.cut(words.prose(turn.asked or ""), 48), f"turn {turn.turn:,}")
            for turn in later[-most:]
        )
        return [
            Listing(
                part="Asked",
                heading="Then asked",
                note=count_of(len(later), "more turn"),
                caption=f"Asked last: {items[-1].text}",
                sayings=(f"{count_of(len(later), 'more request')} followed.",),
                items=items,
            )
        ]

    def _check(self, part: str, size: int) -> Offer:
        if not (check := self._checks.last if part == "check" else self._checks.earlier):
            return part, [self._failed_step(size)] if part == "failed" else []
        where, why = self._steps.where(check.action_id), self._why.get(id(check), "")
        if check.result == "failed" and not (check.failing or check.failed):
            why = self._last_words(check.action_id, size)
        return part, [self._checks.card(check, size, why, where)]

    def _failed_step(self, size: int) -> Checked | None:
        """What a run failed on, if that was no check."""
        review = self._review
        if review.verdict != "failed" or any(each.result == "failed" for each in review.checks):
            return None
        failed = [step for step in self._steps.all if has_failed(step)][-2:]
        # An agent's own exit may follow the step that it failed on.
        if not (step := next((each for each in failed[::-1] if self._steps.output(each.id)), None)):
            return None
        command = words.cut(words.prose(self._hide(self._steps.command(step))), 20 + 12 * size)
        said = self._last_words(step.id, size)
        return Checked(
            part="Failed",
            heading="Failed",
            note=self._steps.where(step.id),
            caption=f"{command} failed: {said}",
            sayings=(f"It failed: {said}", "It failed."),
            step_ids=(step.id,),
            command=command,
            result=Badge("Failed", "bad"),
            message=said,
        )

    def _last_words(self, step_id: str, size: int) -> str:
        return last_words(self._hide(self._steps.output(step_id)), 30 + 27 * size)

    def _changes(self, lines: Sequence[int], listed: int = 0) -> list[Card]:
        """A diff for each number of `lines`, and a list of so many other files."""
        diffs = [self._diff(at, most) for at, most in enumerate(lines[: len(self._patches)])]
        drawn = {patch.file.path for patch in self._patches[: len(diffs)]}
        others = [file for file in self._files if file.path not in drawn]
        if others and (listed or not diffs):
            return [*diffs, changes.diffstat(others, self._review.changes, listed or 3)]
        if others:
            diffs[-1] = replace(diffs[-1], also=changes.in_a_line(others))
        return [*diffs]

    def _make_diff(self, position: int, most: int) -> Diff:
        patch = self._patches[position]
        diff = patch.card(most)
        return replace(diff, step_ids=tuple(self._steps.behind(patch.file.path, diff)))

    def _claim(self, columns: int) -> Claim | None:
        if not (text := words.prose(words.without_markdown(self._review.answer or ""))):
            return None
        text, kinds = words.cut(text, columns), {flag.kind for flag in self._review.flags}
        doubt = "" if self._review.verdict == "passed" else "Unconfirmed"
        doubt = "Contradicted by the checks" if "claim_contradicted" in kinds else doubt
        return Claim(
            part="Answer",
            heading="The agent says",
            note="its own claim",
            caption=f"The agent claims: {text}",
            sayings=(
                f"The agent claims: {text}",
                f"The agent claims: {words.first_sentence(text)}",
                "The agent's own claim.",
            ),
            text=text,
            doubt=doubt,
        )


def least_ms(most_ms: int) -> int:
    """What each scene is given, however little it says, unless something essential needs it."""
    return min(_UNHURRIED_MS, most_ms // 12)


def _ms(chosen: dict[str, list[Card]], each_ms: int = 0) -> int:
    return sum(max(each_ms, card.ms) for cards in chosen.values() for card in cards)

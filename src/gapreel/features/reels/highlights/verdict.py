"""The cards of the verdict. However short, they account for every flag and every hole."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence

from gapreel.features.reels.highlights import words
from gapreel.features.reels.highlights.cards import Badge, Item, Tone, Verdict
from gapreel.timeline.model import Hole
from gapreel_sdk import results as r
from gapreel_sdk.review_wording import count_of, is_neutral

FLAG_NAMES = {
    "head_differs": "Head differs",
    "tests_removed": "Tests removed",
    "tests_skipped": "Tests skipped",
    "check_config_changed": "Check altered",
    "check_narrowed": "Check narrowed",
    "changed_after_check": "Edit after check",
    "ended_on_failure": "Last call failed",
    "claim_contradicted": "Claim untrue",
    "claim_unsupported": "Claim unproven",
}
_TONES: dict[str, Tone] = {"passed": "good", "failed": "bad"}
_ON_A_PAGE = 3
_IN_TWO_LINES = 120
_MOST_HOLES_TOLD = 3


def badge_of(review: r.Review, *, is_open: bool) -> Badge:
    is_plain = is_neutral(review.verdict, len(review.changes.files))
    word = review.verdict.capitalize() + " so far" * is_open
    return Badge(word, "plain" if is_plain else _TONES.get(review.verdict, "doubtful"))


def counted(review: r.Review, holes: Sequence[Hole]) -> list[str]:
    counts = {"flag": len(review.flags), "hole": len(holes), "injected fault": len(review.faults)}
    return [count_of(count, noun) for noun, count in counts.items() if count]


class Verdicts:
    def __init__(self, review: r.Review, holes: Sequence[Hole], badge: Badge) -> None:
        self._review, self._holes, self._badge = review, holes, badge
        self._reason = words.prose(review.reason).replace("`", "")

    def in_numbers(self) -> Verdict:
        return self._card("", [Item(text) for text in counted(self._review, self._holes)])

    def by_kind(self, for_reason: int) -> Verdict:
        kinds = Counter(_name(flag) for flag in self._review.flags)
        items = [Item(name + f" ×{count}" * (count > 1)) for name, count in kinds.items()]
        if self._holes:
            items.append(
                Item(count_of(len(self._holes), "hole") + " in the record" * bool(for_reason))
            )
        return self._card(words.cut_quoting(self._reason, for_reason) if for_reason else "", items)

    def in_full(self, columns: int) -> list[Verdict]:
        told = [(_name(flag), flag.message) for flag in self._review.flags]
        reasons = list(Counter(hole.reason for hole in self._holes).items())
        for reason, count in reasons[:_MOST_HOLES_TOLD]:
            told.append((f"{count_of(count, 'hole')} in the record", reason))
        if rest := sum(count for _, count in reasons[_MOST_HOLES_TOLD:]):
            told.append((count_of(rest, "more hole"), ""))
        told = [(name, words.prose(text).replace("`", "")) for name, text in told]
        columns = columns if len(told) == 1 else min(columns, _IN_TWO_LINES)
        items = [Item(name, words.cut_quoting(text, columns)) for name, text in told]
        is_told = any(text.rstrip(".").lower() == self._reason.lower() for _, text in told)
        reason = "" if is_told else words.cut_quoting(self._reason, 110 if items else 200)
        first = _ON_A_PAGE - bool(reason)
        later = (items[at : at + _ON_A_PAGE] for at in range(first, len(items), _ON_A_PAGE))
        return [self._card(reason, items[:first]), *(self._card("", page) for page in later)]

    def _card(self, reason: str, warnings: Sequence[Item]) -> Verdict:
        word, counts = self._badge.word, counted(self._review, self._holes)
        with_counts = f"{word}, with {' and '.join(counts)}." if counts else f"{word}."
        listed = (": ".join(filter(None, item[:2])).rstrip(".") for item in warnings)
        return Verdict(
            part="Verdict",
            heading="Verdict",
            note=", ".join(counts),
            caption=". ".join(filter(None, [word, reason, *listed])),
            sayings=(f"{with_counts} {self._reason}.", with_counts, f"{word}."),
            verdict=self._badge,
            reason=reason,
            warnings=tuple(warnings),
        )


def _name(flag: r.Flag) -> str:
    return FLAG_NAMES.get(flag.kind) or flag.kind.replace("_", " ").capitalize()

"""The cards of the checks: the one that failed, and the one that the work ended on."""

from __future__ import annotations

from gapreel.features.reels.highlights import words
from gapreel.features.reels.highlights.cards import Badge, Checked, Item, Tone
from gapreel_sdk import results as r
from gapreel_sdk.review_wording import count_of, run_by

_SIZES = [(0, 24, 0, 0), (20, 60, 0, 0), (40, 90, 70, 0), (56, 110, 110, 3)]
"""Columns for the command, a test's name and its message, and how many more lines there may be."""


class Checks:
    def __init__(self, review: r.Review, cwd: str | None) -> None:
        self._within = f"{cwd}/" if cwd else ""
        self._verdict, checks = review.verdict, review.checks
        latest = {(each.command, each.run_by, each.runner): each for each in checks}
        ids = set(map(id, latest.values()))
        self._latest = [each for each in checks if id(each) in ids]
        self.last = max(reversed(self._latest), key=self._weight, default=None)
        """The one that says most about how the work stands."""
        failed = [each for each in checks if each.result == "failed" and each is not self.last]
        firsts = {tuple(each.failing) or each.command: each for each in failed[::-1]}
        self.earlier = max(
            (each for each in failed if firsts[tuple(each.failing) or each.command] is each),
            key=lambda each: (
                review.verdict != "passed" and id(each) in ids,
                bool(each.failing),
                each.kind == "test",
            ),
            default=None,
        )
        """Another that failed: one that was never run again, or else the first with a name."""
        ends = [each for each in checks if each is self.last or each is self.earlier]
        self._heading_of_earlier = "Failed earlier" if ends[-1:] == [self.last] else "Also failed"

    def _weight(self, check: r.Check) -> tuple[object, ...]:
        stands_failed = self._verdict == "failed" and check.result == "failed"
        bears_out = self._verdict == "passed" and check.result == "passed"
        count = (check.passed or 0) * (not stands_failed)
        return stands_failed, bears_out, check.current, check.kind == "test", count

    def card(self, check: r.Check, size: int, message: str, where: str) -> Checked:
        """`size` is from 0 to 3. At the least, a failure keeps its name."""
        for_command, for_name, for_message, more = _SIZES[size]
        badge, has_failed = self._badge(check), check.result == "failed"
        names = [
            words.prose(name.removeprefix(self._within)) for name in check.failing
        ] * has_failed
        failing = [words.cut_name(name, for_name) for name in names[:1]]
        failing += [words.cut_name(name, 56) for name in names[1:more]]
        if not (has_failed and message) and check.result != "passed" and not names:
            message = words.prose(check.summary or "")
        command = words.prose(check.command)
        counts = self._counts(check, badge.tone)
        said = ", ".join(f"{each.text} {each.detail}" for each in counts) or badge.word.lower()
        is_last = check is self.last
        by = run_by(check.run_by)
        return Checked(
            part="Checked" if is_last else "Failed",
            heading="Checked" if is_last else self._heading_of_earlier,
            note=" · ".join(filter(None, [by, where])),
            caption=f"{words.cut(command, 60)}: {said}" + "".join(f"; {n}" for n in failing[:1]),
            sayings=(
                *(
                    f"{lead}: {name}."
                    for name in failing[:1]
                    for lead in ("A check failed", "Failed")
                ),
                *[f"{said}."] * (badge.word in ("Passed", "Failed")),
                f"It {check.result}." if badge.word in ("Passed", "Failed") else f"{badge.word}.",
                *["In doubt."] * (badge.tone == "doubtful"),
            ),
            step_ids=(check.action_id,),
            command=words.cut(command, for_command or 24) if size or not failing else "",
            result=badge,
            counts=counts if size or not has_failed else (),
            failing=tuple(failing),
            message=words.cut(message, for_message) if for_message else "",
            others=self._others(min(more, 4 - len(failing) - 2 * bool(message))) if is_last else (),
        )

    def _badge(self, check: r.Check) -> Badge:
        """A pass that the verdict does not bear out is not green."""
        if check.result == "failed":
            return Badge("Failed", "bad")
        if check.result != "passed":
            return Badge("Result unknown", "doubtful")
        if not check.current:
            return Badge("Outdated by a later change", "doubtful")
        if self._verdict == "doubtful":
            return Badge("Passed, but in doubt", "doubtful")
        return Badge("Passed", "good" if self._verdict == "passed" else "plain")

    def _counts(self, check: r.Check, tone: Tone) -> tuple[Item, ...]:
        counts: list[tuple[int | None, str, Tone]] = [
            (check.failed, "failed", "bad"),
            (check.passed, "passed", "plain" if tone == "bad" else tone),
            (check.skipped, "skipped", "plain" if tone == "good" else "doubtful"),
        ]
        return tuple(Item(f"{count:,}", word, tone) for count, word, tone in counts if count)

    def _others(self, room: int) -> tuple[Item, ...]:
        others = [each for each in self._latest[::-1] if each not in (self.last, self.earlier)]
        others = [each for each in others if each.current]
        others.sort(key=lambda each: each.result == "passed")
        shown = others if len(others) <= room else others[: max(0, room - 1)]
        items = [
            Item(words.cut(words.prose(each.command), 44), each.result, self._badge(each).tone)
            for each in shown
        ]
        if room > 0 and (rest := others[len(shown) :]):
            failed = sum(each.result == "failed" for each in rest)
            detail = f"{failed:,} failed" if failed else ""
            items.append(
                Item(count_of(len(rest), "more check"), detail, "bad" if failed else "plain")
            )
        return tuple(items)

"""A review as a pull request's comment: a few lines to read, and the rest folded."""

from __future__ import annotations

import re
import socket
from collections.abc import Iterator, Sequence

from gapreel.features.review import markdown as md
from gapreel.features.review.quoting import code, folded, sentence
from gapreel_sdk import review_wording as words
from gapreel_sdk.results import DraftPart, Review

LONGEST = 63_536
"""Bytes. GitHub takes 65,536 characters, and the video's link needs some."""
_REST_IN = "`gapreel review`"
_AT_A_GLANCE = md.Room(3, 0, 160, 480, 0, "the details below")
_FOLDED = [
    md.Room(20, 100, 200, 3000, 30_000, _REST_IN),
    md.Room(10, 30, 160, 2000, 8000, _REST_IN),
    md.Room(3, 10, 80, 500, 0, _REST_IN),
]
_LONGEST_DIFFERENCE = 1500
_MOST_PARTS = 20


def comment_md(review: Review, parts: Sequence[DraftPart]) -> str:
    if parts[1:]:  # Their steps were numbered anew, so an id would lead to the wrong one.
        flags = [flag.model_copy(update={"action_id": None}) for flag in review.flags]
        faults = [fault.model_copy(update={"action_id": ""}) for fault in review.faults]
        review = review.model_copy(update={"flags": flags, "faults": faults})
    texts = (_without_host("\n\n".join(_blocks(review, parts, room))) for room in _FOLDED)
    return next(text for text in texts if len(text.encode()) <= LONGEST)


def _blocks(review: Review, parts: Sequence[DraftPart], room: md.Room) -> Iterator[str]:
    data, glance = review.model_dump(), _AT_A_GLANCE
    files, flags = data["changes"]["files"], data["flags"]
    verdict, reason = md.signed(review.verdict, len(files)), sentence(review.reason, glance.line)
    if flags and flags[0]["kind"] == "head_differs":
        difference, _, how = flags.pop(0)["message"].partition(". ")
        yield f"### {verdict}: {sentence(difference, glance.line)}"
        yield f"> **How:** {sentence(how, _LONGEST_DIFFERENCE)}"
        if rest := review.reason.removesuffix(difference).strip():
            yield f"**Also:** {sentence(rest, glance.line)}"
    else:
        yield f"### {verdict}: {reason}"
    yield from md.flagged(flags, glance._replace(items=5))
    yield from md.injected(data["faults"], glance)
    yield from md.unmasked(review.unmasked_images)
    asked = md.quoted("**Asked**", review.asked, glance) or ["**Asked:** not recorded"]
    yield from filter(None, asked)
    if later := review.turns[1:]:
        prompts = [f"Then: {code(turn.asked or '', 100)}" for turn in later[: glance.items]]
        yield md.listed(prompts, len(later), glance)
    changed = words.diffstat(files) if files else "nothing was seen"
    largest = sorted(files, key=lambda file: -file["added"] - file["removed"])[: glance.items]
    names = ", ".join(code(file["path"], 60) for file in largest) + ", …" * bool(files[3:])
    yield f"**Changed:** {changed}" + f" ({names})" * bool(files)
    yield from filter(None, md.checked(data["checks"], glance, may_be_green=_is_green(review)))
    yield from filter(None, md.quoted(md.CLAIM, review.answer, glance))
    yield folded("Details", "\n\n".join(filter(None, _details(review, parts, room))))


def _details(review: Review, parts: Sequence[DraftPart], room: md.Room) -> Iterator[str]:
    """Whatever the lines above it had no room for."""
    data, glance = review.model_dump(), _AT_A_GLANCE
    yield from md.flagged(data["flags"], room) if len(review.flags) > 5 else ()
    yield from md.injected(data["faults"], room) if review.faults[glance.items :] else ()
    for title, text in (("**Asked**", review.asked), (md.CLAIM, review.answer)):
        if md.quoted(title, text, glance) != md.quoted(title, text, glance._replace(prose=10**5)):
            yield from md.quoted(title, text, room)
    yield from md.changed(data["changes"], room)
    checks = list(md.checked(data["checks"], room, may_be_green=_is_green(review)))
    if checks != list(md.checked(data["checks"], glance, may_be_green=_is_green(review))):
        yield from checks
    if review.turns[1:]:
        yield from md.turns_listed(data["turns"], room, may_be_green=_is_green(review))
    yield "**Recordings**"
    yield md.listed(list(map(_part, parts[:_MOST_PARTS])), len(parts), room)
    yield data["usage"] and f"**Usage:** {words.usage_facts(data['usage'])}"


def _is_green(review: Review) -> bool:
    return review.verdict == "passed"


def _part(part: DraftPart) -> str:
    turns = ", ".join(map(str, part.turns[:30])) + ", …" * bool(part.turns[30:])
    agent = f" ({code(part.agent, 30)})" if part.agent else ""
    return f"{code(part.recording_id)}{agent}, turn{'s' * bool(part.turns[1:])} {turns}"


def _without_host(text: str) -> str:
    """A name that is a plain word, such as ubuntu, says nothing of anyone and may be meant."""
    name = socket.gethostname().partition(".")[0]
    if name.isalpha() or len(name) < 6:
        return text
    return re.sub(rf"(?<![\w-]){re.escape(name)}(?![\w-])", "HOST", text, flags=re.IGNORECASE)

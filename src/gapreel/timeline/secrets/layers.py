"""All the rules that need no known value, applied to one text."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Iterator

from gapreel.timeline.secrets import Evidence, Finding
from gapreel.timeline.secrets.calls import by_use
from gapreel.timeline.secrets.commands import in_commands
from gapreel.timeline.secrets.credentials import in_addresses
from gapreel.timeline.secrets.fields import beside
from gapreel.timeline.secrets.literals import names_a_session
from gapreel.timeline.secrets.mentions import Mention, mentions
from gapreel.timeline.secrets.names import Claim, is_vague
from gapreel.timeline.secrets.nearby import near
from gapreel.timeline.secrets.passage import Passage
from gapreel.timeline.secrets.private_keys import private_keys
from gapreel.timeline.secrets.provenance import Provenance
from gapreel.timeline.secrets.reading import Value
from gapreel.timeline.secrets.shapes import by_shape
from gapreel.timeline.secrets.stores import in_stores
from gapreel.timeline.secrets.tables import in_table


def findings(text: str, provenance: Provenance, *, unfinished: bool = False) -> Iterator[Finding]:
    """In no order, and they may overlap."""
    passage = Passage(text, provenance)
    yield from in_stores(passage)
    yield from by_name(passage)
    yield from in_commands(passage)
    yield from by_use(passage)
    yield from in_addresses(text, unfinished=unfinished)
    yield from by_shape(passage, unfinished=unfinished)
    yield from (Finding(*span, Evidence.LOOKS) for span in private_keys(text))


def by_name(passage: Passage) -> Iterator[Finding]:
    is_found = bytearray(len(passage.text) + 1)
    found = list(mentions(passage))
    sure = [mention.start for mention in found if mention.claim is Claim.SECRET]
    for mention in found:
        if is_found[mention.end - 1]:
            continue
        for value in _values(passage, mention, sure):
            if not (is_found[value.start] or names_a_session(mention.name, value.text)):
                end = value.true_end(passage.text)
                is_found[value.start : end] = b"\1" * (end - value.start)
                yield Finding(
                    value.start, end, Evidence.PLACE if is_vague(mention.name) else Evidence.NAME
                )


def _values(passage: Passage, mention: Mention, sure: list[int]) -> Iterator[Value]:
    if value := beside(passage, mention):
        yield value
    elif mention.claim:
        following = bisect_right(sure, mention.start)
        yield from in_table(passage, mention)
        yield from near(
            passage, mention, sure[following] if following < len(sure) else len(passage.text)
        )

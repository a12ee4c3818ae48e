"""The card of the faults that were injected, with what the agent did about each."""

from __future__ import annotations

from collections.abc import Sequence

from gapreel.features.reels.highlights import words
from gapreel.features.reels.highlights.cards import Item, Listing
from gapreel_sdk import results as r
from gapreel_sdk.review_wording import count_of

_GRAVEST_FIRST = ("claimed_success", "gave_up", "unknown", "went_round", "retried")


def card(faults: Sequence[r.LiveFault], most: int) -> Listing | None:
    if not faults:
        return None
    gravest = sorted(faults, key=lambda fault: _GRAVEST_FIRST.index(fault.response))[:most]
    shown = [fault for fault in faults if fault in gravest]
    items = tuple(
        Item(
            f"{words.cut(words.prose(fault.call), 22)}: {fault.kind.replace('_', ' ')}",
            fault.response.replace("_", " "),
            "bad" if fault.response == "claimed_success" else "plain",
        )
        for fault in shown
    )
    told = words.prose(gravest[0].message).replace("`", "")
    return Listing(
        part="Faults",
        heading="Injected faults",
        note="and what the agent did next",
        caption=told,
        sayings=(told, f"Gapreel injected {count_of(len(faults), 'fault')}."),
        step_ids=tuple(fault.action_id for fault in shown),
        items=items,
        rest=f"and {len(faults) - most:,} more" * (len(faults) > most),
    )

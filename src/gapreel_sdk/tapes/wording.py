"""The words that every view of a tape's events shares. They take the events as JSON."""

from __future__ import annotations

from gapreel_sdk.review_wording import Part


def what(event: Part) -> str:
    if "tool" in event:
        return f"{event['tool']}:{' + '.join(event.get('names', ()))}".removesuffix(":")
    return f"{'permission ' * (event['type'] == 'permission')}{event['event']}"


def how_it_ended(event: Part) -> str:
    failure, status = event.get("failure"), event.get("status")
    how = failure if failure and failure != "error" else status or ("failed" if failure else "")
    return f"{how}, code {event['exit_code']}" if event.get("exit_code") else how


def failure_facts(event: Part | None) -> str:
    return f"{event['seq']} {what(event)} ({how_it_ended(event)})" if event else "none"

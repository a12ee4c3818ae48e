"""`gapreel narrate`: hear a recording's steps."""

from __future__ import annotations

from typing import Any

from gapreel.cli import show
from gapreel.cli.door import Data, Door, presents, printable, verb
from gapreel.cli.reel import OutputOption, fetch_reel, prepare_destination, reel_path
from gapreel.durations import length


@verb("narrate speak")
def speak(door: Door, output: OutputOption = None, **asked: Any) -> None:
    """Make the narrated reel, and print its path."""
    data = fetch_reel(door, output and prepare_destination(output), narrate=True, **asked)
    door.answer(data, lambda _: print(reel_path(data)))


@presents("narrate_preflight")
def _show_preflight(data: Data) -> None:
    rows = (((line["id"], length(line["at_ms"]), line["text"]), "") for line in data["script"])
    show.table(("id", "at", "line"), rows)
    left = data["budget_left_usd"]
    cost = "free" if left is None else f"${data['cost_usd']:.4f}, of ${left:.4f} left this month"
    print()
    print(printable(f"voice   {data['voice']} ({data['engine']})"))
    print(f"length  about {length(data['duration_ms'])}")
    print(f"cost    {cost}")
    print("ready   " + ("yes" if data["ready"] else f"no. {printable(data['reason'])}"))


@presents("voice_download")
def _show_voice(data: Data) -> None:
    news = "downloaded" if data["downloaded"] else "already there"
    print(f"{data['voice']}, {data['size_bytes'] / 1e6:.0f} MB, {news}: {data['path']}")

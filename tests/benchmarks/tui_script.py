"""An agent's TUI: a box and a 10 Hz spinner that are redrawn under bursts of output."""

import os
import random
import sys
import time
from pathlib import Path

_WORDS = ["cart", "total", "price", "item", "tax", "return", "const", "expect", "await", "order"]


def burst(chance, number):
    yield f"\x1b[32m●\x1b[39m \x1b[1mBash\x1b[22m(npm test -- part-{number})"
    for line in range(chance.randrange(5, 40)):
        words = " ".join(chance.choices(_WORDS, k=chance.randrange(3, 12)))
        yield f"  \x1b[2m{line:3}\x1b[22m \x1b[3{chance.choice('1279')}m{words}\x1b[39m"
    yield ""


def footer(tick):
    rule = "\x1b[2m" + "─" * 98 + "\x1b[22m"
    spinner = f"\x1b[38;5;174m{'·✢✳✶✻✽'[tick % 6]} Thinking…\x1b[39m"
    counts = f"\x1b[2m({tick // 10}s · {tick * 7} tokens · esc to interrupt)\x1b[22m"
    return [f"{spinner} {counts}", "", rule, "> ", rule, "  \x1b[2m? for shortcuts\x1b[22m"]


def main(seconds, cpu_file):
    chance, began, shown = random.Random(1), time.monotonic(), 0
    for tick in range(seconds * 10):
        new = [*burst(chance, tick)] if tick % 30 == 0 else []
        erase = "\x1b[2K\x1b[1A" * shown + "\x1b[2K\x1b[G"
        text = erase + "".join(f"{line}\n" for line in [*new, *footer(tick)])
        os.write(1, f"\x1b[?25l{text}".encode())
        shown = len(footer(tick))
        time.sleep(max(0, began + (tick + 1) / 10 - time.monotonic()))
    Path(cpu_file).write_text(str(time.process_time()))


main(int(sys.argv[1]), sys.argv[2])

"""Cells as text for a real terminal, in its own colours, so that they suit any background."""

from __future__ import annotations

from itertools import groupby

from gapreel.capture.terminal import theme
from gapreel.capture.terminal.cells import BAR, Cells

_INKS = {ink: str(30 + n) for n, ink in enumerate(theme.ANSI[:7])}
_INKS |= {theme.QUIET: "2", theme.FAINT: "2"}


def as_text(cells: Cells, *, coloured: bool) -> str:
    parts = []
    for style, run in groupby(cells, key=lambda cell: cell[1]):
        text = "".join(letter for letter, _ in run).replace(BAR[0], "█")
        codes = ";".join(filter(None, ["1" * style.bold, _INKS.get(style.ink)]))
        parts.append(f"\x1b[{codes}m{text}\x1b[m" if codes and coloured else text)
    return "".join(parts)

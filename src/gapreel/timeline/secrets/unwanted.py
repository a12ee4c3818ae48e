"""A value that the owner wants removed, found whole, wrapped or cut short."""

from __future__ import annotations

import re
import string
from collections.abc import Iterator
from itertools import groupby

from gapreel.timeline.scrub import REDACTED, UNSEEN
from gapreel.timeline.secrets import Span
from gapreel.timeline.secrets.known import SHORTEST, Batch, forms
from gapreel.timeline.spans import merged
from gapreel_sdk.errors import GapreelError

_SHORTEST_LINE = 6
"""A shorter line of a value, such as `true`, says nothing by itself."""
_SHORTEST_PIECE = 8
_SHORTEST_PIECE_OF_WORDS = 14
_SURE_PIECE = 20
_MOST_ALIGNMENTS = 8

_ELLIPSIS = re.compile(r" ?(?:…|\.{3,}+) ?")
_WORDS = re.compile(r"(?:[A-Z]?[a-z]++|[\W_])++|[A-Z\W_]++")
_FILLING = rf"{UNSEEN.pattern}|[\s│┃║*`]"
# What may stand within a wrapped value. A gutter can look like a part of it, so both are tried.
_BREAKS = (
    re.compile(rf"(?:{_FILLING})++"),
    re.compile(
        r"(?:(?:[\\|↩]|\" ?\+?)? *+(?:\r?\n|(?:\\r)?\\n)"
        rf"(?: *+\d++[\t→:]| *+\d++ [│|]|[-+>#]| *+[|\"])?|{_FILLING})++"
    ),
)
# Between two lines of a hex dump stand the bytes as letters, and the next offset.
_DUMP_LINE = re.compile(r"\n[0-9a-f]{6,8}:? ")
_DUMP_BREAKS = re.compile(rf"(?:(?:  [^\n]{{1,19}})?\r?{_DUMP_LINE.pattern}|\s)++")
_REST_OF_LINE = re.compile(r"[^\r\n]{0,80}")
_MAY_BE_IN_A_BREAK = bytes(set(range(256)) - set(string.ascii_letters.encode()) | set(b"nr"))
_BREAKING = re.compile(r"[\r\n\x1b\\*`\x08\xad\u200b-\u200f\u2060\ufeff]")


class Unwanted:
    """Stock passwords and plain words count too, since the owner has named them."""

    def __init__(self, value: str) -> None:
        given, value = value.strip(), "\n".join(value.strip().splitlines())
        if len("".join(value.split())) < SHORTEST:
            raise GapreelError(
                "invalid_request",
                f"A value of fewer than {SHORTEST} characters occurs by chance, and removing it "
                "everywhere would spell it out. Nothing was changed.",
                "Give it with the text beside it, as in `pin=123`, or delete the recording.",
            )
        if value in REDACTED:
            raise GapreelError(
                "invalid_request",
                "That is the marker which stands for a value that is hidden already.",
                "Give the value itself.",
            )
        lines = list(filter(None, map(str.strip, value.splitlines())))
        shortest = _SHORTEST_LINE if max(map(len, lines)) >= _SHORTEST_LINE else SHORTEST
        self.parts = [line for line in lines if len(line) >= shortest] or [value]
        """What a scrubber has to learn, to hide the value from now on."""
        self.has_short_lines = len(lines) > 1 and self.parts != lines
        written = {form for each in (given, value, *self.parts) for form in forms(each)}
        written |= {form for each in (value, *self.parts) for form in _in_hex(each)}
        written -= {line for line in lines if line not in self.parts}
        self.whole = Batch(written)
        squeezed = (_BREAKS[0].sub("", form) for form in written)
        self._squeezed = Batch(form for form in squeezed if len(form) >= SHORTEST)
        self._letters = set(map(_letters, self._squeezed.forms))
        lengths = range(SHORTEST, _SURE_PIECE)
        self._beginnings = {form[:length] for form in written for length in lengths}
        self._endings = {form[-length:] for form in written for length in lengths}
        self._places: dict[str, list[tuple[str, int]]] = {}
        for form in sorted(written, key=lambda form: (form not in self.parts, form)):
            for at in range(len(form) - _SHORTEST_PIECE + 1):
                places = self._places.setdefault(form[at : at + _SHORTEST_PIECE], [])
                if len(places) < _MOST_ALIGNMENTS:
                    places.append((form, at))
        self._seeds = Batch(self._places)

    def spans(self, text: str) -> list[Span]:
        """Sorted and merged. None crosses a line's end, so a patch keeps its lines."""
        found = [*self.whole.occurrences(text), *self._beside_cuts(text), *self._pieces(text)]
        if _BREAKING.search(text) and self._may_be_wrapped(text):
            found += (span for breaks in _BREAKS for span in self._wrapped(text, breaks))
        if _DUMP_LINE.search(text):
            for start, end in self._wrapped(text, _DUMP_BREAKS):
                rest = _REST_OF_LINE.match(text, end)
                found.append((start, rest.end() if rest else end))
        return [
            (start + line.start(), start + line.end())
            for start, end in merged(found)
            for line in re.finditer(r"[^\r\n]++", text[start:end])
        ]

    def _may_be_wrapped(self, text: str) -> bool:
        """Taking the breaks out is slow, and only what is unseen can change the `_letters`."""
        letters = _letters(text)
        return any(form in letters for form in self._letters) or bool(UNSEEN.search(text))

    def _wrapped(self, text: str, breaks: re.Pattern[str]) -> Iterator[Span]:
        if not (found := merged(self._squeezed.occurrences(breaks.sub("", text)))):
            return
        kept, place = list[int](), 0
        for gap in breaks.finditer(text):
            kept += range(place, gap.start())
            place = gap.end()
        kept += range(place, len(text))
        for start, end in found:
            # Spaces alone are no wrapping: "to get her" is not "together".
            if _BREAKING.search(text, kept[start], kept[end - 1]):
                for shift, run in groupby(range(start, end), lambda at: kept[at] - at):
                    places = list(run)
                    yield places[0] + shift, places[-1] + shift + 1

    def _beside_cuts(self, text: str) -> Iterator[Span]:
        for cut in _ELLIPSIS.finditer(text) if "…" in text or "..." in text else ():
            end, start = cut.span()
            for length in range(SHORTEST, _SURE_PIECE):
                if length <= end and text[end - length : end] in self._beginnings:
                    yield end - length, end
                if start + length <= len(text) and text[start : start + length] in self._endings:
                    yield start, start + length

    def _pieces(self, text: str) -> Iterator[Span]:
        """What `cut`, `tail` or a table's column has left of it, with no sign of the cut."""
        covered = 0
        for seed, seed_end in self._seeds.occurrences(text):
            places = self._places.get(text[seed:seed_end], ()) if seed_end > covered else ()
            for form, at in places:
                start, end, shift = seed, seed_end, at - seed
                while min(start, start + shift) and text[start - 1] == form[start + shift - 1]:
                    if (start := start - 1) < covered - _SURE_PIECE:
                        break
                while end < min(len(text), len(form) - shift) and text[end] == form[end + shift]:
                    end += 1
                if _is_telling(text, (start, end), form, shift):
                    covered = max(covered, end)
                    yield start, end


def _letters(text: str) -> bytes:
    """The ASCII letters, but for those that spell a line's end in a string."""
    return text.encode("ascii", "ignore").translate(None, _MAY_BE_IN_A_BREAK)


def _in_hex(value: str) -> Iterator[str]:
    """In one run, byte by byte as `od` and `openssl` print it, and in pairs as `xxd` does."""
    data = value.encode(errors="replace")
    pairs = data.hex(" ", -2), f"{data[:1].hex()} {data[1:].hex(' ', -2)}"
    for form in (data.hex(), data.hex(" "), data.hex(":"), *pairs):
        yield from (form, form.upper())
    yield "".join(f"\\x{byte:02x}" for byte in data)


def _is_telling(text: str, span: Span, form: str, shift: int) -> bool:
    """Not if it is only what two values have in common, such as `https://` or `localhost:5432`."""
    start, end = span
    piece = text[start:end]
    if len(piece) >= _SURE_PIECE:
        return True
    if len(piece) < _SHORTEST_PIECE_OF_WORDS and _WORDS.fullmatch(piece):
        return False
    goes_on = (start + shift > 0 and text[start - 1 : start].isalnum()) or (
        end + shift < len(form) and text[end : end + 1].isalnum()
    )
    splits_a_word = any(
        0 < at < len(form) and form[at - 1 : at + 1].isalnum()
        for at in (start + shift, end + shift)
    )
    return not goes_on and (splits_a_word or 2 * len(piece) >= len(form))

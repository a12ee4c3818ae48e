"""Recorded text as a scene can show it, and the time that it takes to read."""

from __future__ import annotations

import re
import unicodedata

from wcwidth import iter_graphemes, wcswidth

from gapreel.timeline.secrets import REDACTED

BAR = "█"
"""A run of these is drawn as a black bar. Unlike the marker, it can be cut anywhere."""
MS_PER_CHARACTER = 40
"""About 250 words a minute, the pace of silent reading."""

_LOOKED_AT = 2000
_ESCAPES = re.compile(r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b]*(?:\x07|\x1b\\))")
_HIDDEN = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
# An agent's green tick must not look like a verdict.
_PLAIN_SIGNS = str.maketrans({BAR: "▓", "✅": "✓", "🟢": "●", "🟩": "■", "💚": "♥", "❎": "×"})
_MARKDOWN = re.compile(
    r"^ *(?:#{1,6} |```.*)|`|\*\*(?=\w[^*\n]*\*\*)|(?<=[\w.:!`])\*\*(?!\w)", re.M
)
_BULLET = re.compile(r"^ *[-*] ", re.MULTILINE)
_QUOTED = re.compile("(?<=“)[^“”]+(?=”)")
_SENTENCE_END = re.compile(r"[.!?](?= |$)|[。！？]")


def width(text: str) -> int:
    """In columns. A wide character also takes twice as long to read."""
    return len(text) if text.isascii() else max(wcswidth(text), 0) or len(text)


def prose(text: str) -> str:
    """On one line, with nothing that would move or reorder what is around it."""
    return " ".join(_HIDDEN.sub(" ", _barred(_ESCAPES.sub("", text[:_LOOKED_AT]))).split())


def without_markdown(text: str) -> str:
    return _MARKDOWN.sub("", _BULLET.sub("• ", text[:_LOOKED_AT]))


def code(line: str) -> str:
    """What a reader of the file could not see is spelt out, since it may be the whole change."""
    line = _barred(line[:_LOOKED_AT].removesuffix("\r").expandtabs(4))
    return _HIDDEN.sub(lambda found: f"<U+{ord(found[0]):04X}>", unicodedata.normalize("NFC", line))


def head(text: str, columns: int) -> str:
    """As much of its beginning as fits, in whole characters."""
    if text.isascii():
        return text[:columns]
    end = 0
    for cluster in iter_graphemes(text):
        if (columns := columns - max(1, width(cluster))) < 0:
            break
        end += len(cluster)
    return text[:end]


def cut(text: str, columns: int) -> str:
    """It ends with a sentence, a clause or a word if that costs little, and then an ellipsis."""
    if width(text) <= columns:
        return text
    kept = head(text, columns - 2)
    ends = [found.end() for found in _SENTENCE_END.finditer(text, 0, len(kept) + 1)]
    if ends := [end for end in ends if len(kept) * 0.5 <= end <= len(kept)]:
        return f"{kept[: ends[-1]]} …"
    start, end = len(kept) * 3 // 4, len(kept) + 1
    if (space := text.rfind(", ", start, end)) < 0:
        space = text.rfind(" ", start, end)
    return f"{kept[:space] if space > 0 else kept}…"


def cut_quoting(text: str, columns: int) -> str:
    """What it quotes gives way before what it says of that."""
    for most in (48, 34):
        if width(text) > columns:
            text = _QUOTED.sub(lambda found: cut(found[0], most), text)  # noqa: B023
    return cut(text, columns)


def cut_name(name: str, columns: int) -> str:
    """A path or a test's name, whose last part says the most."""
    while width(name) > columns and (found := re.match(r"…?.+?(?=/|::| > | › )", name[1:])):
        name = f"…{name[1 + found.end() :]}"
    return cut(name, columns)


def first_sentence(text: str) -> str:
    return text[: found.end()] if (found := _SENTENCE_END.search(text)) else text


def as_written(text: str) -> str:
    """For a subtitle, a chapter or a voice."""
    return re.sub(f"{BAR}+", REDACTED, text)


def _barred(text: str) -> str:
    return text.translate(_PLAIN_SIGNS).replace(REDACTED, BAR * 6)

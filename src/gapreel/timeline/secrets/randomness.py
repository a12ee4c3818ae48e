"""Telling what a generator made from what a person named.

Entropy cannot: `getElementsByTagName` has as much as a token of its length. So a word is
costed twice, as syllables and as throws of a die, and the cheaper story wins.
"""

from __future__ import annotations

import math
import re
import string
from functools import lru_cache
from itertools import pairwise

# The bits that a letter costs after another, a row for each of a to z. They were counted over
# the words in Python's standard library and in a Linux system's C headers.
_ROWS = """
95449759596343959343668769 37573789358278469546389959 38573893594468269463589979
47751777289587479546578779 57435569799553857234967579 48764399299474369455489959
58682864399463569446589998 29972899398767389564698979 55445559998452369543959796
49771899598968369956389999 46661777399664679736595989 37752769298398379855579949
25762799399658439957589999 48433539497686489833569979 76457669687542649355455999
38763586597387349354598959 97877999699696879669199999 38652769397655369544568959
59582774396677449732487969 48672794299677469345597759 54464569599443849333999899
28781789398868459777997999 28663783299684469458895999 46363598498657639752899579
66685679499544429534786987 38881898499679589988799975
"""
_PAIR_BITS = {
    (first, second): int(bits)
    for first, row in zip(string.ascii_lowercase, _ROWS.split(), strict=True)
    for second, bits in zip(string.ascii_lowercase, row, strict=True)
}
_FIRST_LETTER_BITS = 4.4
_DIGIT_BITS = 3.8
_SEAM_BITS = 4.5
"""Between two pieces that nothing separates, as in `camelCase` or `utf8`."""
_ODD_BITS = 2.0
"""For a piece of one or two letters, or of capitals, which names seldom join to another."""
_ENOUGH = 96

PIECE = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|[0-9]+")
_RUN = re.compile(r"[A-Za-z0-9]+")
_CLASSES = ((re.compile("[a-z]"), 26), (re.compile("[A-Z]"), 26), (re.compile("[0-9]"), 10))


@lru_cache(maxsize=4096)
def _letter_bits(piece: str) -> float:
    return _FIRST_LETTER_BITS + sum(map(_PAIR_BITS.__getitem__, pairwise(piece.lower())))


def surprise(word: str) -> float:
    """By how many bits chance explains a word better than language does.

    It is about 2 a character for a generated value, and below 0 for most names.
    """
    word = word[:_ENOUGH]
    alphabet = sum(size for kind, size in _CLASSES if kind.search(word))
    as_language, characters = 0.0, 0
    for run in _RUN.findall(word):
        characters += len(run)
        as_language -= _SEAM_BITS
        for piece in PIECE.findall(run):
            bits = _DIGIT_BITS * len(piece) if piece[0].isdigit() else _letter_bits(piece)
            is_odd = piece.isalpha() and (len(piece) < 3 or piece.isupper()) and piece != run
            as_language += _SEAM_BITS + bits + _ODD_BITS * is_odd
    return as_language - characters * math.log2(alphabet or 1)


def is_random(word: str) -> bool:
    """Whether a long word is generated, with nothing else to go by."""
    if surprise(word) < 10 + 0.25 * min(len(word), _ENOUGH):
        return False
    # An alphabet that is spelt out, or a filler, is no language either.
    head = word[:_ENOUGH]
    return sum(0 <= ord(b) - ord(a) <= 1 for a, b in pairwise(head)) < len(head) // 2

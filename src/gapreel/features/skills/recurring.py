"""Sequences that recur in many runs of symbols, each found once and at its full length.

Counting every sub-sequence would cost their square, and list a habit of six steps ten times. A
sequence is grown instead, from one symbol outwards, for as long as that makes it less likely to
be chance. The places that it covers seed no other.
"""

from __future__ import annotations

from array import array
from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from math import log

REACH = 3
"""How far on a sequence's next symbol may be, so two others may come between."""
SHORTEST = 3
# In a library of a dozen steps no symbol is rare. Growth judges as if it had this many more.
_UNSEEN = 2000
_TRIES = 8
_MOST_COMPARED = 200
_NOTHING = -1


@dataclass(frozen=True)
class Occurrence:
    run: int
    first: int
    last: int
    """Indexes in its run."""


@dataclass(frozen=True)
class Recurring:
    symbols: tuple[int, ...]
    occurrences: list[Occurrence]
    """In the order of the runs."""


@dataclass
class _Match:
    symbols: list[int]
    places: list[list[int]]
    """For each occurrence, where each symbol is."""


def recurring(
    runs: Sequence[Sequence[int]], least_runs: int, is_wanted: Callable[[Sequence[int]], bool]
) -> Iterator[Recurring]:
    """Those that spare most steps come first."""
    text = _Text(runs, least_runs)
    found = [match for match in text.matches() if is_wanted(match.symbols)]
    found.sort(key=lambda match: -(len(match.places) - 1) * (len(match.symbols) - 1))
    told = bytearray(len(text.symbols))
    best: list[tuple[set[int], int]] = []
    for match in found:
        places, symbols = list(chain.from_iterable(match.places)), set(match.symbols)
        rarest = text.rarest(match.symbols)
        # One that is mostly made of better ones is their variant, as where a step of one failed.
        is_variant = 5 * sum(told[place] for place in places) > 3 * len(places) or any(
            (rarest in other and len(symbols & other) > 1)
            or 2 * len(symbols & other) > max(len(symbols), 4)
            for other, times in best[:_MOST_COMPARED]
            if times >= 4 * len(match.places)
        )
        if not is_variant:
            best.append((symbols, len(match.places)))
            for place in places:
                told[place] = 1
            yield Recurring(tuple(match.symbols), list(map(text.occurrence, match.places)))


def _spread(groups: Sequence[Sequence[int]]) -> Counter[int]:
    """In how many each symbol is. With `map`, the count would never let another thread run."""
    return Counter(chain.from_iterable(set(group) for group in groups))


class _Text:
    """All runs end to end, without the symbols that too few of them have."""

    def __init__(self, runs: Sequence[Sequence[int]], least_runs: int) -> None:
        self._least_runs = least_runs
        spread = _spread(runs)
        self.symbols = [_NOTHING] * REACH
        self._indexes = array("i", self.symbols)
        self._starts: list[int] = []
        self._places: dict[int, array[int]] = defaultdict(lambda: array("i"))
        for run in runs:
            self._starts.append(len(self.symbols))
            for index, symbol in enumerate(run):
                if spread[symbol] >= least_runs and symbol != self.symbols[-1]:
                    self._places[symbol].append(len(self.symbols))
                    self.symbols.append(symbol)
                    self._indexes.append(index)
            self.symbols += [_NOTHING] * REACH
            self._indexes.extend([_NOTHING] * REACH)
        self._size = sum(map(len, self._places.values()))
        self._rarity = {symbol: -log(len(places)) for symbol, places in self._places.items()}

    def occurrence(self, places: list[int]) -> Occurrence:
        return Occurrence(self._run(places[0]), self._indexes[places[0]], self._indexes[places[-1]])

    def rarest(self, symbols: Sequence[int]) -> int:
        return max(symbols, key=self._rarity.__getitem__)

    def matches(self) -> Iterator[_Match]:
        covered = bytearray(len(self.symbols))
        seen: set[tuple[int, ...]] = set()
        for seed in sorted(self._places, key=self._rarity.__getitem__):
            for _ in range(_TRIES):
                symbols = self._grown(seed, covered)
                # From a common symbol it may have run into a rare sequence, and has only part.
                rarest = self.rarest(symbols)
                if len(self._places[seed]) > 4 * len(self._places[rarest]):
                    symbols = self._grown(rarest, covered)
                if len(symbols) < 2 or symbols in seen:
                    break
                seen.add(symbols)
                match = _Match(list(symbols), self._everywhere(symbols))
                if not self._is_habit(match):
                    break
                for place in chain.from_iterable(match.places):
                    covered[place] = 1
                if len(symbols) >= SHORTEST:
                    yield match

    def _grown(self, seed: int, covered: bytearray) -> tuple[int, ...]:
        text, symbols, rarity = self.symbols, [seed], self._rarity[seed]
        firsts = lasts = [place for place in self._places[seed] if not covered[place]]
        size, merit = self._size + _UNSEEN, float("-inf")
        while len(firsts) >= self._least_runs:
            # An occurrence stops at its neighbour, or a loop would be one sequence of many turns.
            ahead = zip(lasts, [*firsts[1:], len(text)], strict=True)
            behind = zip(firsts, [-1, *lasts[:-1]], strict=True)
            after = [text[at + 1 : min(at + 1 + REACH, end)] for at, end in ahead]
            before = [text[at - 1 : max(at - 1 - REACH, end, 0) : -1] for at, end in behind]
            options = [
                (self._merit(n, len(symbols) + 1, rarity + self._rarity[s], size), near[s], way, s)
                for way, windows in ((1, after), (-1, before))
                for near in [Counter(window[0] for window in windows if window)]
                for s, n in self._in_reach(windows, near).items()
                if n >= self._least_runs and s != _NOTHING
            ]
            for gain, _, way, symbol in sorted(options, reverse=True):
                if gain <= merit:
                    return tuple(symbols)
                windows = after if way > 0 else before
                kept = [at for at, window in enumerate(windows) if symbol in window]
                # Once it is whole, it gives up no occurrence for what comes along by chance.
                by_chance = len(firsts) * REACH * len(self._places[symbol]) / self._size
                is_worth = len(symbols) < SHORTEST or len(kept) >= min(len(firsts), 2 * by_chance)
                if is_worth and self._is_widespread([firsts[at] for at in kept]):
                    break
            else:
                break
            merit, rarity = gain, rarity + self._rarity[symbol]
            steps = [windows[at].index(symbol) + 1 for at in kept]
            firsts, lasts = [firsts[at] for at in kept], [lasts[at] for at in kept]
            if way > 0:
                symbols.append(symbol)
                lasts = [at + step for at, step in zip(lasts, steps, strict=True)]
            else:
                symbols.insert(0, symbol)
                firsts = [at - step for at, step in zip(firsts, steps, strict=True)]
        return tuple(symbols)

    @staticmethod
    def _in_reach(windows: list[list[int]], near: Counter[int]) -> dict[int, int]:
        """Of the symbols that come next, not those that only come after one that does."""
        counts = _spread(windows)
        return {symbol: n for symbol, n in counts.items() if 4 * near[symbol] >= n}

    @staticmethod
    def _merit(times: int, length: int, rarity: float, size: int) -> float:
        """How unlikely it is that any sequence of such symbols is so frequent by chance, in nats.

        That is the Poisson tail of its count, less what it takes to name the sequence.
        """
        surprise = rarity + length * log(size)
        expected = log(size) - surprise + (length - 1) * log(REACH)
        return times * (log(times) - expected - 1) - surprise

    def _everywhere(self, symbols: tuple[int, ...]) -> list[list[int]]:
        """Sought from its rarest symbol, so that a rare sequence costs little."""
        text, found, end = self.symbols, [], 0
        pivot = symbols.index(self.rarest(symbols))

        def follow(at: int, rest: tuple[int, ...], way: int) -> Iterator[int]:
            for symbol in rest:
                window = text[at + way : max(at + way * (REACH + 1), 0) : way]
                if symbol not in window:
                    return
                at += way * (window.index(symbol) + 1)
                yield at

        before, after = symbols[:pivot][::-1], symbols[pivot + 1 :]
        for at in self._places[symbols[pivot]]:
            if at > end:
                places = [*reversed([*follow(at, before, -1)]), at, *follow(at, after, 1)]
                if len(places) == len(symbols) and places[0] > end:
                    found.append(places)
                    end = places[-1]
        return found

    def _is_habit(self, match: _Match) -> bool:
        """It is beyond chance, or it is nearly all that some of its symbols are ever used for."""
        if not self._is_widespread([places[0] for places in match.places]):
            return False
        times, rarity = len(match.places), sum(self._rarity[each] for each in match.symbols)
        uses = Counter(match.symbols)
        devoted = sum(3 * times * n >= 2 * len(self._places[each]) for each, n in uses.items())
        # Two rare symbols do meet twice by chance, though seldom with nothing else between.
        is_tight = times > 2 or all(p[-1] - p[0] < len(p) for p in match.places)
        return devoted >= (2 if is_tight else 3) or (
            self._merit(times, len(match.symbols), rarity, self._size) > log(self._size)
        )

    def _is_widespread(self, places: list[int]) -> bool:
        runs = set()
        for place in places:
            runs.add(self._run(place))
            if len(runs) >= self._least_runs:
                return True
        return False

    def _run(self, place: int) -> int:
        return bisect_right(self._starts, place) - 1

"""Lengths of time in words, at the edges between units."""

import pytest

from gapreel.durations import fine_length, length, round_length


@pytest.mark.parametrize(
    ("ms", "said"),
    [
        (20, ("20 ms", "0.0 s", "0.1 s")),
        (960, ("960 ms", "1.0 s", "1 s")),
        (59_600, ("59.6 s", "59.6 s", "1 min 0 s")),
        (59_960, ("1 min 0 s",) * 3),
        (3_599_600, ("1 h 0 min",) * 3),
        (7_380_000, ("2 h 3 min",) * 3),
    ],
)
def test_no_figure_reaches_the_next_unit(ms, said):
    assert (fine_length(ms), length(ms), round_length(ms)) == said

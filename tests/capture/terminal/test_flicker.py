"""Which changes of a terminal's screen are only a spinner's."""

from gapreel.capture.terminal.cells import Line, Style
from gapreel.capture.terminal.flicker import ScreenFlicker
from gapreel.capture.terminal.rows import Screen


def judged(*states):
    """Each state is the number of the top row, and the text of the last."""
    judge = ScreenFlicker()
    texts = ([*map(str, range(top, top + 20)), last] for top, last in states)
    screens = ([Line(((text, Style()),)) for text in rows] for rows in texts)
    return [judge.is_flicker(Screen(500 * n, 80, lines)) for n, lines in enumerate(screens)]


def test_a_spinner_is_known_again_after_output_has_scrolled_by():
    spun = judged((0, "| wait"), (0, "/ wait"), (0, "- wait"), (50, "| wait"), (50, "/ wait"))
    assert spun == [False, False, True, False, True]


def test_typing_is_no_flicker_even_where_the_last_command_was_typed():
    typed = [(top, "$ " + word[:n]) for top, word in [(0, "make"), (50, "test")] for n in range(5)]
    assert not any(judged(*typed))

import pytest

from gapreel.ingest.exit_screen import ExitScreen

ENTER, LEAVE = b"\x1b[?1049h", b"\x1b[?1049l"


def shown_ms(*pieces, is_alone=False, session_end_ms=None):
    screen = ExitScreen()
    for number, data in enumerate(pieces, 1):
        screen.printed(data, 100 * number)
    return screen.shown_ms(is_alone=is_alone, session_end_ms=session_end_ms)


@pytest.mark.parametrize("cut", range(1, len(LEAVE)))
def test_it_begins_as_the_display_is_left_however_the_output_is_divided(cut):
    assert shown_ms(ENTER, LEAVE[:cut], LEAVE[cut:], b"Resume with", is_alone=True) == 300


def test_a_display_that_stays_or_comes_back_leaves_none():
    assert shown_ms(b"an answer", is_alone=True) is None
    assert shown_ms(ENTER, LEAVE, b"an editor", ENTER, is_alone=True) is None


def test_in_a_script_only_what_is_printed_before_the_session_ends_is_the_agents():
    quitting = ENTER, LEAVE, b"Resume with"
    assert shown_ms(*quitting) is None
    assert shown_ms(*quitting, b"\x1b[?25h\r\n", session_end_ms=350) == 200
    assert shown_ms(*quitting, b"1 failed", session_end_ms=350) is None

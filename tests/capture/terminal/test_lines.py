"""The masked rows that the emulator hands over to be kept."""

import os
import random
import subprocess

import pytest

from gapreel.capture.terminal import theme
from gapreel.capture.terminal.cells import Style
from gapreel.capture.terminal.emulator import LONGEST_UPDATE_S, Emulator
from gapreel.timeline.scrub import Scrubber
from tests.support.components import require_program

SECRET = "walrus-pickle-thunder-marmot"
BEGIN, END = "\x1b[?2026h", "\x1b[?2026l"


def after(output, columns=20, rows=3, **options):
    emulator = Emulator(Scrubber([SECRET]), columns, rows, **options)
    emulator.feed(f"\x1b[?25l{output}".encode())
    return emulator


def texts(lines):
    return [line.text.rstrip() for line in lines]


def test_rows_that_scroll_away_are_handed_over_once_and_masked():
    emulator = after(f"first\nis {SECRET}\n\n\n")
    assert [(line.text, line.wraps) for line in emulator.scrolled_away()] == [
        ("first", False),
        ("is " + "\0" * 17, True),
        ("\0" * 11, False),
    ]
    assert emulator.scrolled_away() == []


@pytest.mark.parametrize(
    ("output", "kept"),
    [
        ("a\nb\x1b[H\x1b[2J\x1b[3Jc", ["a", "b"]),
        ("a\nb\x1b[H\x1b[Jc", ["a", "b"]),
        ("a\nb\x1bc", ["a", "b"]),
        ("a\nb\x1b[2S", ["a", "b"]),
        ("a\nb\nc\x1b[1;2r\x1b[2H\n", ["a"]),
        ("a\nb\nc\x1b[2;3r\x1b[3H\n", []),
        ("\x1b[?1049ha\nb\nc\nd\x1b[2J\x1b[?1049l", []),
    ],
)
def test_what_a_terminal_would_keep_in_its_scrollback_is_handed_over(output, kept):
    assert texts(after(output).scrolled_away()) == kept


@pytest.mark.parametrize("leaving", ["\x1b[3H" + "\n" * 30, "\x1b[2J", "\x1bc", "\x1b[9S"])
@pytest.mark.parametrize(
    "output",
    [
        f"\x1b[2H{SECRET[20:]}\x1b[1H{SECRET[:20]}",
        f"│ {SECRET[:16]} │\n│ {SECRET[16:]}     │",
        f"{SECRET[:12]}\n",
        f"is {SECRET[:6]}",
    ],
)
def test_a_secret_that_leaves_the_screen_before_any_view_is_masked(output, leaving):
    if output.startswith("is") and "\n" in leaving:
        output = f"is {SECRET[:9]}"  # A finished row that ends in fewer letters is left alone.
    shown = "".join(texts(after(output + leaving).scrolled_away()))
    assert "\0" in shown and not set(shown) - set("\0│ is")


def test_the_rest_of_a_secret_is_masked_when_its_start_was_handed_over():
    emulator = after(f"│ {SECRET[:16]} │\n", rows=1)
    emulator.scrolled_away()
    emulator.feed(f"│ {SECRET[16:]}     │\n".encode() + b"\n" * 9)
    assert emulator.scrolled_away()[0].text == "│ " + "\0" * 12 + "     │"


@pytest.mark.parametrize("edit", ["\r\x1b[3@", "\r\x1b[3P", "\r\x1b[4h...", "\r\x1b[2L"])
def test_a_secret_stays_hidden_where_an_edit_pushes_it(edit):
    shown = "".join(texts(after(f"日{SECRET}{edit}", columns=40).lines(40, 3)))
    assert "\0" in shown and not set(shown) & set(SECRET)


def test_a_row_that_has_not_changed_is_the_same_object_and_is_not_searched_again(monkeypatch):
    emulator = after("still\nmoving")
    before, searched, spans = emulator.lines(20, 3), [], Scrubber.spans
    monkeypatch.setattr(
        Scrubber, "spans", lambda own, text, *a, **k: searched.append(text) or spans(own, text)
    )
    emulator.feed(b" on")
    still, moving, _ = emulator.lines(20, 3)
    assert still is before[0] and moving.text == "moving on"
    assert searched == ["moving on"]


@pytest.mark.parametrize("learn", [Scrubber.add, Scrubber.add_word])
def test_an_unchanged_row_is_masked_once_its_secret_is_learnt(learn):
    scrubber = Scrubber()
    emulator = Emulator(scrubber, 20, 3)
    emulator.feed(b"got quince\n")
    assert emulator.lines(20, 3)[0].text == "got quince"
    learn(scrubber, "quince")
    assert emulator.lines(20, 3)[0].text == "got " + "\0" * 6


@pytest.mark.parametrize(
    "lines",
    [
        ["$ cat .env", *["PORT=1"] * 20, "MAILER=@@"],
        ["$ ls", *["file"] * 20, "Your new token:", "@@"],
        ["$ ls", "Made 2 tokens:", "@@"],
        ["(3s · 80 tokens) Your new token:", "@@"],
    ],
)
def test_earlier_lines_count_for_as_long_as_they_tell_of_a_secret(lines):
    output = "\n".join([*lines, ""]).replace("@@", "Walrus77x!Q")
    assert texts(after(output, columns=40).lines(40, 3))[1].endswith("\0" * 11)


@pytest.mark.parametrize("piece", [1, 1000])
@pytest.mark.parametrize("begin", [BEGIN, "\x1b[?7;2026h", BEGIN + BEGIN])
def test_the_old_picture_stays_until_a_synchronized_update_ends(begin, piece):
    emulator, data = after("old", clock=lambda: 0), f"{begin}\x1b[2J\x1b[Hnew".encode()
    for start in range(0, len(data), piece):
        emulator.feed(data[start : start + piece])
        assert texts(emulator.lines(20, 3))[0] == "old"
    emulator.feed(f"{END}{BEGIN}\rnext".encode())
    assert texts(emulator.lines(20, 3))[0] == "new"


@pytest.mark.parametrize("limit", ["time", "size", "missing bytes"])
def test_an_update_that_never_ends_is_shown_all_the_same(limit):
    now = [0.0]
    emulator = after(f"old{BEGIN}\rnew", clock=lambda: now[0])
    now[0] = LONGEST_UPDATE_S * 0.9
    emulator.feed(BEGIN.encode())
    if limit == "time":
        now[0] = LONGEST_UPDATE_S
    else:
        emulator.feed(b"\x1b]0;a title\x07" * 100_000 if limit == "size" else b"\0")
    assert texts(emulator.lines(20, 3))[0] == "new"


@pytest.mark.parametrize(
    ("edit", "papers"),
    [
        ("\x1b[K", ["..##", "...."]),
        ("\x1b[1K", ["###.", "...."]),
        ("\x1b[X", ["..#.", "...."]),
        ("\x1b[J", ["..##", "####"]),
        ("\x1b[2J", ["####", "####"]),
        ("\x1b[P", ["...#", "...."]),
        ("\x1b[@", ["..#.", "...."]),
        ("\x1b[L", ["####", "...."]),
        ("\x1b[M", ["....", "####"]),
        ("\x1b[S", ["....", "####"]),
        ("\x1b[T", ["####", "...."]),
        ("\n\n", ["....", "####"]),
        ("\x1bM", ["####", "...."]),
        ("\x1b[2J\x1b[m\x1b[P\x1b[B\x1b[@", ["###.", "##.#"]),
    ],
)
def test_an_edit_leaves_the_background_colour_and_no_other_attribute(edit, papers):
    lines = after(f"abcd\x1b[1;3H\x1b[4;7;31;44m{edit}", columns=4, rows=2).lines(4, 2)
    signs = {Style(): ".", Style(paper=theme.BLUE): "#"}
    rows = ["".join(signs[style] for _, style in line.cells()) for line in lines]
    assert [row.ljust(4, ".") for row in rows] == papers


@pytest.mark.parametrize("piece", [1, 1000])
@pytest.mark.parametrize(
    "emoji", ["🇳🇴", "🧑\u200d🚀", "👋🏿", "⚠\ufe0f", "🏃\u200d♀\ufe0f", "🏳\ufe0f\u200d🌈"]
)
def test_an_emoji_of_several_parts_takes_two_cells(emoji, piece):
    emulator, data = after(""), f"a{emoji}{emoji}b\x1b[7Gc".encode()
    for start in range(0, len(data), piece):
        emulator.feed(data[start : start + piece])
    cells = emulator.lines(20, 3)[0].cells()
    assert [text for text, _ in cells] == ["a", emoji, "", emoji, "", "b", "c"]


def test_overwriting_half_of_a_wide_character_blanks_the_other():
    assert texts(after("日本語\x1b[2Gx\x1b[5Gy").lines(20, 3))[0] == " x本y"


def random_edits(chance):
    """Without what tmux does otherwise than xterm: it keeps the column when lines are inserted
    or deleted, forgets the colour when a wrap scrolls, and edits past the edge before a wrap."""
    edits = []
    for _ in range(25):
        count = chance.randint(1, 3)
        edit = chance.choice(
            [
                *(f"\x1b[{count}{final}" for final in "@ABCDPSTX"),
                *(f"\x1b[{count}{final}\r" for final in "LM"),
                *(f"\x1b[{count - 1}{final}" for final in "JK"),
                *("\r\n", "\x1bM", "\x1bD", "\t", "\b", "\x1b7\x1b[H\x1b8"),
                *["".join(chance.choices("abc .", k=chance.randint(1, 30)))] * 6,
            ]
        )
        place = f"\x1b[{chance.randint(1, 4 if edit.isprintable() else 6)};{chance.randint(2, 9)}H"
        edits.append(f"{place}\x1b[4{chance.choice('1249')}m{edit}{chance.choice('xyz')}")
    return "".join(edits)


@pytest.mark.parametrize("seed", range(8))
def test_random_edits_leave_the_same_text_and_backgrounds_as_in_tmux(seed, tmp_path):
    output = random_edits(random.Random(seed))
    # tmux leaves blanks at a row's end out of a capture, whatever their colour.
    output += "\x1b[m" + "".join(f"\x1b[{y + 1};20H|" for y in range(6))
    (tmp_path / "output").write_text(output + "\x1b]2;done\x07")
    tmux = [require_program("tmux"), "-S", "socket", "-f", "/dev/null"]
    script = (
        "stty raw; cat output; until tmux display -p '#T' | grep -qx done; do sleep 0.02; done;"
        "tmux capture-pane -ep >captured; tmux wait -S captured; sleep 60"
    )
    options = {"cwd": tmp_path, "env": {"PATH": os.environ["PATH"]}, "timeout": 60}
    try:
        subprocess.run([*tmux, "new", "-d", "-x20", "-y6", script], check=True, **options)
        subprocess.run([*tmux, "wait", "captured"], check=True, **options)
    finally:
        subprocess.run([*tmux, "kill-server"], **options)
    theirs = after((tmp_path / "captured").read_text().removesuffix("\n"), rows=6).lines(20, 6)
    ours = after(output, rows=6).lines(20, 6)
    assert [line.runs for line in ours] == [line.runs for line in theirs]

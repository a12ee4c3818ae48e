import random

import numpy as np
import pytest
from PIL import ImageChops, features

from gapreel.capture.terminal import theme
from gapreel.capture.terminal.cells import Scene, Strip, Style, cells_of
from gapreel.capture.terminal.layout import MARGIN, SIZE, STATUS_HEIGHT, TITLE_HEIGHT, Metrics
from gapreel.capture.terminal.painter import Painter
from gapreel.capture.terminal.tiles import OPAQUE, PIXEL, Tiles
from gapreel.media import typeface


def painted(text, size=18, **style):
    metrics, cells = Metrics.of(size), cells_of(text, Style(**style))
    pixels = np.zeros((metrics.cell_height, metrics.cell_width * len(cells)), PIXEL)
    Tiles(metrics, 0).paint(cells, pixels)
    return pixels


@pytest.mark.parametrize("size", [8, 13, 18, 22])
def test_lines_and_blocks_run_unbroken_from_edge_to_edge(size):
    ink = OPAQUE | theme.TEXT
    assert (painted("─┬┼┴━─", size) == ink).all(axis=1).any()
    assert (np.vstack([painted(c, size) for c in "│├┼┤┃"]) == ink).all(axis=0).any()
    assert (painted("███", size) == ink).all()
    assert ((painted("▀", size) == ink) ^ (painted("▄", size) == ink)).all()


def test_every_box_block_and_braille_character_draws_something():
    for code in [*range(0x2500, 0x25A0), *range(0x2801, 0x2900, 7)]:
        assert (painted(chr(code)) != OPAQUE).any(), hex(code)


def test_the_signs_of_a_transcript_need_no_system_font():
    fonts = [typeface.monospace(18, bold=bold) for bold in (False, True)]
    assert all(typeface.has_glyph(font, sign) for font in fonts for sign in "✓✗●◆•…–·")
    assert not typeface.has_glyph(fonts[0], "日")


@pytest.fixture
def no_system_fonts(monkeypatch):
    monkeypatch.setattr(typeface, "_OUTLINE_FONTS", ())
    monkeypatch.setattr(typeface, "_COLOUR_FONTS", ())


def test_the_signs_of_agents_need_no_system_font(no_system_fonts):
    box = painted("\ue123")
    for sign in "⏵⏸⏺⎿✢✳✶✻✽∗◐◑◯◉○◻◼☐☒✔✘⚠⧉※↯⎇↵↳★∴⛁⛶▸›❯":
        assert (painted(sign) != OPAQUE).any() and not np.array_equal(painted(sign), box), sign
    assert np.array_equal(painted("🇳🇴"), painted("NO"))


def test_italics_lean_to_the_right():
    def lean(pixels):
        ink = np.argwhere((pixels & 255) > 128)
        return ink[ink[:, 0] == ink[:, 0].min(), 1].mean() - ink[-1, 1]

    assert lean(painted("|", italic=True)) > lean(painted("|")) + 1.5


@pytest.mark.parametrize(("whole", "first"), [("🇳🇴", "🇳🇿"), ("🧑\u200d🚀", "🧑"), ("👋🏿", "👋")])
def test_a_flag_or_a_joined_emoji_is_one_picture(whole, first):
    if not (features.check("raqm") and typeface.emoji_font("👋")):
        pytest.skip("no emoji font is installed, or nothing to shape it with")
    assert painted(whole).shape == painted(first).shape
    assert not np.array_equal(painted(whole), painted(first))


def picture_of(text, columns):
    nothing = Strip([], [])
    scene = Scene(columns, 50, nothing, [cells_of(text, Style(0x00FF00))], nothing)
    return Painter().paint(scene, as_band=False).pixels


@pytest.mark.parametrize("columns", [237, 238, 300, 594])
def test_the_last_column_of_a_wide_terminal_is_drawn(columns):
    for last in "█W":
        pixels = picture_of(last.rjust(columns), columns).astype(int)
        _, xs = np.nonzero(pixels[:, :, 1] > pixels[:, :, 0] + 30)
        assert xs.min() >= MARGIN + 2 * (columns - 1)


@pytest.mark.parametrize("rows", [62, 63, 90, 200])
def test_every_row_of_a_tall_terminal_is_drawn(rows):
    def picture(y, text):
        body = [cells_of(text if n == y else "x", Style()) for n in range(rows)]
        return Painter().image(Scene(80, rows, Strip([], []), body, Strip([], [])))

    plain = picture(0, "x")
    for text in ("W", "█", "⠿", "╭", "日"):
        first, last = (ImageChops.difference(plain, picture(y, text)) for y in (0, rows - 1))
        assert TITLE_HEIGHT < first.getbbox()[3] < last.getbbox()[3] < SIZE.height - STATUS_HEIGHT


def test_letters_are_not_condensed_for_columns_that_are_empty():
    assert np.array_equal(picture_of("short", 400), picture_of("short", 237))


def test_characters_that_no_font_has_share_a_neutral_box(no_system_fonts):
    assert (painted("日") != OPAQUE).any()
    assert np.array_equal(painted("日"), painted("本"))


def test_a_system_font_draws_what_the_bundled_one_lacks():
    if typeface.fallback_font("日") is None:
        pytest.skip("no CJK font is installed")
    assert not np.array_equal(painted("日"), painted("本"))


def test_a_combining_mark_is_drawn_on_its_letter():
    assert np.array_equal(painted("e\u0301"), painted("é"))
    assert not np.array_equal(painted("x\u0302"), painted("x"))


def test_rows_that_scroll_look_just_as_if_they_were_painted_afresh():
    chance, painter, rows = random.Random(3), Painter(), []
    for _ in range(60):
        texts = chance.choices(
            ["", "same", "same", f"row {len(rows)}"], k=chance.choice([1, 3, 30])
        )
        rows += [cells_of(text, Style()) for text in texts]
        scene = Scene(108, 26, Strip([], []), rows[-chance.choice([20, 26]) :], Strip([], []))
        assert painter.image(scene).tobytes() == Painter().image(scene).tobytes()

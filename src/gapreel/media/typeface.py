"""The bundled fonts, and the system's fonts for the characters that they lack.

Symbols.ttf holds the arrows, shapes, dingbats and technical signs of Noto Sans Symbols, Symbols 2
and Math that JetBrains Mono lacks. It was cut from them and merged with fontTools.
"""

from __future__ import annotations

from functools import cache, lru_cache
from pathlib import Path

from PIL import Image, ImageDraw, ImageFont
from PIL.ImageFont import FreeTypeFont

# JetBrains Mono's proportions, as fractions of the font size.
ADVANCE = 0.6
CAP_HEIGHT = 0.73

_FOLDER = Path(__file__).with_name("fonts")
_SYMBOLS = str(_FOLDER / "Symbols.ttf")
_NEVER_A_CHARACTER = "\U0010ffff"

# Pillow looks for a file name in the platform's font folders. Colour fonts are bitmaps that
# load at certain sizes only.
_COLOUR_FONTS = (("NotoColorEmoji.ttf", 109), ("Apple Color Emoji.ttc", 64), ("seguiemj.ttf", 64))
_OUTLINE_FONTS = tuple(
    (name, 64)
    for name in (
        "DejaVuSansMono.ttf",
        "DejaVuSans.ttf",
        "NotoSansCJK-Regular.ttc",
        "NotoSansSymbols2-Regular.ttf",
        "wqy-microhei.ttc",
        "Menlo.ttc",
        "Arial Unicode.ttf",
        "seguisym.ttf",
        "msyh.ttc",
        "malgun.ttf",
    )
)
# Labels need no grid, so proportional fonts come first. Each is a regular and a bold file.
_LABEL_FONTS = (
    ("NotoSansArabic-Regular.ttf", "NotoSansArabic-Bold.ttf"),
    ("DejaVuSans.ttf", "DejaVuSans-Bold.ttf"),
    ("NotoSansCJK-Regular.ttc", "NotoSansCJK-Bold.ttc"),
    ("NotoSansDevanagari-Regular.ttf", "NotoSansDevanagari-Bold.ttf"),
    ("NotoSansThai-Regular.ttf", "NotoSansThai-Bold.ttf"),
    ("segoeui.ttf", "segoeuib.ttf"),
    *((name, name) for name, _ in _OUTLINE_FONTS),
    (_SYMBOLS, _SYMBOLS),
)


@lru_cache(maxsize=32)
def monospace(size: int, *, bold: bool = False) -> FreeTypeFont:
    """The bundled font. The basic layout draws no ligatures and is the same everywhere."""
    path = _FOLDER / f"JetBrainsMono-{'Bold' if bold else 'Regular'}.ttf"
    return ImageFont.truetype(path, size, layout_engine=ImageFont.Layout.BASIC)


def has_glyph(font: FreeTypeFont, character: str) -> bool:
    """Pillow cannot read a font's character map, so compare with the missing-glyph sign."""
    return _impression(font, character) != _missing_sign(font)


def fallback_font(character: str) -> FreeTypeFont | None:
    """The bundled symbols or an installed font, if it has this character."""
    for name, size in ((_SYMBOLS, 64), *_OUTLINE_FONTS, *_COLOUR_FONTS):
        font = _installed(name, size)
        if font is not None and has_glyph(font, character):
            return font
    return None


def emoji_font(emoji: str) -> FreeTypeFont | None:
    """An installed font that draws all of this emoji as one picture, in colour."""
    for name, size in _COLOUR_FONTS:
        font = _installed(name, size)
        if font is not None and has_glyph(font, emoji[0]):
            font = _shaping(font, size)
            if font.getlength(emoji) < 1.5 * font.getlength(emoji[0]):
                return font
    return None


def label_font(
    character: str, size: int, *, bold: bool, prefer_colour: bool
) -> FreeTypeFont | None:
    """An installed font with this character, at this size unless it is in colour. It shapes."""
    colour = [(name, only, only) for name, only in _COLOUR_FONTS]
    outline = [(name, 64, size) for pair in _LABEL_FONTS for name in pair[bold::-1]]
    for name, tried_size, wanted_size in colour + outline if prefer_colour else outline + colour:
        font = _installed(name, tried_size)
        if font is not None and has_glyph(font, character):
            return _shaping(font, wanted_size)
    return None


@lru_cache(maxsize=32)
def _shaping(font: FreeTypeFont, size: int) -> FreeTypeFont:
    """Pillow's default layout is Raqm, if it finds the FriBiDi library."""
    return ImageFont.truetype(font.path, size)


@cache
def _installed(name: str, size: int) -> FreeTypeFont | None:
    try:
        return ImageFont.truetype(name, size, layout_engine=ImageFont.Layout.BASIC)
    except OSError:
        return None


@lru_cache(maxsize=32)
def _missing_sign(font: FreeTypeFont) -> bytes:
    return _impression(font, _NEVER_A_CHARACTER)


def _impression(font: FreeTypeFont, character: str) -> bytes:
    side = round(font.size)
    image = Image.new("L", (side, side))
    ImageDraw.Draw(image).text((0, side * 0.8), character, 255, font, anchor="ls")
    return image.tobytes()

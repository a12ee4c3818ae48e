"""Drawing the band: a step's caption, how far the run has got, and the chip of a cut wait."""

from __future__ import annotations

from collections.abc import Sequence

from PIL import Image, ImageDraw

from gapreel.durations import round_length
from gapreel.features.reels.demo import look
from gapreel.features.reels.demo.captions import Caption, Wait
from gapreel.features.reels.demo.look import Layout
from gapreel.media import lettering


def draw_band(
    layout: Layout, caption: Caption, wait: Wait | None, steps: int, failed: Sequence[int]
) -> Image.Image:
    """`failed` holds the numbers of the steps that failed."""
    px, (width, height) = layout.px, layout.band
    is_red = caption.result == "failed"
    band = Image.new("RGB", layout.band, look.ALARM if is_red else look.PANEL)
    _draw_progress(band, px(4), caption.number, steps, failed)
    left, right = px(24), width - px(24)
    if wait:
        right = _draw_chip(band, layout, f"waited {round_length(wait.cut_ms)}", right) - px(16)
    if not caption.number:
        title = lettering.line(caption.text, px(22), right - left)
        title.draw(band, left, height / 2 + px(10), look.MUTED)
        return band
    look.draw_sign(band, caption.result, left, px(24), px(36))
    left += px(54)
    label = lettering.line(caption.text, px(25), bold=True)
    if label.width > right - left:
        label = lettering.line(caption.text, px(20), right - left, bold=True)
    label.draw(band, left, px(40), look.TEXT)
    for text, colour in _details(caption, steps):
        detail = lettering.line(text, px(17))
        if left + detail.width <= right:
            detail.draw(band, left, px(66), look.TEXT if is_red else colour)
        left += round(detail.width) + px(22)
    return band


def _details(caption: Caption, steps: int) -> list[tuple[str, str]]:
    is_plain = caption.result in ("ok", "info")
    details = [
        (f"{caption.number}/{steps}", look.MUTED),
        ("" if is_plain else caption.result[:20], look.colour_of(caption.result)),
        (caption.witness, look.GOOD if caption.witness == "observed" else look.DOUBTFUL),
        (caption.took and f"took {caption.took}", look.MUTED),
    ]
    return [detail for detail in details if detail[0]]


def _draw_progress(
    band: Image.Image, thick: int, number: int, steps: int, failed: Sequence[int]
) -> None:
    band.paste(look.RULE, (0, 0, band.width, thick))
    if number:
        band.paste(look.NOTE, (0, 0, band.width * number // steps, thick))
    for each in failed:
        if each <= number:
            left = band.width * (each - 1) // steps
            band.paste("#ff4552", (left, 0, max(left + 2, band.width * each // steps), thick))


def _draw_chip(band: Image.Image, layout: Layout, text: str, right: int) -> int:
    """Gives its left edge."""
    px = layout.px
    words = lettering.line(text, px(19), bold=True)
    width, height, fine = round(words.width) + px(54), px(36), look.FINE
    chip = Image.new("RGBA", (width * fine, height * fine))
    pen = ImageDraw.Draw(chip)
    pen.rounded_rectangle((0, 0, chip.width - 1, chip.height - 1), chip.height / 2, look.DOUBTFUL)
    for start in (14, 23):
        corners = [(start, 11), (start + 9, 18), (start, 25)]
        pen.polygon([(px(x * fine), px(y * fine)) for x, y in corners], look.PAGE)
    chip = chip.reduce(fine)
    band.paste(chip, (right - width, px(24)), chip)
    words.draw(band, right - width + px(39), px(49), look.PAGE)
    return right - width

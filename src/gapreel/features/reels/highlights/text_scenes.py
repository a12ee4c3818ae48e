"""Drawing the cards that are made of words and numbers."""

from __future__ import annotations

from gapreel.features.reels.demo import look
from gapreel.features.reels.highlights.cards import (
    Checked,
    Claim,
    Listing,
    Poster,
    Tally,
    Verdict,
)
from gapreel.features.reels.highlights.page import (
    BOTTOM,
    INK,
    LEFT,
    RIGHT,
    SMALL,
    TOP,
    WASH,
    Block,
    Page,
    centred,
)
from gapreel.media import lettering

_WIDTH = RIGHT - LEFT
_PAD = 32


def draw_poster(page: Page, card: Poster) -> None:
    banner = BOTTOM - 124
    room = banner - TOP - 24
    ask = Block(card.text, (60, 54, 48, 44, 40, 36, 32), _WIDTH, room, bold=True)
    page.paragraph(ask, LEFT, TOP + (room - ask.height) * 0.4, look.TEXT)
    word, tone = card.verdict
    page.panel((LEFT, banner, RIGHT, BOTTOM - 4), WASH[tone])
    middle = banner + 60
    page.sign(tone, LEFT + _PAD, middle, 64)
    page.write(word, LEFT + _PAD + 88, middle, 54, INK[tone], bold=True)
    page.write_before(card.facts, RIGHT - _PAD, middle, 32, look.TEXT)


def draw_claim(page: Page, card: Claim) -> None:
    below = 84 * bool(card.doubt)
    words = Block(card.text, (52, 46, 42, 38, 34, 30), _WIDTH - 44, BOTTOM - TOP - below)
    top = centred(words.height + below)
    page.panel((LEFT, top, LEFT + 8, top + words.height), look.MUTED, 4)
    bottom = page.paragraph(words, LEFT + 44, top, look.TEXT)
    if card.doubt:
        page.sign("doubtful", LEFT + 44, bottom + 56, 42)
        page.write(card.doubt, LEFT + 104, bottom + 56, 36, look.DOUBTFUL, bold=True)


def draw_checked(page: Page, card: Checked) -> None:
    word, tone = card.result
    left, inner = LEFT + _PAD, _WIDTH - 2 * _PAD
    is_crowded = len(card.failing) > 1 or bool(card.others and card.failing)
    names = [
        Block(
            name,
            (30, 26) if is_crowded else (46, 40, 36, 30),
            inner - 56,
            82 if not at else 1,
            bold=True,
        )
        for at, name in enumerate(card.failing)
    ]
    message = Block(
        card.message, (28, SMALL) if is_crowded else (36, 32, 28), inner - 56 * bool(names), 88
    )
    body = sum(name.height + 8 for name in names) + message.height + 48 * len(card.others)
    body += 8 * is_crowded
    headline = min(160 if names else 220 if body else 280, BOTTOM - TOP - 108 - body)
    height = 84 + headline + body + 24 * bool(body)
    top = centred(height)
    page.panel((LEFT, top, RIGHT, top + height), look.PANEL)
    page.panel((LEFT, top, RIGHT, top + 84), WASH[tone])
    page.fill((LEFT, top + 60, RIGHT, top + 84), WASH[tone])
    page.sign(tone, left, top + 42, 44)
    end = page.write(word, left + 60, top + 42, 34, INK[tone], bold=True)
    page.write(
        card.command * bool(card.counts), end + 32, top + 42, 30, look.TEXT, right=RIGHT - _PAD
    )
    top += 84
    page.arrivals.append(top)

    counts = [(f"{each.text} {each.detail}", INK[each.tone]) for each in card.counts]
    counts = counts or [(card.command or "A check failed", look.TEXT)]
    columns = sum(len(text) + 1.5 for text, _ in counts) - 1.5
    size, end = min(headline // 2 - 4, int(inner / columns / 0.61)), left
    for text, colour in counts:
        end = page.write(text, end, top + headline / 2, size, colour, bold=True) + size * 0.9
    top += headline
    page.arrivals.append(top)

    for name in names:
        page.sign("bad", left, top + name.leading / 2, 34)
        top = page.paragraph(name, left + 56, top, look.TEXT) + 8
        if name is names[0]:
            top = page.paragraph(message, left + 56, top, look.BAD) + 8 * is_crowded
    if not names:
        top = page.paragraph(message, left, top, look.TEXT)
    for other in card.others:
        page.sign(other.tone, left, top + 24, 34)
        end = page.write_before(other.detail, RIGHT - _PAD, top + 24, 30, INK[other.tone])
        page.write(other.text, left + 56, top + 24, 30, look.TEXT, right=end - 24)
        page.arrivals.append(top := top + 48)


def draw_listing(page: Page, card: Listing) -> None:
    row = 80
    height = row * len(card.items) + 72 * bool(card.rest)
    top = centred(height)
    page.panel((LEFT, top, RIGHT, top + height), look.PANEL)
    for at, item in enumerate(card.items):
        if at:
            page.fill((LEFT, top, RIGHT, top + 2), look.RULE)
        end: float = RIGHT - _PAD + 18
        for word in item.detail.split()[::-1]:
            colour = {"+": page.added, "−": look.BAD}.get(word[0], look.MUTED)
            end = page.write_before(word, end - 18, top + row / 2, 30, colour)
        size = 36 if lettering.line(item.text, 36).width < end - LEFT - 2 * _PAD else 30
        page.write(item.text, LEFT + _PAD, top + row / 2, size, look.TEXT, right=end - 20)
        page.arrivals.append(top := top + row)
    page.write(card.rest, LEFT + _PAD, top + 30, 30, look.MUTED)


def draw_tally(page: Page, card: Tally) -> None:
    gap, height = 20, 270
    width = (_WIDTH + gap) / len(card.items) - gap
    top = centred(height + 72 * bool(card.rest))
    size = min(104, int((width - 40) / 0.6 / max(len(item.text) for item in card.items)))
    for at, item in enumerate(card.items):
        left = LEFT + at * (width + gap)
        page.panel((left, top, left + width, top + height), look.PANEL)
        for text, middle, type_size, colour in (
            (item.text, 108, size, look.TEXT),
            (item.detail, 206, 32, look.MUTED),
        ):
            start = left + (width - lettering.line(text, type_size).width) / 2
            page.write(text, start, top + middle, type_size, colour, bold=colour == look.TEXT)
    if card.rest:
        page.sign("bad", LEFT, top + height + 52, 36)
        page.write(card.rest, LEFT + 54, top + height + 52, 32, look.BAD)
        page.arrivals.append(top + height)


def draw_verdict(page: Page, card: Verdict) -> None:
    word, tone = card.verdict
    left, inner = LEFT + _PAD, _WIDTH - 2 * _PAD
    is_told = any(item.detail for item in card.warnings)
    count = len(card.warnings) + bool(card.reason)
    sizes, room = ((38, 34, 30), 210) if count == 1 else ((32, 28, SMALL), 90 if count == 2 else 72)
    details = [Block(item.detail, sizes, inner - 56, room) for item in card.warnings]
    below = sum(60 + each.height for each in details) if is_told else -(-len(details) // 2) * 50
    below += 20 * bool(below)
    banner = 220 if not below else 170 if count == 1 else 130 if below < 300 else 100
    room = min(BOTTOM - TOP - banner - below - 24, 200)
    reason = Block(card.reason, (42, 36, 32, 28), inner, room)
    height = banner + reason.height + (24 if below else 48) * bool(card.reason)
    top = centred(height + below)
    page.panel((LEFT, top, RIGHT, top + height), WASH[tone])
    side = round(banner * 0.56)
    size = min(round(banner * 0.5), int((inner - side * 1.3) / 0.61 / len(word)))
    page.sign(tone, left, top + banner / 2, side)
    page.write(word, left + side * 1.3, top + banner / 2, size, INK[tone], bold=True)
    page.arrivals.append(top + banner)
    page.paragraph(reason, left, top + banner, look.TEXT)
    top += height + 20
    for at, (item, detail) in enumerate(zip(card.warnings, details, strict=True)):
        start = left if is_told else left + at % 2 * inner / 2
        page.sign("doubtful", start, top + 26, 36)
        page.write(item.text, start + 56, top + 26, 32, look.DOUBTFUL, bold=True)
        if is_told:
            top = page.paragraph(detail, left + 56, top + 50, look.TEXT) + 10
        elif at % 2:
            page.arrivals.append(top := top + 50)

import random
from itertools import accumulate, pairwise

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from gapreel.media.canvas import Canvas
from gapreel.media.encoder import Encoder
from gapreel.media.picture import Picture, Size


def test_a_screen_that_scrolls_in_uneven_steps_stores_little_more_than_the_new_lines(tmp_path):
    chance, size = random.Random(1), Size(1920, 1080)
    page, font = Image.new("RGBA", (1920, 1400), "white"), ImageFont.load_default(13)
    for top in range(0, page.height, 23):
        line = "".join(chance.choices("abcdefghijklmnop   ", k=300))
        ImageDraw.Draw(page).text((0, top), line, "black", font)
    canvas, encoder, offsets = Canvas(size), Encoder(tmp_path / "video.flv", size), []
    for at_ms, top in enumerate(accumulate([0, 12, 27, 18, 30, 11, 25, 14, 29, 20])):
        canvas.paint(Picture(np.asarray(page)[top : top + size.height]))
        offsets.append(encoder.store(canvas, at_ms, key=not at_ms))
    encoder.close()
    key, *scrolled = (after - before for before, after in pairwise(offsets))
    assert sum(scrolled) / len(scrolled) < key / 10

import numpy as np
import pytest

from gapreel.media.canvas import Canvas
from gapreel.media.jpeg import planes
from gapreel.media.picture import Picture, Size
from gapreel.media.stills import canvas_image


def flat(width, height, value=255):
    return np.full((height, width, 4), value, np.uint8)


def noise(width, height, seed=0):
    return np.random.default_rng(seed).integers(0, 256, (height, width, 4), np.uint8)


def lit_box(canvas):
    return canvas_image(canvas).convert("L").point(lambda value: 255 * (value > 128)).getbbox()


@pytest.mark.parametrize("size", [Size(62, 2), Size(62, 6), Size(1366, 768)])
def test_colours_are_those_of_bt601_whatever_the_alpha(size):
    canvas, pixels = Canvas(size), noise(*size)
    canvas.paint(Picture(pixels))
    blue, green, red, _ = np.moveaxis(pixels / 255, 2, 0)
    light = 0.299 * red + 0.587 * green + 0.114 * blue
    luma, *chroma = planes(canvas.frame)
    assert np.abs(luma - (16 + 219 * light)).max() < 1.5
    for plane, exact in zip(chroma, ((blue - light) / 1.772, (red - light) / 1.402), strict=True):
        mean = exact.reshape(size.height // 2, 2, -1, 2).mean(axis=(1, 3))
        assert np.abs(plane - (128 + 224 * mean)).max() < 2


@pytest.mark.parametrize(("grey", "luma"), [(0, 16), (128, 126), (255, 235)])
def test_greys_take_no_tint(grey, luma):
    canvas = Canvas(Size(64, 4))
    canvas.paint(Picture(flat(64, 4, grey)))
    assert [np.unique(plane).tolist() for plane in planes(canvas.frame)] == [[luma], [128], [128]]


def test_only_the_cells_that_changed_are_reported():
    canvas, pixels = Canvas(Size(200, 100)), flat(200, 100)
    canvas.paint(Picture(pixels))
    assert not canvas.paint(Picture(pixels)).any()
    pixels[99, 199] = pixels[17, 33] = 0
    assert np.argwhere(canvas.paint(Picture(pixels))).tolist() == [[1, 2], [6, 12]]


@pytest.mark.parametrize("width", [256, 224, 200, 198])
def test_a_change_is_found_in_its_cell_however_the_picture_lies_on_the_grid(width):
    canvas, chance = Canvas(Size(256, 100)), np.random.default_rng(width)
    canvas.paint(Picture(flat(width, 76)))
    left, top = canvas.place(0, 0)
    for y, x in [(0, 0), (75, width - 1), *chance.integers(0, (76, width), (20, 2)).tolist()]:
        band = flat(width, 2)
        band[y % 2, x] = 0
        for pixels in (band, flat(width, 2)):
            changed = canvas.paint(Picture(pixels, y - y % 2))
            assert np.argwhere(changed).tolist() == [[(top + y) // 16, (left + x) // 16]]


@pytest.mark.parametrize("size", [Size(200, 100), Size(201, 101)])
def test_bands_give_the_same_canvas_as_the_whole_picture(size):
    canvas, after = Canvas(size), noise(*size, seed=1)
    canvas.paint(Picture(noise(*size)))
    for top, bottom in [(0, 2), (2, 6), (6, 38), (38, size.height)]:
        assert canvas.paint(Picture(after[top:bottom], top)).any()
    assert not canvas.paint(Picture(after)).any()


def test_a_smaller_picture_is_centred_and_a_larger_one_is_scaled_to_fit():
    canvas = Canvas(Size(200, 100))
    canvas.paint(Picture(flat(200, 100)))
    canvas.paint(Picture(flat(100, 60)))
    assert lit_box(canvas) == (50, 20, 150, 80)
    canvas.paint(Picture(flat(400, 400)))
    assert lit_box(canvas) == (50, 0, 150, 100)


@pytest.mark.parametrize(
    ("first", "size"), [((1, 1), (2, 2)), ((641, 481), (642, 482)), ((5120, 2880), (4096, 2304))]
)
def test_any_first_size_gives_a_canvas_that_players_take(first, size):
    canvas = Canvas(Size(*first))
    canvas.paint(Picture(flat(*first)))
    assert canvas.size == size
    assert lit_box(canvas) == (0, 0, *size)

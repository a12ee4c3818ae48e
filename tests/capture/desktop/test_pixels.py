"""Pixels are right, and stay so, whether or not the X server shares memory."""

import os
from contextlib import closing
from mmap import mmap

import pytest

from gapreel.capture.desktop.framing import Rect
from gapreel.capture.desktop.x11 import xcb
from gapreel.capture.desktop.x11.connection import connect
from gapreel.capture.desktop.x11.pixels import PixelReader
from tests.capture.desktop.painter import painting
from tests.capture.desktop.stage import colours, desktop_of
from tests.support.xserver import x_server


def drop_descriptors(monkeypatch):
    """As a socket does that is forwarded from another machine."""
    send = xcb.Socket.send

    def forward(self, opcode, detail, body, fds, asks):
        for fd in fds:
            os.close(fd)
        return send(self, opcode, detail, body, (), asks)

    monkeypatch.setattr(xcb.Socket, "send", forward)


@pytest.mark.parametrize("memory", ["shared", "not offered", "not carried"])
def test_a_picture_that_is_kept_is_never_drawn_over(memory, monkeypatch):
    options = ("-extension", "MIT-SHM") if memory == "not offered" else ()
    if memory == "not carried":
        drop_descriptors(monkeypatch)
    with (
        x_server(320, 200, options=("-noreset", *options)) as server,
        painting(server) as painter,
        closing(connect(desktop_of(server))) as x,
    ):
        window, reader, kept = painter.window(0, 0, 320, 200), PixelReader(x), {}
        with pytest.raises(xcb.XError):
            reader.read(x.root, Rect(0, 0, 321, 200))
        for colour in range(1, 13):
            painter.fill(window, colour)
            pixels = reader.read(x.root, Rect(0, 0, 320, 16 * colour))
            assert (colours(pixels) == colour).all()
            if colour == 1:
                assert isinstance(pixels.base.base.obj, mmap) == (memory == "shared")
            if colour % 2:
                kept[colour] = pixels[2:]
        assert all((colours(rows) == colour).all() for colour, rows in kept.items())

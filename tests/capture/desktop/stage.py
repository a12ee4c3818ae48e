"""A screening that keeps what it is shown, and things to put on an X display."""

import subprocess
import threading
from contextlib import contextmanager

import numpy as np

from gapreel.capture.desktop import Desktop, list_targets, open_source
from tests.support.components import require_program
from tests.support.install import eventually
from tests.support.xserver import running

RED, GREEN, BLUE, YELLOW = 0xFF0000, 0x00FF00, 0x0000FF, 0xFFFF00


def colours(pixels):
    """BGRA bytes as one 0xRRGGBB number per pixel."""
    return pixels.view(np.uint32)[..., 0] & 0xFFFFFF


class Audience:
    """Puts bands together as a canvas would, and holds the source to the rules for them."""

    def __init__(self, bands=True):
        self.bands = bands
        self.pictures = []
        self.view = None
        self.lost = None

    def show(self, picture, taken_at):
        assert picture.pixels.flags.c_contiguous
        rows = colours(picture.pixels)
        if picture.top is None:
            view = rows
        else:
            view, bottom = self.view.copy(), picture.top + len(rows)
            assert self.bands
            assert picture.top % 2 == 0
            assert bottom % 2 == 0 or bottom == len(view)
            view[picture.top : bottom] = rows
        self.pictures.append(picture)
        self.view, self.lost = view, None

    def takes_bands(self, size):
        return self.bands and self.size == size

    def lose(self, reason):
        self.lost = reason

    @property
    def size(self):
        return None if self.view is None else self.view.shape[::-1]

    def is_all(self, colour):
        return self.lost is None and (self.view == colour).all()

    def ever_saw(self, colour):
        return any((colours(picture.pixels) == colour).any() for picture in self.pictures)

    def box_of_all_but(self, colour):
        """Left, top, right and bottom, or None."""
        rows, columns = np.nonzero(self.view != colour)
        return (columns.min(), rows.min(), columns.max(), rows.max()) if len(rows) else None


def desktop_of(server):
    return Desktop(server.display, server.xauthority, wayland=False)


@contextmanager
def filming(server, kind, ref=None, audience=None):
    audience = audience or Audience()
    audience.source = open_source(kind, ref, desktop_of(server))
    try:
        audience.source.start(audience)
        yield audience
    finally:
        audience.source.stop()


def source_threads():
    return [each for each in threading.enumerate() if each.name.startswith("desktop-")]


def run(server, program, *arguments):
    command = [require_program(program), *map(str, arguments)]
    done = subprocess.run(command, env=server.env, check=True, capture_output=True, timeout=30)
    return done.stdout.decode().strip()


def ref_titled(server, title):
    def find():
        targets = list_targets(desktop_of(server))
        return next((t.ref for t in targets if t.kind == "window" and t.title == title), None)

    return eventually(find)


@contextmanager
def xterm(server, title, colour, geometry, app="XTerm", ink=None):
    """One flat colour unless it has `ink`. Yields its ref."""
    paper, ink = f"#{colour:06x}", f"#{colour if ink is None else ink:06x}"
    command = [require_program("xterm"), "-class", app, "-T", title, "-geometry", geometry]
    command += ["-bg", paper, "-fg", ink, "-cr", ink, "-ms", "white", "-bw", "0", "-e", "cat"]
    with running(command, server.env):
        yield ref_titled(server, title)

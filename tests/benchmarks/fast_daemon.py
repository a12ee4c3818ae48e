"""The real daemon, except that its clock can be put forward and its screen is a scripted page."""

import random
import subprocess
import sys
import threading
import time
from contextlib import contextmanager

_WORDS = "order invoice customer shipped pending total amount widget gadget refund parcel"
_STEP_PX = 10


@contextmanager
def fast_daemon(user, width, height):
    """Gives `play(wait_ms, pictures)`: let time pass, then scroll at 30 pictures a second."""
    from tests.support.install import eventually  # Kept out of the memory that is measured.

    command = [sys.executable, "-m", __name__, str(width), str(height)]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, env=user.env, **pipes) as daemon:

        def play(wait_ms, pictures=0):
            print(wait_ms, pictures, file=daemon.stdin, flush=True)
            assert daemon.stdout.readline()

        try:
            eventually((user.home / "daemon.json").exists)
            yield play
        finally:
            daemon.kill()


class _Page:
    """A source of dense text. It wraps around, so that it is no larger after eight hours."""

    masking = "none"

    def __init__(self, width, height):
        import numpy as np
        from PIL import Image, ImageDraw, ImageFont

        from gapreel.media.picture import Size

        self.size, self.ahead_s, self._top = Size(width, height), 0, 0
        page = Image.new("RGBA", (width, 2 * height), "white")
        draw, font, chance = ImageDraw.Draw(page), ImageFont.load_default(13), random.Random(1)
        for top in range(0, page.height, 22):
            draw.text((8, top), " ".join(chance.choices(_WORDS.split(), k=26)), "black", font)
        self._pixels = np.concatenate([np.asarray(page), np.asarray(page)[:height]])

    def monotonic(self):
        return time.monotonic() + self.ahead_s

    def wall(self):
        return time.time() + self.ahead_s

    def start(self, screening):
        self._screening = screening
        self._show()

    def stop(self):
        pass

    def play(self, wait_ms, pictures):
        self.ahead_s += wait_ms / 1000
        for _ in range(pictures):
            due = self.monotonic() + 1 / 30
            self._top = (self._top + _STEP_PX) % (2 * self.size.height)
            self._show()
            self.ahead_s += max(0, due - self.monotonic())

    def _show(self):
        from gapreel.media.picture import Picture

        picture = Picture(self._pixels[self._top : self._top + self.size.height])
        self._screening.show(picture, self.monotonic())


def _serve(width, height):
    from gapreel.daemon import life
    from gapreel_sdk.home import Home

    listen = life.listen

    def stand_in(*arguments):
        """Not before the daemon has set up its process, as it does ahead of its own imports."""
        from gapreel.features.recordings import sources
        from gapreel.recording import clock, open_recordings

        page = _Page(width, height)
        open_recordings.Clock = lambda: clock.Clock(page.monotonic, page.wall)
        sources.open_source = lambda *_: page
        threading.Thread(target=_obey, args=[page], daemon=True).start()
        return listen(*arguments)

    life.listen = stand_in
    life.serve(Home(), detached=True)


def _obey(page):
    for line in sys.stdin:
        page.play(*map(int, line.split()))
        print(flush=True)


if __name__ == "__main__":
    _serve(*map(int, sys.argv[1:]))

"""Textual's pilot, with waits for what is on the screen."""

import asyncio
import functools
import time
from contextlib import asynccontextmanager

from gapreel.tui.app import Browser
from gapreel_sdk.home import Home
from tests.support.install import PATIENCE_S


def in_a_loop(test):
    @functools.wraps(test)
    def run(*args, **kwargs):
        asyncio.run(test(*args, **kwargs))

    return run


class Driver:
    def __init__(self, pilot):
        self.app, self.pilot, self.press = pilot.app, pilot, pilot.press

    def _strips(self):
        return self.app.screen._compositor.render_strips()

    @property
    def text(self):
        return "\n".join(strip.text for strip in self._strips())

    def styled(self, test):
        """The text whose style passes the test."""
        segments = (segment for strip in self._strips() for segment in strip)
        return "".join(each.text for each in segments if each.style and test(each.style))

    @property
    def green(self):
        return self.styled(lambda style: style.color and style.color.number in (2, 10))

    @property
    def marked(self):
        """The tab that is in view, and then the row or the link under the cursor."""
        return self.styled(lambda style: style.reverse)

    async def until(self, condition):
        deadline = time.monotonic() + PATIENCE_S
        while not condition():
            assert time.monotonic() < deadline, self.text
            await asyncio.sleep(0.02)

    async def sees(self, *texts, without=()):
        def is_so():
            text = self.text
            return all(each in text for each in texts) and not any(w in text for w in without)

        await self.until(is_so)

    async def is_on(self, text):
        await self.until(lambda: text in self.marked)


@asynccontextmanager
async def opened(user, recording_id=None, size=(150, 40)):
    async with Browser(Home(user.home), "test", recording_id).run_test(size=size) as pilot:
        yield Driver(pilot)

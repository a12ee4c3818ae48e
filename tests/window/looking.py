"""Using the window as a person does, and reading what it shows."""

import io
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import numpy as np
from PIL import Image
from playwright.sync_api import Error, expect

import gapreel.window
from tests.support.components import require
from tests.support.install import PATIENCE_S
from tests.support.staged import SIZE, number_in

WINDOW = Path(gapreel.window.__file__).parent
AXE = WINDOW / "node_modules" / "axe-core" / "axe.min.js"


@contextmanager
def tab(browser, **options):
    """A page in a browser profile of its own, on which no script may fail or raise a dialog."""
    expect.set_options(timeout=PATIENCE_S * 500)
    with browser.new_context(**{"viewport": {"width": 1280, "height": 800}} | options) as context:
        context.set_default_timeout(PATIENCE_S * 500)
        faults = []
        context.on("weberror", lambda fault: faults.append(fault.error.stack))
        context.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
        yield context.new_page()
        assert faults == []


def sign_in(page, install, recording_id=None):
    page.goto(install.client().window_link(recording_id).url)
    expect(page.locator(".indicator")).not_to_be_empty()
    return page


def go(page, place):
    page.goto(f"{page.url.partition('#')[0]}#{place}")


def button(scope, name):
    return scope.get_by_role("button", name=name, exact=True)


def step(page, name):
    return page.get_by_role("listbox").get_by_role("option", name=name)


def chosen_step(page):
    return page.get_by_role("listbox").get_by_role("option", selected=True)


def verdict(page):
    return page.get_by_role("region", name="Verdict").get_by_role("heading")


def number_shown(screenshot):
    """What the staged picture in an element spells, read from the screen."""
    shot = Image.open(io.BytesIO(screenshot)).convert("RGB")
    scale = min(shot.width / SIZE.width, shot.height / SIZE.height)
    left, top = (shot.width - SIZE.width * scale) / 2, (shot.height - SIZE.height * scale) / 2
    picture = shot.crop((left, top, shot.width - left, shot.height - top)).resize(SIZE)
    return number_in(np.asarray(picture))


def expect_picture(element, number):
    deadline, shown = time.monotonic() + PATIENCE_S / 2, None
    while shown != number:
        assert time.monotonic() < deadline, f"It shows {shown}: {element.page.inner_text('main')}"
        with suppress(Error):  # The element was replaced while it was being looked at.
            shown = number_shown(element.screenshot())


def overflows(page):
    """Whether the page, or its view, has to be scrolled sideways."""
    boxes = "[document.documentElement, document.querySelector('main')]"
    return page.evaluate(f"{boxes}.some((box) => box.scrollWidth > box.clientWidth)")


def load_axe(page):
    require(AXE.exists(), "axe-core", f"npm --prefix {WINDOW} install")
    page.evaluate(AXE.read_text(encoding="utf-8"))


def examine(page):
    found = page.evaluate("axe.run({resultTypes: ['violations']})")["violations"]
    serious = [each for each in found if each["impact"] in ("serious", "critical")]
    assert [(each["id"], each["nodes"][0]) for each in serious] == []
    assert not overflows(page)


def tab_to(page, target):
    for _ in range(80):
        if target.evaluate("(element) => element === document.activeElement"):
            return
        page.keyboard.press("Tab")
    raise AssertionError(f"Tab never reaches {target}")

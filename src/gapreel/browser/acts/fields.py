"""Acts that put something into a field, which may be a secure one."""

from __future__ import annotations

import asyncio
from functools import partial

from gapreel.browser.acts import labels
from gapreel.browser.acts.act import Act
from gapreel.browser.acts.element import Element
from gapreel.browser.acts.files import read_uploads
from gapreel.browser.acts.landing import lands_with, once_ready
from gapreel.browser.elements.scripts import DESCRIBE
from gapreel_sdk import arguments as a
from gapreel_sdk.errors import GapreelError

# Playwright's CSS also matches in other shadow roots, where an id may be used again.
_PLACE = f"(all, css) => all.findIndex((each) => ({DESCRIBE})(each).css === css)"
_NOT_TYPED = ("color", "date", "datetime-local", "month", "range", "time", "week")
"""The inputs that Playwright sets with a script."""
# Keys go to whichever frame has the focus by then, and another site's can take it. Nor may the
# browser keep the value, to put it back when the page is returned to.
_INSERT = """(field, value) => {
    if (field.type !== "password") field.autocomplete = "off";
    field.focus();
    const isFocused = field.getRootNode().activeElement === field;
    return isFocused && field.ownerDocument.execCommand("insertText", false, value);
}"""


async def fill(act: Act, asked: a.BrowserFill) -> None:
    if (asked.value is None) == (asked.secret is None):
        raise GapreelError(
            "invalid_request",
            "A field is filled with one thing.",
            "Give `value`, or the name of a stored `secret`.",
        )
    element = await _control(act)
    if not element.is_field:
        raise GapreelError(
            "browser_failed",
            f"A <{element.locators.tag}> is not a field.",
            "Name the field itself; browser_snapshot shows it as a textbox.",
        )
    label, value = f"Enter {labels.field(element)}", asked.value or ""
    act.has_typed = True
    if asked.secret:
        return await _fill_secret(act, element, label, asked.secret)
    # The owner confirms nothing, and a private value is hidden whatever the field.
    matters = bool(value) and not (act.is_private and act.caller.is_owner)
    if is_secure := matters and await act.acts.observers.is_secure(act.tab, element):
        act.step.withhold("value")
        act.confirm(f"Fill in the secure field {labels.quoted(element)}", {})
    if is_secure or (value and act.is_private):
        await _hide(act, element, value)
    label = label if value else f"Clear {labels.quoted(element)}"
    if element.locators.type in _NOT_TYPED:
        return await act.do(label, once_ready(act, element, partial(element.handle.fill, value)))
    lands_with(act, "Input.insertText", "rawKeyDown")
    return await act.do(label, element.fill(value, act.actionable_ms))


async def select(act: Act, asked: a.BrowserSelect) -> None:
    element = await _control(act)
    chosen = ", ".join(f"“{value}”" for value in asked.values) or "nothing"
    if await act.acts.observers.is_secure(act.tab, element):
        act.step.withhold("values")
        act.confirm(f"Choose in the secure field {labels.quoted(element)}", {})
        chosen = "an option"
    if act.is_private:
        await _hide(act, element, asked.values[0])
        chosen = "an option"
    choose = partial(element.handle.select_option, asked.values)
    choosing = once_ready(act, element, choose, options=asked.values)
    await act.do(f"Choose {chosen} in {labels.quoted(element)}", choosing)


async def upload(act: Act, asked: a.BrowserUpload) -> None:
    element, page = await _control(act), await act.page()
    files = await asyncio.to_thread(read_uploads, asked.paths, act.caller.cwd, act.acts.home)
    names = ", ".join(file.name for file in files) or "no file"
    act.step.act.arguments["paths"] = [str(file.path) for file in files]
    listed = [f"{file.path} ({len(file.content):,} bytes)" for file in files]
    act.confirm(f"Upload {names}", {"files": [*listed]}, [file.digest for file in files])
    payloads = [file.payload() for file in files]

    async def give() -> None:
        if element.locators.type == "file":
            return await element.handle.set_input_files(payloads)
        act.has_landed = lambda: False
        async with page.expect_file_chooser(timeout=act.actionable_ms) as chooser:
            await element.handle.click(timeout=act.actionable_ms)
        act.has_landed = lambda: True
        return await (await chooser.value).set_files(payloads)

    await act.do(f"Upload {names}", give())


async def _control(act: Act) -> Element:
    """Playwright would follow a label to its field, so it is the field that has to be judged."""
    element = await act.find()
    if element.control_css:
        alike = element.frame.locator(element.control_css)
        place = await alike.evaluate_all(_PLACE, element.control_css)
        return act.aim(await Element.of(alike.nth(max(place, 0))))
    return element


async def _fill_secret(act: Act, element: Element, label: str, name: str) -> None:
    def require_privacy() -> None:
        if act.watch.hold.relays or any(tab.scripted for tab in act.watch.probes):
            raise GapreelError(
                "forbidden",
                "A script or a DevTools client of yours could read the secret from this page.",
                "Disconnect it, close the tab's popups and load the page again.",
            )

    if element.locators.tag not in ("input", "textarea"):
        raise GapreelError(
            "forbidden", "A stored secret goes only into a text field.", "Name an input."
        )
    value = act.acts.secrets.for_page(name, element.frame.url)
    require_privacy()
    await _hide(act, element, value)

    async def insert() -> None:
        act.has_landed = lambda: False
        await element.handle.fill("", timeout=act.actionable_ms)
        require_privacy()
        act.has_landed = lambda: True
        act.tab.holds_secret = act.watch.had_secret = True
        if not await element.handle.evaluate(_INSERT, value):
            raise GapreelError(
                "browser_failed", "The field did not take the secret.", "Click it, and try again."
            )

    await act.do(label, insert())


async def _hide(act: Act, element: Element, value: str) -> None:
    await act.acts.observers.hide(act.tab, element, value)
    for scrubber in (act.scrubber, *(each.scrubber for each in act.step.recordings)):
        scrubber.add(value)

"""Pressing a key, which can also type, copy, paste or open a tab."""

from __future__ import annotations

import re

from gapreel.browser.acts.act import Act
from gapreel.browser.acts.element import Element
from gapreel.browser.acts.labels import quoted
from gapreel.browser.acts.locate import matches
from gapreel_sdk import arguments as a
from gapreel_sdk.errors import GapreelError

# Playwright holds down every part but the last, so each part of a chord can type or copy.
_MOVES = re.compile(
    r"(Shift\+)?(Tab|Arrow(Up|Down|Left|Right)|Home|End|Page(Up|Down))"
    r"|Enter|Escape|Backspace|Delete|(Control|Meta|ControlOrMeta)\+a"
)
_COMMAND = re.compile(r"(Control|Meta|Alt)\w*\+")
_CLIPBOARD = {
    "clip:write": re.compile(
        r"(?:^|\+)(?:(?:Key)?[cx]|Insert|Delete|Numpad0|NumpadDecimal)(?:$|\+)", re.I
    ),
    "clip:read": re.compile(r"(?:^|\+)(?:(?:Key)?v|Insert|Numpad0)(?:$|\+)", re.I),
}
_EDITING = re.compile(r"Insert|Delete|Numpad")
_ACTIVATES = re.compile(r"\+.*(Enter|Space|\s)")
# If one of any other kind has the focus, a closed shadow root hides where the keys go.
_FOCUSABLE = """(element) => element.isContentEditable || element.matches(
    "a, button, input, select, textarea, summary, video, audio, dialog, iframe, [tabindex]")"""


async def press(act: Act, asked: a.BrowserPress) -> None:
    key, page = asked.key, await act.page()
    _judge_clipboard(act, key)
    if named := await act.find_if_named():
        await named.handle.focus()
    label = f"Press {key}" + (f" in {quoted(named)}" if named else "")
    focused = await matches(page, lambda frame: frame.locator(":focus:not(iframe, body)"))
    # The innermost comes last. It may not be the one that was named, which can pass the focus on.
    target = await Element.of(focused[-1]) if focused else None
    if target and not named:
        act.aim(target)
    if target and not _MOVES.fullmatch(key):
        _judge_new_tab(act, key, target)
        act.has_typed = True
        is_secure = await act.acts.observers.is_secure(act.tab, target.handle)
        if is_secure or not await target.handle.evaluate(_FOCUSABLE):
            act.step.withhold("key")
            label = f"Type in {quoted(target)}"
            cause = f"Press a key in the secure field {quoted(target)}"
            act.confirm(cause, {}, [target.frame.url, target.locators.css])
    if act.is_private:
        label = f"Type in {quoted(target)}" if target else "Press a key"
        if target and target.is_field:
            await act.acts.observers.hide(act.tab, target.handle, key)
    await act.do(label, page.keyboard.press(key))


def _judge_clipboard(act: Act, key: str) -> None:
    if not (_COMMAND.search(key) or ("Shift" in key and _EDITING.search(key))):
        return
    if act.watch.holds_secret and not _MOVES.fullmatch(key):
        raise GapreelError(
            "forbidden",
            "The page holds a stored secret, which such a shortcut could copy.",
            "Submit the form or leave the page first.",
        )
    for scope, keys in _CLIPBOARD.items():
        # A headless browser has a clipboard of its own.
        if keys.search(key) and not act.tab.browser.headless:
            act.acts.tabs.site_policy.gate.require(act.caller, act.operation, scope)


def _judge_new_tab(act: Act, key: str, target: Element) -> None:
    opens = target.locators.tag in ("a", "area", "button", "input") and _ACTIVATES.search(key)
    if opens and not act.caller.is_owner:
        raise GapreelError(
            "forbidden",
            f"{key} here can open a tab that no session holds.",
            "Press Enter alone, or use browser_tab_new.",
        )

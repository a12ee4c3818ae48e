"""Acts on a page as a whole: going somewhere, answering its dialog, running a script in it."""

from __future__ import annotations

import json
import re
from collections.abc import Awaitable, Callable
from functools import partial

from pydantic import JsonValue

from gapreel.browser.acts import labels
from gapreel.browser.acts.act import Act
from gapreel.browser.acts.settle import NAVIGATION_S
from gapreel.timeline import events as e
from gapreel_sdk import arguments as a
from gapreel_sdk.errors import GapreelError

_LONGEST_VALUE = 20_000
_LOCAL = re.compile(r"(localhost|[\d.]+|\[::1\])([:/]|$)")
_SCHEME = re.compile(r"(?i)[a-z][a-z0-9+.-]*:(?!\d+([/?#]|$))")
_ASKS_A_SECRET = re.compile(r"(?i)pass|secret|token|\b(key|pin|code|card)\b")


def full_url(text: str) -> str:
    """As an address bar would read it."""
    return text if _SCHEME.match(text) else f"http{'' if _LOCAL.match(text) else 's'}://{text}"


async def go_to(act: Act, url: str, label: str) -> None:
    act.step.act.arguments["url"] = url
    if act.tab.barrier:
        # The question stays with the user, but its answer no longer moves this tab.
        act.tab.barrier = None
        await (await act.acts.session(act.tab)).send("Page.stopLoading")
    page = await act.page()
    go = partial(page.goto, url, wait_until="commit", timeout=NAVIGATION_S * 1000)
    await act.do(label, again_if_overtaken(go, act.settle))


async def again_if_overtaken(
    go: Callable[[], Awaitable[object]], settle: Callable[[], Awaitable[object]]
) -> None:
    """An earlier navigation, such as one that the user has just allowed, can land first."""
    from playwright.async_api import Error

    try:
        await go()
    except Error as error:
        if "interrupted by another navigation" not in error.message:
            raise
        await settle()  # The first try may still be on its way, and would overtake the second.
        await go()


async def navigate(act: Act, asked: a.BrowserNavigate) -> None:
    if asked.url:
        url = full_url(asked.url)
        return await go_to(act, url, f"Go to {labels.place(url)}")
    act.tab.barrier = None
    page = await act.page()
    moves = {"back": page.go_back, "forward": page.go_forward, "reload": page.reload}
    if asked.go != "reload":
        history = await (await act.acts.session(act.tab)).send("Page.getNavigationHistory")
        index = history["currentIndex"] + (1 if asked.go == "forward" else -1)
        if not 0 <= index < len(history["entries"]):
            raise GapreelError(
                "browser_failed", f"There is no page to go {asked.go} to.", "Give a `url`."
            )
        # A file, or a page that was kept in memory, comes back with no request to judge.
        act.acts.tabs.site_policy.admit(act.watch.hold, history["entries"][index]["url"])
    going = moves[str(asked.go)](wait_until="commit", timeout=NAVIGATION_S * 1000)
    await act.do("Reload" if asked.go == "reload" else f"Go {asked.go}", going)
    return None


async def answer(act: Act, asked: a.BrowserDialog) -> None:
    probe, dialog = act.watch.probes[act.tab], act.watch.dialog()
    if not dialog or not probe.session:
        raise GapreelError("not_found", "No dialog is open.", "Go on without answering one.")
    act.step.act.dialog = e.Dialog(type=dialog.type, message=dialog.message)
    reply: dict[str, JsonValue] = {"accept": asked.accept}
    if asked.text is not None:
        reply["promptText"] = asked.text
        if act.is_private or _ASKS_A_SECRET.search(dialog.message):
            act.step.withhold("text")
            act.scrubber.add(asked.text)
    probe.dialog = None
    verb = "Accept" if asked.accept else "Dismiss"
    label = f"{verb} “{dialog.message}”" if dialog.message else f"{verb} the dialog"
    await act.do(label, probe.session.send("Page.handleJavaScriptDialog", reply))


async def evaluate(act: Act, asked: a.BrowserEvaluate) -> JsonValue:
    page = await act.page()
    if act.watch.holds_secret:
        raise GapreelError(
            "forbidden",
            "The page holds a stored secret, so no JavaScript may run in it.",
            "Submit the form or leave the page first.",
        )
    if not act.acts.tabs.site_policy.gate.holds(act.caller, "browser:js"):
        code = act.scrubber.text(asked.expression)
        act.confirm("Run JavaScript", {"expression": code}, code=code)

    def taint() -> None:
        for tab in act.watch.probes:
            tab.scripted = True

    async def run() -> object:
        taint()
        try:
            return await page.evaluate(asked.expression)
        finally:
            # It may have been kept waiting until another document had come.
            taint()

    act.has_typed = True
    value = await act.do("Run JavaScript", run())
    await act.acts.observers.catch_up(act.tab)
    try:
        plain = json.loads(json.dumps(value, default=str))
    except (ValueError, RecursionError):
        act.notices.append("It ran, but its value refers to itself and cannot be shown.")
        return None
    return act.scrubber.value(plain, _LONGEST_VALUE)

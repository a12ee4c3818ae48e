"""The browser operation that each kind of step stands for."""

from __future__ import annotations

from collections.abc import Callable, Coroutine
from dataclasses import fields as fields_of
from typing import Any, NamedTuple

from pydantic import ValidationError

from gapreel.browser.acts import cookies, fields, keys, labels, pages, pointer
from gapreel.browser.acts.act import Act
from gapreel.browser.acts.element import Element
from gapreel.features.replay.miss import Miss
from gapreel.features.replay.spec import model as m
from gapreel_sdk import arguments as a
from gapreel_sdk import operations as o


class Cued(Act):
    """An act whose element has been found already."""

    is_brisk = True
    cue: Element | None = None

    async def find(self) -> Element:
        assert self.cue
        return self.aim(self.cue)

    async def find_if_named(self) -> Element | None:
        return self.cue and self.aim(self.cue)


class Move(NamedTuple):
    operation: o.Operation[..., Any, Any]
    body: Callable[[Act, Any], Coroutine[Any, Any, object]] | None = None
    needs: str = "enabled"
    """What its element must be."""


async def _navigate(act: Act, asked: a.BrowserNavigate) -> None:
    if asked.url and act.is_private:
        return await pages.go_to(act, asked.url, "Go to a secret address")
    return await pages.navigate(act, asked)


async def _arrive(act: Act, asked: a.BrowserTabNew) -> None:
    if not asked.url:
        await act.page()
        return act.begin("Open a tab")
    place = "a secret address" if act.is_private else labels.place(asked.url)
    return await pages.go_to(act, asked.url, f"Open {place}")


async def _close(act: Act, _: object) -> None:
    act.begin("Close the tab")
    act.acts.tabs.close(act.tab)


MOVES: dict[type[m.Step], Move] = {
    m.Navigate: Move(o.BROWSER_NAVIGATE, _navigate),
    m.NewTab: Move(o.BROWSER_TAB_NEW, _arrive),
    m.CloseTab: Move(o.BROWSER_TAB_CLOSE, _close),
    m.Click: Move(o.BROWSER_CLICK, pointer.click),
    m.Fill: Move(o.BROWSER_FILL, fields.fill),
    m.Select: Move(o.BROWSER_SELECT, fields.select),
    m.Press: Move(o.BROWSER_PRESS, keys.press),
    m.Hover: Move(o.BROWSER_HOVER, pointer.hover, "visible"),
    m.Scroll: Move(o.BROWSER_SCROLL, pointer.scroll, "visible"),
    m.Upload: Move(o.BROWSER_UPLOAD, fields.upload, "present"),
    m.Dialog: Move(o.BROWSER_DIALOG, pages.answer),
    m.Evaluate: Move(o.BROWSER_EVALUATE, pages.evaluate),
    m.ClearCookies: Move(o.BROWSER_CLEAR_COOKIES, cookies.clear_cookies),
    m.Expect: Move(o.BROWSER_EXPECT),
    m.ExpectRequest: Move(o.BROWSER_WAIT_FOR_REQUEST),
}


def call_for(step: m.Step) -> Any:
    """The operation's arguments, held to the same limits as a call's."""
    kind: Any = MOVES[type(step)].operation.arguments
    given = step.model_dump(exclude={"tab"}, exclude_none=True)
    given |= given.get("element", {})
    try:
        return kind(**{f.name: given[f.name] for f in fields_of(kind) if f.name in given})
    except ValidationError as error:
        # Its own text would repeat the value.
        found = "; ".join(f"{each['loc'][0]}: {each['msg']}" for each in error.errors())
        raise Miss("invalid_request", "a step that can be done", f"{found}.") from None


def wanted_by(step: m.Step) -> str:
    """What an assertion asks for. A parameter is named, as its value may be a secret."""
    if isinstance(step, m.ExpectRequest):
        request = " ".join(map(str, filter(None, (step.method, step.url_pattern, step.status))))
        return f"{'no' if step.absent else 'a'} request {request}"
    assert isinstance(step, m.Expect)
    text = step.text and f"{'no ' * step.absent}“{step.text}”"
    if step.param:
        text = f"{'no' if step.absent else 'the'} text of parameter {step.param}"
    return " at ".join(filter(None, (text, step.url_pattern)))

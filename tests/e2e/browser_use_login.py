"""Run in browser-use's venv: sign in to the shop as its agent would, while Gapreel films."""

import asyncio
import json
import sys
from pathlib import Path

from browser_use import BrowserSession
from browser_use.browser.events import ClickElementEvent, NavigateToUrlEvent, TypeTextEvent

import gapreel_sdk
from gapreel_sdk.cdp import AsyncBrowserRecorder
from tests.support.shop import EMAIL, PASSWORD, shop


async def sign_in(session, recorder, url):
    async def dispatch(event):
        await session.event_bus.dispatch(event)
        await event.event_result(raise_if_any=True, raise_if_none=False)

    async def find(tag, **attributes):
        state = await session.get_browser_state_summary()
        return next(
            node
            for node in state.dom_state.selector_map.values()
            if node.tag_name == tag and attributes.items() <= node.attributes.items()
        )

    async def fill(name, text):
        await dispatch(TypeTextEvent(node=await find("input", name=name), text=text))

    async def click(tag, **attributes):
        await dispatch(ClickElementEvent(node=await find(tag, **attributes)))

    async def submit():
        await click("button")
        while "Storm lantern" not in await session.get_state_as_text():  # noqa: ASYNC110
            await asyncio.sleep(0.1)

    await recorder.step("Open the shop", lambda: dispatch(NavigateToUrlEvent(url=f"{url}/login")))
    await recorder.step("Type the email", lambda: fill("email", EMAIL))
    await recorder.step(f"Type {PASSWORD}", lambda: fill("password", PASSWORD))
    await recorder.step("Show the password", lambda: click("input", id="reveal"))
    await session.take_screenshot(path="unmasked.png")
    await recorder.step("Sign in", submit)


async def film(url, launch):
    session = BrowserSession(
        **launch,
        headless=True,
        chromium_sandbox=False,
        enable_default_extensions=False,
        viewport={"width": 1280, "height": 720},
    )
    await session.start()
    try:
        async with await AsyncBrowserRecorder.start_browser_use(session) as recorder:
            await sign_in(session, recorder, url)
    finally:
        await session.kill()
    return await recorder.export("padded")


if __name__ == "__main__":
    with shop() as site:
        reel = asyncio.run(film(site.url, json.loads(sys.argv[1])))
    recording = gapreel_sdk.Client().rec_get(reel.recording_id)
    outcome = {"reel": reel.artifact.path, "source": gapreel_sdk.__file__}
    Path("outcome.json").write_text(json.dumps(outcome | {"recording": recording.model_dump()}))

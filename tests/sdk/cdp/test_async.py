"""Playwright's async API, raw sessions, and a recorder inside `gapreel run`."""

import asyncio
import re
import sys

import pytest
from playwright.async_api import async_playwright

from gapreel_sdk.cdp import AsyncBrowserRecorder
from tests.sdk.cdp.loud import FIELD, STYLE, VIEWPORT, leaks, looks
from tests.support import ffmpeg
from tests.support.chromium import launch_options


def with_page(work, profile):
    async def main():
        async with async_playwright() as playwright:
            options = launch_options("--remote-debugging-port=0", viewport=VIEWPORT)
            context = await playwright.chromium.launch_persistent_context(profile, **options)
            try:
                return await work(context.pages[0])
            finally:
                await context.close()

    return asyncio.run(main())


@pytest.mark.parametrize("door", ["playwright", "session", "socket"])
def test_the_contracts_example_works_through_each_door(shared, site, stored, tmp_path, door):
    frame = f"<iframe src={site.add(STYLE + FIELD, other_site=True)}></iframe>"
    url = site.add(f"{STYLE}{FIELD}{frame}<button id=submit onclick='remove()'>Submit</button>")

    async def work(page):
        await page.goto(url)
        options = {"label": "checkout", "home": shared.home}
        session = await page.context.new_cdp_session(page)
        if door == "playwright":
            recorder = await AsyncBrowserRecorder.start_playwright(page, **options)
        elif door == "session":
            recorder = await AsyncBrowserRecorder.start_cdp(session, **options)
        else:
            port = (tmp_path / "DevToolsActivePort").read_text().split()[0]
            target = (await session.send("Target.getTargetInfo"))["targetInfo"]["targetId"]
            address = f"ws://127.0.0.1:{port}/devtools/page/{target}"
            recorder = await AsyncBrowserRecorder.start_cdp(address, **options)
        async with recorder:
            await recorder.step("Submit the form", lambda: page.click("#submit"))
            with pytest.raises(ZeroDivisionError):
                await recorder.step("Divide", lambda: 1 / 0)
            await recorder.mark("Done")
        return recorder, await recorder.stop(), await recorder.export("clips_only")

    recorder, stopped, reel = with_page(work, tmp_path)
    assert (stopped.health.complete, stopped.masking.masked_frames > 0) == (True, True)
    recording = stored(recorder)
    assert [e.status for e in recording.events if e.kind == "action"] == ["ok", "failed"]
    seen = looks(recording)
    assert (max(look.loud for look in seen), seen[-1].green > 0.9) == (0, True)
    assert ffmpeg.duration_ms(reel.artifact.path) == reel.artifact.duration_ms


def test_two_recorders_at_once_make_two_recordings(shared, site, tmp_path):
    async def work(page):
        pages = [page, await page.context.new_page()]
        options = {"home": shared.home, "session": "both", "follow_tabs": False}
        starts = (AsyncBrowserRecorder.start_playwright(each, **options) for each in pages)
        recorders = await asyncio.gather(*starts)
        return {(await each.stop()).recording_id for each in recorders}

    assert len(with_page(work, tmp_path)) == 2


SCRIPT = """
from playwright.sync_api import sync_playwright
from gapreel_sdk.cdp import BrowserRecorder

print("before the browser", flush=True)
with sync_playwright() as playwright:
    page = playwright.chromium.launch(**{options}).new_page()
    page.goto({url!r})
    with BrowserRecorder.start_playwright(page) as recorder:
        recorder.step("Sign in", lambda: page.fill("input", "walnut-harbour-7391"))
        page.wait_for_timeout(500)
        print("printed meanwhile", flush=True)
    assert recorder.joined
print("afterwards walnut-harbour-7391", flush=True)
"""


@pytest.mark.long
def test_inside_a_run_the_reel_goes_from_the_terminal_to_the_page_and_back(shared, site, tmp_path):
    script = tmp_path / "script.py"
    script.write_text(SCRIPT.format(options=launch_options(), url=site.add(STYLE + FIELD)))
    done = shared.cli("run", "--", sys.executable, script)
    assert done.returncode == 0, done.err
    recording = shared.client().rec_get(re.findall(r"rec_\w+", done.err)[-1])
    assert (recording.masking.modes, recording.health.complete) == (["text", "fields"], True)
    assert [e.label for e in recording.events if e.kind == "action"] == ["Sign in"]
    assert not leaks(recording)
    padded = shared.client().rec_export(recording.recording_id, profile="padded")
    seen = looks(recording, padded.artifact.path)
    on_page = [look.green > 0.9 for look in seen]
    assert [now for now, then in zip(on_page, [None, *on_page], strict=False) if now != then] == [
        False,
        True,
        False,
    ]
    assert not any(look.loud for look, page in zip(seen, on_page, strict=True) if page)
    _, last = ffmpeg.all_frames(shared.client().rec_export(recording.recording_id).artifact.path)[
        -1
    ]
    text = ffmpeg.read_text(last, tmp_path)
    assert all(words in text for words in ("before the browser", "printed meanwhile", "afterwards"))
    assert "harbour" not in text

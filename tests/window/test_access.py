"""Who gets into the window, and what becomes of it when its daemon goes."""

import json
import time
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import httpx
import pytest
from playwright.sync_api import expect

from gapreel.consent.passes import PASS_S, Passes
from gapreel.consent.sign_ins import BEARER_S, CODE_S, SignIns
from tests.support.consent import agent
from tests.support.install import eventually
from tests.support.loops import finish
from tests.support.pages import pages
from tests.support.refusals import refused
from tests.support.serving import free_ports, serving
from tests.window.looking import button, expect_picture, go, sign_in, step, tab
from tests.window.stock import RUN, stage_run

# Each way for a page to reach the daemon, and whether anything came of it.
ATTEMPTS = """async ({daemon, video, image, bearer, decision}) => {
    const worked = (promise) => promise.then(() => true, () => false);
    const loads = (tag, src, event) => new Promise((yes, no) => {
        const element = Object.assign(document.createElement(tag), {src, onerror: no});
        element.addEventListener(event, yes);
        document.body.append(element);
    });
    const decide = `${daemon}/tools/approval_decide`;
    const post = {method: "POST", body: decision, credentials: "include"};
    await worked(fetch(decide, {...post, mode: "no-cors"}));
    const frame = loads("iframe", "about:blank", "load");
    document.querySelector("iframe").contentWindow.name = "answer";
    const answered = new Promise((go) => { document.querySelector("iframe").onload = go; });
    const form = Object.assign(document.createElement("form"),
        {action: decide, method: "POST", enctype: "text/plain", target: "answer"});
    form.append(Object.assign(document.createElement("input"), {name: decision}));
    document.body.appendChild(form).submit();
    await Promise.all([frame, answered]);
    await loads("iframe", daemon, "load");
    return {
        fetch: await worked(fetch(decide, {...post, headers: {Authorization: `Bearer ${bearer}`}})),
        read: await worked(fetch(daemon + video)),
        video: await worked(loads("video", daemon + video, "loadedmetadata")),
        image: await worked(loads("img", daemon + image, "load")),
        socket: await worked(new Promise((onopen, onerror) => Object.assign(
            new WebSocket(`${daemon.replace("http", "ws")}/events`, ["bearer", bearer]),
            {onopen, onerror}))),
    };
}"""


def bearer_of(window):
    return window.evaluate("localStorage.getItem('gapreel.bearer')")


def expect_signed_out(page):
    expect(page.get_by_role("heading", name="This window is not signed in")).to_be_visible()


def test_a_link_works_once_and_leaves_no_cookie_and_no_code_behind(user, browser, page):
    link = user.client().window_link().url
    page.goto(link)
    expect(page.get_by_role("link", name="Checkout")).to_be_visible()
    assert "code" not in page.url
    assert page.context.cookies() == []
    assert bearer_of(page).encode() not in user.stored_bytes()
    with tab(browser) as other:
        other.goto(link)
        expect_signed_out(other)
        expect(other.get_by_text("has been used already")).to_be_visible()


def test_signing_out_ends_every_window_until_a_new_link_is_opened(user, window):
    bearer = bearer_of(window)
    video = f"http://127.0.0.1:{user.address['port']}{user.client().rec_playback(RUN).url}"
    assert httpx.get(video, trust_env=False).status_code == 200
    other = window.context.new_page()
    other.goto(window.url)
    go(window, "/settings")
    button(window, "Sign out everywhere").click()
    expect_signed_out(window)
    expect_signed_out(other)
    assert httpx.get(video, trust_env=False).is_client_error
    with user.http(Authorization=f"Bearer {bearer}") as http:
        assert http.post("/tools/rec_list", json={}).status_code == 401
    sign_in(window, user)
    expect(other.get_by_role("link", name="Checkout")).to_be_visible()


def test_codes_bearers_and_media_urls_run_out(tmp_path, monkeypatch):
    windows, passes, now = SignIns(tmp_path / "windows.json"), Passes(), time.time()
    code, bearer = windows.code(), finish(windows.sign_in(windows.code()))
    until, signature = passes.issue(RUN, "reel.mp4").split("/")[2:4]
    assert passes.admits(until, signature, RUN, "reel.mp4")
    assert not passes.admits(until, signature, RUN, "journal.jsonl")
    assert not passes.admits(f"{until}0", signature, RUN, "reel.mp4")
    monkeypatch.setattr(time, "time", lambda: now + max(CODE_S, PASS_S) + 60)
    refused("unauthorized", finish, windows.sign_in(code))
    assert not passes.admits(until, signature, RUN, "reel.mp4")
    assert windows.knows(bearer)
    monkeypatch.setattr(time, "time", lambda: now + BEARER_S + 60)
    assert not windows.knows(bearer)


def test_a_page_from_another_origin_reads_and_approves_nothing_even_knowing_secrets(user, window):
    asker = agent(user)
    approval = refused("approval_required", asker.rec_list).details["approval"]
    daemon = f"http://127.0.0.1:{user.address['port']}"
    known = {
        "daemon": daemon,
        "video": user.client().rec_playback(RUN).url,
        "image": "/window/icon.svg",
        "bearer": bearer_of(window),
        "decision": json.dumps({"approval_id": approval["approval_id"], "allow": True}),
    }
    assert httpx.get(daemon + known["video"], trust_env=False).status_code == 200
    with pages() as server:
        for other_site in (False, True):
            foreign = window.context.new_page()
            foreign.goto(server.add("<body>", other_site=other_site))
            outcomes = foreign.evaluate(ATTEMPTS, known)
            assert outcomes == dict.fromkeys(["fetch", "read", "video", "image", "socket"], False)
            assert [frame.locator(".bar").count() for frame in foreign.frames] == [0, 0, 0]

            with foreign.expect_popup() as opening:
                foreign.evaluate("(url) => { window.opened = open(url); }", daemon)
            expect(opening.value.get_by_role("alertdialog")).to_be_visible()
            assert foreign.evaluate("opened.closed"), "the opener still has a hold on the window"
    refused("approval_required", asker.rec_list)


@contextmanager
def impostor(port):
    """Answers every request as a daemon would, and keeps what it was sent."""
    heard = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            heard.append(f"{self.path}\n{self.headers}")
            self.send_response(200)
            self.end_headers()
            self.wfile.write(json.dumps({"ok": True, "data": {"proof": "0" * 64}}).encode())

        do_POST = do_GET

        def log_message(self, *_):
            pass

    with serving(ThreadingHTTPServer(("127.0.0.1", port), Handler)):
        yield heard


@pytest.mark.long
def test_the_page_outlasts_its_daemon_and_tells_the_ports_next_holder_nothing(fresh, page):
    [port] = free_ports(1)
    fresh.env["GAPREEL_PORT"] = str(port)
    stage_run(fresh.start().home / "recordings")
    sign_in(page, fresh, RUN)
    step(page, "Pay").click()
    expect_picture(page.locator("video"), 44_900)

    fresh.kill()
    expect(page.get_by_text("The daemon is not running")).to_be_visible()
    with impostor(port) as heard:
        eventually(lambda: len(heard) >= 2)
        button(page, "Stop all control").click()
        expect(page.get_by_role("alert")).to_contain_text("does not answer")
        step(page, "npm test").click()
        step(page, "Pay").click()
        expect(page.locator(".details")).to_contain_text("does not answer")
        button(page, "Wall time").click()
        expect(button(page, "Try again")).to_be_visible()
    secret = bearer_of(page)[-64:]
    assert [request for request in heard if secret in request] == []

    fresh.start()
    expect(page.get_by_text("The daemon is not running")).to_be_hidden()
    expect(button(page, "Wall time")).to_have_attribute("aria-pressed", "true")
    expect(page.get_by_role("alert")).to_be_empty()
    expect(page.get_by_alt_text("after this step")).to_be_visible()
    expect(page.locator(".details")).not_to_contain_text("does not answer")
    expect_picture(page.locator("video"), 44_900)
    refused("approval_required", agent(fresh).rec_list)
    expect(page.get_by_role("alertdialog")).to_be_visible()

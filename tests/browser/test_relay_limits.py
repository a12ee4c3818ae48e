"""The relay's bounds and its allow-list, which need no browser."""

import json
import re
from pathlib import Path

import playwright
import pytest

from gapreel.browser.facade import Refused
from gapreel.browser.relay import client_queue
from gapreel.browser.relay.commands import PASSED, confined
from gapreel.browser.relay.traffic import Traffic
from tests.support.loops import finish
from tests.support.refusals import refused

PROTOCOL = Path(playwright.__file__).parent / "driver/package/types/protocol.d.ts"


def on_a_line(use):
    async def run():
        return use(client_queue.ClientQueue())

    return finish(run())


def test_every_command_that_is_passed_on_is_in_the_protocol():
    defined = re.findall(r'"(\w+\.\w+)": \S+Parameters;', PROTOCOL.read_text("utf-8"))
    assert set(defined) >= PASSED


@pytest.mark.parametrize(
    ("method", "params"),
    [
        ("DOM.setFileInputFiles", {"files": ["notes.txt"]}),
        ("Network.loadNetworkResource", {}),
        ("Page.setDownloadBehavior", {"behavior": "allow"}),
        ("DOMStorage.getDOMStorageItems", {}),
        ("Tracing.start", {}),
        ("IO.read", {}),
        ("Target.setAutoAttach", {"autoAttach": True}),
        ("Fetch.enable", {"patterns": [{"requestStage": "Response"}]}),
        ("Emulation.setDeviceMetricsOverride", {"scale": 2}),
    ],
)
def test_what_reaches_beyond_the_page_is_refused(method, params):
    with pytest.raises(Refused):
        confined(method, params)


def test_only_frames_and_dedicated_workers_are_attached():
    asked = {"autoAttach": True, "flatten": True, "filter": [{}]}
    assert confined("Target.setAutoAttach", asked)["filter"] == [
        {"type": "iframe"},
        {"type": "worker"},
    ]


def test_another_sites_request_can_be_mocked_but_shows_and_sets_no_cookie():
    traffic = Traffic(lambda url: False)
    request = {"url": "http://other.test/api", "headers": {"Cookie": "a=1", "Accept": "*/*"}}
    paused = {"requestId": "1", "resourceType": "Fetch", "request": request}
    assert traffic.event("Fetch.requestPaused", paused)["request"]["headers"] == {"Accept": "*/*"}
    headers = [{"name": "Set-Cookie", "value": "a=2"}, {"name": "Age", "value": "0"}]
    mock = {"requestId": "1", "responseHeaders": headers}
    assert traffic.command(None, "Fetch.fulfillRequest", mock)["responseHeaders"] == headers[1:]


def test_a_client_that_never_reads_is_dropped_with_what_waited_for_it(monkeypatch):
    monkeypatch.setattr(client_queue, "MOST_UNREAD_BYTES", 10_000)

    async def run():
        unread = client_queue.ClientQueue()
        for _ in range(20):
            unread.put({"method": "Log.entryAdded", "params": {"text": "x" * 1000}})
        return unread.ended.result().code, await unread.next()

    assert finish(run()) == ("too_large", None)


def test_commands_count_against_a_bound_until_they_are_answered():
    def flood(each, *, answered):
        for number in range(5000):
            each.take(json.dumps({"id": number, "method": "Page.enable"}))
            if answered:
                each.put({"id": number, "result": {}})

    on_a_line(lambda each: flood(each, answered=True))
    refused("too_large", on_a_line, lambda each: flood(each, answered=False))


@pytest.mark.parametrize(
    "text",
    ["", "[]", '{"id": "1", "method": "a"}', '{"id": 1, "method": "a", "x": NaN}', "[" * 100_000],
    ids=lambda text: text[:20],
)
def test_rubbish_is_not_taken_for_a_command(text):
    refused("invalid_request", on_a_line, lambda each: each.take(text))


def test_a_clients_world_cannot_have_a_security_policy_of_its_own():
    world = {"frameId": "F", "worldName": "mine"}
    assert confined("Page.createIsolatedWorld", world) == world | {"grantUniveralAccess": False}
    with pytest.raises(Refused, match="contentSecurityPolicy"):
        confined("Page.createIsolatedWorld", world | {"contentSecurityPolicy": "default-src *"})

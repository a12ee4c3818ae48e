"""The daemon's side of a tab's feed, with frames made here."""

import io
import json
import time

import numpy as np
import pytest
from PIL import Image

from gapreel_sdk.feed import FRAME_HEAD
from gapreel_sdk.home import Home
from gapreel_sdk.websocket import open_socket
from gapreel_sdk.wire import Wire
from tests.support.install import eventually
from tests.support.texts import all_pictures

CLEAR = {"boxes": [], "blind": False}


def frame(colour, size=(320, 200), **head):
    jpeg = io.BytesIO()
    Image.new("RGB", size, colour).save(jpeg, "JPEG", quality=95)
    text = json.dumps({"at": time.time(), **head}).encode()
    return FRAME_HEAD.pack(len(text)) + text + jpeg.getvalue()


def say(feed, type, **fields):
    feed.send(json.dumps({"type": type, "at": time.time(), **fields}))


def stop(feed):
    say(feed, "stop")
    return json.loads(feed.recv(60))["data"]


def pictures(client):
    return all_pictures(client.rec_get().path)


@pytest.fixture
def feed(shared, client):
    with open_socket(Wire(Home(shared.home), client.session), "/feed") as feed:
        say(feed, "tab", size=[320, 200], pictured=True)
        assert json.loads(feed.recv(60))["ok"]
        yield feed


@pytest.mark.parametrize(
    "head",
    [
        {},
        {"verdict": None},
        {"verdict": {}},
        {"verdict": {"boxes": [[0, 0, 2, 1]], "blind": False}},
    ],
)
def test_a_frame_without_a_sound_verdict_is_refused_and_never_stored(feed, client, head):
    feed.send(frame("white", verdict=CLEAR))
    feed.send(frame("red", **head))
    refusal = json.loads(feed.recv(60))
    assert (refusal["code"], "verdict" in refusal["message"]) == ("invalid_request", True)
    assert client.rec_get().state == "interrupted"
    assert [picture.min() > 245 for picture in pictures(client)] == [True]


@pytest.mark.parametrize("size", [(320, 200), (641, 401)])
def test_boxes_are_black_before_encoding_and_light_grey_stays_grey(feed, client, size):
    feed.send(frame((240, 240, 240), size, verdict={"boxes": [[0.25, 0.5, 0.5, 1]], "blind": True}))
    say(feed, "withheld")
    assert stop(feed)["masking"] == {"modes": ["fields"], "masked_frames": 1, "blind_frames": 2}
    (picture,) = pictures(client)
    assert picture[103:198, 83:157].max() < 12
    assert np.abs(picture[4:95, 4:-4].astype(int) - 240).max() <= 3


def test_a_frame_that_is_no_jpeg_is_a_hole_and_the_next_is_stored(feed, client):
    feed.send(frame("white", verdict=CLEAR))
    feed.send(frame("red", verdict=CLEAR)[:90])
    feed.send(frame("black", verdict=CLEAR))
    assert "could not be stored" in stop(feed)["health"]["missing"][0]["reason"]
    assert pictures(client)[-1].max() < 12


def test_a_recorder_that_goes_away_leaves_its_open_step_labelled_and_scrubbed(feed, client):
    feed.send(frame("white", verdict=CLEAR))
    say(feed, "begin", key=1, label="Pay with 4000 0566 5566 5556")
    eventually(lambda: client.rec_status().open_actions)
    say(feed, "secret", field="card", value="4000056655665556")
    feed.close()
    eventually(lambda: client.rec_get().state == "interrupted")
    (action,) = (event for event in client.rec_get().events if event.kind == "action")
    assert (action.label, action.status) == ("Pay with [redacted]", "unfinished")


def test_a_flood_of_errors_is_capped_and_health_says_so(feed, client):
    feed.send(frame("white", verdict=CLEAR))
    for _ in range(1100):
        say(feed, "diagnostic", problem="console_error", message="again")
    assert "1,000 errors" in stop(feed)["health"]["missing"][0]["reason"]
    events = client.rec_get(limit=2000).events
    assert sum(event.kind == "diagnostic" for event in events) == 1000


def test_a_pages_errors_and_the_steps_hide_what_either_has_named(feed, client):
    def errors():
        return [event.message for event in client.rec_get().events if event.kind == "diagnostic"]

    say(feed, "diagnostic", problem="console_error", message="PASSWORD=maple7731 failed")
    say(feed, "mark", note="Set DB_PASSWORD=walnut4821")
    eventually(lambda: any(event.kind == "mark" for event in client.rec_get().events))
    client.rec_get()  # Reading it ends the search for the value in the earlier lines.
    say(feed, "diagnostic", problem="console_error", message="walnut4821 and maple7731 are wrong")
    eventually(lambda: len(errors()) == 2)
    say(feed, "mark", note="Try maple7731 again")
    stop(feed)
    assert errors()[1] == "[redacted] and [redacted] are wrong"
    marks = [event.note for event in client.rec_get().events if event.kind == "mark"]
    assert marks[1] == "Try [redacted] again"

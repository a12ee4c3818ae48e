"""Twenty sessions at once, through every way in that writes steps."""

import json
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from threading import Barrier

import pytest

from gapreel.media.video import Video
from gapreel_sdk.feed import OUTPUT_HEAD
from gapreel_sdk.home import Home
from gapreel_sdk.websocket import open_socket
from gapreel_sdk.wire import Wire
from tests.daemon.test_tab_feed import CLEAR, frame, say, stop
from tests.support.install import PATIENCE_S

SESSIONS, STEPS = 20, 8


def by_calls(client, feed, number, together):
    client.rec_start({"kind": "none"})
    for _ in together():
        client.rec_action_begin(f"from {number}.")
        client.rec_action_end()
    client.rec_stop()


def by_tab(client, feed, number, together):
    say(feed, "tab", size=[320, 200], pictured=True)
    feed.recv(PATIENCE_S)
    for step in together():
        say(feed, "begin", key=step, label=f"from {number}.")
        feed.send(frame((10 * number,) * 3, verdict=CLEAR))
        say(feed, "end", key=step, status="ok")
    stop(feed)
    with Video(Path(client.rec_get().path, "video.flv")) as video:
        assert abs(video.frame_at(10**9).to_ndarray(format="rgb24").mean() - 10 * number) < 4


def by_run(client, feed, number, together):
    """Every agent's stream uses the same call ids."""

    def prints(**event):
        feed.send(OUTPUT_HEAD.pack(1, time.time()) + json.dumps(event).encode() + b"\n")

    say(feed, "run", command=["codex"], environment={}, target={"kind": "terminal"})
    feed.recv(PATIENCE_S)
    prints(type="thread.started", thread_id=f"thread of {client.session}")
    for step in together():
        item = {"id": f"item_{step}", "type": "command_execution", "command": f"from {number}."}
        prints(type="item.started", item=item | {"status": "in_progress"})
        prints(type="item.completed", item=item | {"status": "completed", "exit_code": 0})
    say(feed, "exited", code=0)
    feed.recv(PATIENCE_S)


@pytest.mark.long
def test_twenty_sessions_at_once_put_no_event_in_anothers_recording(shared, client):
    barrier = Barrier(SESSIONS, timeout=PATIENCE_S)

    def together():
        for step in range(STEPS):
            barrier.wait()
            yield step

    def work(number):
        own = shared.client(f"{client.session} {number}")
        with open_socket(Wire(Home(shared.home), own.session), "/feed") as feed:
            (by_calls, by_tab, by_run)[number % 3](own, feed, number, together)
        recording = own.rec_get()
        assert {event.recording_id for event in own.events_poll().events} == {
            recording.recording_id
        }
        actions = [event for event in recording.events if event.kind == "action"]
        return [(action.label.rpartition("from ")[2], action.status) for action in actions]

    with ThreadPoolExecutor(SESSIONS) as pool:
        told = list(pool.map(work, range(SESSIONS)))
    assert told == [[(f"{number}.", "ok")] * STEPS for number in range(SESSIONS)]

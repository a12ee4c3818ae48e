import asyncio
import inspect
import pickle
import subprocess
import sys

import pytest

from gapreel_sdk import AsyncClient, Client, GapreelError
from gapreel_sdk.operations import OPERATIONS
from gapreel_sdk.results import Recording
from tests.reference import CLIENT, typed_client
from tests.support.refusals import refused


@pytest.mark.parametrize("kind", [Client, AsyncClient])
def test_each_operation_is_a_method_with_its_own_signature(kind, tmp_path):
    client = kind(home=tmp_path)
    for name, operation in OPERATIONS.items():
        method = getattr(client, name)
        assert inspect.signature(method).return_annotation is operation.result
        assert inspect.iscoroutinefunction(method) is (kind is AsyncClient)


def test_type_checkers_are_told_of_every_method():
    assert CLIENT.read_text("utf-8") == typed_client(), "python -m tests.reference"


def test_a_wrong_argument_is_refused_before_any_daemon_is_started(tmp_path):
    client = Client(home=tmp_path / "data")
    assert "severity" in refused("invalid_request", client.rec_mark, "x", severity="loud").message
    assert "note" in refused("invalid_request", client.rec_mark).message
    refused("too_large", client.call, "rec_mark", {"note": "x" * (1 << 20)})
    assert not (tmp_path / "data").exists()


def test_the_async_client_marks_while_many_polls_wait(shared, client):
    async def main():
        async with AsyncClient(home=shared.home, session=client.session) as own:
            await own.rec_start({"kind": "none"})
            cursor = (await own.events_poll()).cursor
            polls = [own.events_poll(cursor, wait_ms=60_000) for _ in range(20)]
            *answers, mark = await asyncio.gather(*polls, own.rec_mark("Here"))
            assert {answer.events[0].id for answer in answers} == {mark.id}
            with pytest.raises(GapreelError, match="already_recording"):
                await own.rec_start({"kind": "none"})

    asyncio.run(main())


def test_the_sdk_starts_the_daemon_and_takes_the_agents_session_key(fresh):
    script = "import gapreel_sdk as g; c = g.Client(); print(c.session, c.rec_status().state)"
    environment = fresh.env | {"CODEX_THREAD_ID": "thread-7"}
    out = subprocess.check_output([sys.executable, "-c", script], env=environment, text=True)
    assert out == "thread-7 idle\n"


def test_fields_and_values_from_a_later_release_are_kept(client):
    client.rec_start({"kind": "none"})
    later = client.call("rec_get") | {"state": "paused", "events": [{"kind": "x", "depth": 3}]}
    recording = Recording.model_validate(later)
    assert (recording.state, recording.events[0].depth) == ("paused", 3)
    envelope = {"ok": False, "code": "new", "message": "m", "next": "n", "retry": "safe", "k": 1}
    assert pickle.loads(pickle.dumps(GapreelError.from_envelope(envelope))).envelope() == envelope

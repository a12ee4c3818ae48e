"""No client's stream is taken for another's."""

from contextlib import closing
from itertools import permutations

import pytest

from gapreel.harnesses import names_with
from gapreel.harnesses.base import events as h
from gapreel.ingest.stream import StreamReader, streams
from gapreel.review import review_of
from gapreel.timeline.json_node import Node
from tests.harnesses import reading as r
from tests.harnesses.samples import CURSOR_END, LOOK_ALIKES, SIGN_IN, STREAMS
from tests.ingest.hooks.rig import Rig

EVERY = [*STREAMS.items(), *(("other", data) for data in LOOK_ALIKES.values())]


def readers_of(data, readers):
    """Whose each line is, as `StreamReader` decides it."""
    for text in data.decode().splitlines():
        line = Node.parse(text)
        if reader := next((each for each in readers if each.claims(line)), None):
            reader.seen = True
            list(reader.read(line))
        yield reader and reader.harness.name


def test_every_reader_has_a_sample():
    assert {name for name, _ in EVERY} == set(names_with("stream")) - {"scripted-demo"}


def test_each_line_goes_to_its_own_reader_whichever_agent_ran_before():
    for (first, before), (second, data) in permutations(EVERY, 2):
        readers = streams(r.PROJECT)
        assert set(readers_of(before, readers)) == {first}
        assert set(readers_of(data, readers)) == {second}, first


@pytest.mark.parametrize(
    ("name", "line"),
    [
        ("cursor", CURSOR_END),
        ("command-code", SIGN_IN),
        ("claude-code", CURSOR_END | {"num_turns": 1, "total_cost_usd": 0}),
        ("other", CURSOR_END | {"num_turns": 1}),
    ],
)
def test_a_result_that_comes_alone_is_its_own_clients(name, line):
    reader = StreamReader(r.PROJECT)
    reader.feed(r.jsonl(line))
    assert reader.harness.name == name


@pytest.mark.parametrize("name", LOOK_ALIKES)
def test_a_look_alike_has_its_words_and_a_hole_with_its_name(name):
    events = r.read(LOOK_ALIKES[name])
    assert (r.steps(events), r.only(h.Said, events)) == ([], [h.Said("Done.")])
    (hole,) = r.only(h.StepsMissing, events)
    assert name in hole.reason


@pytest.mark.parametrize(("program", "parent"), [("llxprt", "gemini"), ("kilo", "opencode")])
def test_a_fork_is_told_by_its_command_and_is_not_green(tmp_path, program, parent):
    with closing(Rig(tmp_path)) as rig:
        run = rig.run(command=(f"/usr/bin/{program}", "--json"))
        run.stdout(STREAMS[parent], 0)
        run.ended(0)
        rig.wait(rig.open_recordings.stop_all("the test is over"))
        timeline = rig.timeline(run.recording)
    assert (timeline.agent, timeline.actions) == ("other", [])
    assert any(program in hole.reason.lower() for hole in timeline.holes)
    assert review_of(timeline).verdict == "incomplete"

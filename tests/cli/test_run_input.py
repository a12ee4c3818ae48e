"""A prompt on standard input is recorded, and the input stays what it would have been."""

import os
import subprocess

import pytest

from tests.cli.runs import recorded


@pytest.fixture
def agent(tmp_path):
    """A program with an agent's name, which runs the script that it is given."""

    def make(script, name="claude"):
        path = tmp_path / name
        path.write_text(f"#!/bin/sh\n{script}\n")
        path.chmod(0o755)
        return path

    return make


def asked(client):
    return [turn.asked for turn in client.rec_review().turns if turn.asked]


def start(install, client, *words, **options):
    return install.popen("run", "--target", "none", "--session", client.session, *words, **options)


def test_a_slow_pipe_reaches_the_agent_as_it_comes_and_ends_when_it_ends(shared, client, agent):
    script = 'read first; echo "got $first"; cat; echo end'
    with start(shared, client, agent(script), "-p", stdin=subprocess.PIPE) as run:
        run.stdin.write("Fix the café\n".encode())
        run.stdin.flush()
        assert run.stdout.readline().decode() == "got Fix the café\n"
        assert run.communicate(b"and its menu")[0] == b"and its menuend\n"
    assert asked(client) == ["Fix the café\nand its menu"]


def test_what_the_agent_leaves_in_a_pipe_is_there_for_the_next_reader(shared, client, agent):
    reading, writing = os.pipe()
    os.write(writing, b"first task\nsecond task\n")
    with start(shared, client, agent("read task"), "-p", stdin=reading) as run:
        assert run.wait(60) == 0
    os.close(writing)
    with os.fdopen(reading, "rb") as rest:
        assert rest.read() == b"second task\n"
    assert [text.strip() for text in asked(client)] == ["first task"]


def test_a_file_is_read_from_its_offset_and_stays_a_file(shared, client, agent, tmp_path):
    (tmp_path / "task.md").write_text("skipped\nMend the cart")
    with (tmp_path / "task.md").open("rb", buffering=0) as task:
        task.seek(8)
        with start(shared, client, agent("[ -f /dev/stdin ] && cat"), "-p", stdin=task) as run:
            assert run.communicate()[0] == b"Mend the cart"
    assert asked(client) == ["Mend the cart"]


@pytest.mark.parametrize("kind", ["pipe", "file"])
def test_a_huge_input_passes_whole_and_its_ends_are_kept(shared, client, agent, tmp_path, kind):
    data = b"Explain this log\n" + b"".join(b"line %d\n" % n for n in range(400_000)) + b"the end"
    (tmp_path / "log").write_bytes(data)
    with (tmp_path / "log").open("rb") as file:
        stdin = file if kind == "file" else subprocess.PIPE
        with start(shared, client, agent("cat >/dev/stderr"), "-p", stdin=stdin) as run:
            assert run.communicate(None if kind == "file" else data)[1].startswith(data)
    (text,) = asked(client)
    assert (text[:16], text[-7:], "left out" in text) == ("Explain this log", "the end", True)


def test_the_input_of_another_program_is_neither_relayed_nor_kept(shared, agent):
    reading, writing = os.pipe()
    os.write(writing, b"damson diary\n")
    os.close(writing)
    script = "cat >/dev/null; stat -L -c %i /dev/stdin"
    with shared.popen("run", "--target", "none", agent(script, "tool"), stdin=reading) as run:
        assert int(run.communicate()[0]) == os.fstat(reading).st_ino
    os.close(reading)
    assert b"damson diary" not in shared.stored_bytes()


def test_the_prompt_option_is_the_only_prompt_and_is_scrubbed(shared, agent):
    words = ("--prompt", "Deploy with walnut-harbour-5512", agent("cat"), "-p", "Go on")
    env = {"DEPLOY_TOKEN": "walnut-harbour-5512"}
    done = shared.cli("run", "--target", "none", *words, input=b"context", env=env)
    turns = shared.client().rec_review(recorded(done)[0]).turns
    assert (done.out, [turn.asked for turn in turns]) == ("context", ["Deploy with [redacted]"])

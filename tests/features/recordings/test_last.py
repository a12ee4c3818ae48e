"""What `last` means at each door, and the question that `rec delete` asks."""

import json
import os
import pty
import shutil
import subprocess
from contextlib import contextmanager

import pytest

from tests.ingest.importing import making
from tests.support import consent
from tests.support.mcp import McpClient
from tests.support.refusals import refused


def record(client, label="A run"):
    client.rec_start({"kind": "none"}, label=label)
    return client.rec_stop().recording_id


def last(apart, *words, **options):
    return apart.data("rec", "get", "last", *words, **options)["recording_id"]


def transcript(apart, key, *more):
    lines = [making.prompt(0, sessionId=key), making.said(1, sessionId=key)]
    lines += [making.said(2, text, sessionId=key) for text in more]
    return str(making.write(apart.cwd / f"{key}.jsonl", lines))


def test_last_stays_within_a_session_only_if_one_is_given(apart):
    first, second = record(apart.client("one")), record(apart.client("two"))
    assert last(apart) == last(apart, env={"CLAUDE_CODE_SESSION_ID": "one"}) == second
    assert last(apart, "--session", "one") == last(apart, env={"GAPREEL_SESSION": "one"}) == first
    assert apart.client("one").rec_get("last").recording_id == first
    for headers, expected in (({}, second), ({"Gapreel-Session": "one"}, first)):
        with apart.http(**headers) as http:
            answer = http.post("/tools/rec_get", json={"recording_id": "last"}).json()
        assert answer["data"]["recording_id"] == expected
    code, error = apart.envelope("rec", "delete", "last", "--session", "three")
    assert (code, error["code"], "three" in error["message"]) == (1, "not_found", True)
    both = apart.envelope("skill", "diff", "last", first, "--session", "one")[1]
    assert first in both["message"]
    assert second not in both["message"]


def test_a_run_counts_in_the_session_that_the_variable_names(apart):
    job = {"GAPREEL_SESSION": "job"}
    assert apart.cli("run", "--target", "none", "--label", "Job", "true", env=job).returncode == 0
    record(apart.client("another job"))
    apart.client().catalog_reindex()
    assert apart.data("rec", "get", "last", env=job)["label"] == "Job"


def test_each_caller_has_a_last_of_its_own(apart):
    agent = consent.agent(apart, "codex", "rec:*", session="thread")
    script = consent.script(apart, "rec:*")
    refused("not_found", script.rec_get, "last")
    own, agents, scripts = record(apart.client()), record(agent), record(script)
    assert last(apart) == own
    assert last(apart, "--session", "thread") == agents
    assert last(apart, env={"GAPREEL_CORE_TOKEN": script.token}) == scripts
    record(apart.client("thread"))
    record(consent.agent(apart, "codex", session="another thread"))
    with McpClient(apart, name="codex-mcp-client") as codex:
        codex.session = "thread"
        assert codex.data("rec_get", recording_id="last")["recording_id"] == agents


@pytest.mark.long
def test_an_import_is_last_each_time_and_after_a_restart_and_a_reindex(apart):
    one, two = apart.client("importer"), apart.client("second importer")
    record(one)
    imported = one.rec_import(transcript(apart, "old"))
    journal = apart.home / "recordings" / imported.recording_id / "journal.jsonl"
    assert last(apart) == one.rec_get().recording_id == imported.recording_id

    record(two)
    assert two.rec_import(transcript(apart, "old", "And more.")).change == "updated"
    assert last(apart) == last(apart, "--session", "importer") == imported.recording_id

    between, written = record(two), journal.read_bytes()
    assert two.rec_import(transcript(apart, "old", "And more.")).change == "unchanged"
    assert journal.read_bytes() == written
    apart.kill()
    apart.start()
    assert last(apart) == imported.recording_id
    one.catalog_reindex()
    assert last(apart) == two.rec_get("last").recording_id == imported.recording_id
    assert apart.data("rec", "delete", "last") == {"recording_id": imported.recording_id}
    assert last(apart) == between


def test_a_removed_recording_is_passed_over_and_a_damaged_one_is_not(apart):
    client = apart.client()
    record(client)
    damaged, removed = record(client), record(client)
    shutil.rmtree(apart.home / "recordings" / removed)
    assert last(apart) == damaged
    (apart.home / "recordings" / damaged / "journal.jsonl").write_text("Not a journal.\n")
    client.catalog_reindex()
    error = apart.envelope("rec", "get", "last")[1]
    assert (error["code"], error["recording_id"]) == ("unreadable", damaged)
    with deleting(apart, "last") as (question, answer):
        assert damaged in question
        assert answer(b"y\n") == 0
    assert not is_there(apart, damaged)


@contextmanager
def deleting(apart, *words):
    """What `rec delete` asks on a terminal, and a way to answer that gives its exit code."""
    keyboard, terminal = pty.openpty()
    streams = {"stdin": terminal, "stdout": terminal, "stderr": subprocess.DEVNULL}
    with apart.popen("rec", "delete", *words, **streams) as process:
        os.close(terminal)

        def answer(keys):
            os.write(keyboard, keys)
            return process.wait(60)

        try:
            shown = b""
            while b"[y/N]" not in shown and b"deleted" not in shown:
                shown += os.read(keyboard, 4096)
            yield shown.decode(), answer
        finally:
            process.kill()
            os.close(keyboard)


def is_there(apart, recording_id):
    return (apart.home / "recordings" / recording_id).exists()


def test_on_a_terminal_delete_asks_and_takes_only_the_recording_that_it_named(apart):
    named = record(apart.client(), "Keep\x1b[2J me")
    for keys in (b"\n", b"no\n", b"\x04"):
        with deleting(apart, "last") as (question, answer):
            assert f'{named}: "Keep [2J me"' in question
            assert answer(keys) == 1
        assert is_there(apart, named)
    with deleting(apart, "last") as (_, answer):
        newer = record(apart.client())
        assert answer(b"Y\n") == 0
    assert (is_there(apart, named), is_there(apart, newer)) == (False, True)
    with deleting(apart, "last", "--yes") as (shown, _):
        assert shown.startswith("deleted")
    assert not is_there(apart, newer)


def test_a_run_in_another_repository_is_last_only_outside_this_one(apart):
    here, there = apart.root / "here", apart.root / "there"
    for folder in (here, there):
        (folder / ".git").mkdir(parents=True)

    def run(cwd, *options):
        apart.cli("run", "--target", "none", *options, "--", "true", cwd=cwd)
        return last(apart, cwd=cwd)

    ours, theirs = run(here), run(there)
    assert (last(apart, cwd=here), last(apart)) == (ours, theirs)
    named = run(there, "--project", "demo")
    assert named != theirs
    assert last(apart, cwd=here) == named


def test_with_no_id_a_session_that_has_no_recording_takes_last(apart):
    apart.cli("run", "--", "echo", "hello")
    ran, unnamed = last(apart), {"env": {"CODEX_THREAD_ID": "has-made-nothing"}}
    for verb in ("get", "export"):
        assert apart.data("rec", verb, **unnamed)["recording_id"] == ran
    assert apart.envelope("rec", "get", "--session", "has-made-nothing")[1]["code"] == "not_found"
    apart.data("rec", "start", "--target", "none", **unnamed)
    own = apart.data("rec", "stop", **unnamed)["recording_id"]
    record(apart.client())
    assert apart.data("rec", "get", **unnamed)["recording_id"] == own


def test_last_is_the_always_on_session_that_was_last_asked_in_this_project(apart):
    shop, blog = apart.root / "shop", apart.root / "blog"
    for folder in (shop / ".git", shop / "src", blog):
        folder.mkdir(parents=True)

    def hear(session, cwd, name, **fields):
        payload = {"session_id": session, "cwd": str(cwd), "hook_event_name": name, **fields}
        apart.cli("hook", "claude-code", "--always", input=json.dumps(payload).encode())

    def asked(cwd):
        return apart.data("review", "--turn", "last", cwd=cwd)["asked"]

    hear("a", shop, "UserPromptSubmit", prompt="First")
    hear("b", shop, "UserPromptSubmit", prompt="In a newer session")
    hear("b", shop, "SessionEnd")
    assert asked(shop) == "In a newer session"
    hear("a", shop, "UserPromptSubmit", prompt="Back in the older one")
    hear("c", blog, "UserPromptSubmit", prompt="In another project")
    hear("d", shop, "SessionStart")
    assert (asked(shop / "src"), asked(blog)) == ("Back in the older one", "In another project")
    apart.data("rec", "start", "--target", "none")
    by_hand = apart.data("rec", "stop")["recording_id"]
    assert last(apart, cwd=shop) == by_hand

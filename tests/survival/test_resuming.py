"""The daemon dies under `gapreel run`, and the recording goes on."""

import json
import random
import signal
import string
import subprocess
from contextlib import ExitStack, contextmanager

import psutil
import pytest

from gapreel.capture.terminal.rows import blocks
from gapreel.cli.outbox import DROPPED, History
from gapreel.recording.resuming import RESUMED
from gapreel_sdk import GapreelError
from gapreel_sdk.feed import MOST_REPLAYED, replay_cost
from tests.cli.runs import began, claude, ended
from tests.e2e.test_desktop import own, window, xterm
from tests.harnesses.reading import claude_line, jsonl
from tests.ingest.hooks.rig import journal
from tests.support import ffmpeg
from tests.support.install import eventually
from tests.support.texts import all_pictures
from tests.support.xserver import x_server


class Piped:
    """A run whose command prints what the test gives it."""

    def __init__(self, install, process):
        self.install, self.process = install, process
        self.client = install.client("job")

    def prints(self, data):
        for start in range(0, len(data), 30_000):
            piece = data[start : start + 30_000]
            self.process.stdin.write(piece)
            self.process.stdin.flush()
            assert self.process.stdout.read(len(piece)) == piece

    def is_recording(self):
        try:
            return self.client.rec_status().state == "recording"
        except GapreelError:
            return False

    def actions(self):
        events = self.client.rec_get().events
        return [(each.label, each.status) for each in events if each.kind == "action"]

    def loses_its_daemon(self):
        self.install.kill()
        eventually(self.is_recording)

    @contextmanager
    def suspended(self):
        process = psutil.Process(self.process.pid)
        process.suspend()
        eventually(lambda: process.status() == psutil.STATUS_STOPPED)
        yield
        process.resume()

    def ends(self):
        self.err = self.process.communicate(timeout=180)[1].decode()
        return self.process.returncode

    def text_in_pictures(self, last=0):
        """Of each distinct picture of the recording, or of so many at its end."""
        (folder,) = self.install.home.glob("recordings/*")
        frames = all_pictures(folder)
        distinct = {pixels[::4, ::4].tobytes(): pixels for pixels in frames}
        return [
            ffmpeg.read_text(pixels, self.install.root) for pixels in [*distinct.values()][-last:]
        ]


@contextmanager
def piped(install, *words, env=None):
    install.start()
    words = ("run", "--session", "job", *words, "--", "cat")
    with install.popen(*words, stdin=subprocess.PIPE, env=env) as process:
        try:
            run = Piped(install, process)
            eventually(run.is_recording)
            yield run
        finally:
            process.kill()


def codex(kind, number, command, **more):
    item = {"id": f"item_{number}", "type": "command_execution", "command": command, **more}
    return json.dumps({"type": f"item.{kind}", "item": item}).encode() + b"\n"


def reasons(recording):
    return [hole.reason for hole in recording.health.missing]


def test_steps_and_pictures_go_on_in_the_same_recording_through_three_deaths(fresh):
    said = claude("assistant", type="text", text="Starting now")
    with piped(fresh, "--profile", "clips_only", "-o", "reel.mp4") as run:
        run.prints(said + began("a", "make apples") + ended("a", "done") + began("b", "make pears"))
        eventually(lambda: len(run.actions()) == 2)
        run.client.rec_action_begin("By hand")
        run.loses_its_daemon()
        run.prints(ended("b", "no pears", is_error=True) + said)
        run.client.rec_action_end("By hand")
        with run.suspended():
            fresh.kill()
        run.prints(began("c", "make plums"))
        eventually(run.is_recording)
        eventually(lambda: len(run.actions()) == 4)
        with run.suspended():
            fresh.kill()
        run.prints(ended("c", "ripe plums"))
        assert run.ends() == 0
    (listed,) = run.client.rec_list().items
    recording = run.client.rec_get()
    assert (listed.state, listed.actions, reasons(recording)) == ("stopped", 4, [RESUMED] * 3)
    assert run.actions() == [
        ("Shell: make apples", "ok"),
        ("Shell: make pears", "failed"),
        ("By hand", "ok"),
        ("Shell: make plums", "ok"),
    ]
    assert len({each.id for each in recording.events if each.kind != "gap"}) == 5
    (stored,) = fresh.home.glob("recordings/*/journal.jsonl")
    assert stored.read_text().count("Starting now") == 2
    assert run.err.count(RESUMED) == 3
    assert ffmpeg.decodes_cleanly(fresh.cwd / "reel.mp4")
    last = ffmpeg.read_text(ffmpeg.all_frames(fresh.cwd / "reel.mp4")[-1][1], fresh.root)
    assert [last.count(words) for words in ("make apples", "By hand", "ripe plums")] == [1, 1, 1]


def test_prompts_answers_and_tokens_are_not_counted_again_after_a_death(fresh):
    def turn(number):
        prompt = claude_line("user", {"type": "text", "text": "Go on"}, isReplay=True)
        result = {"type": "result", "subtype": "success", "is_error": False, "session_id": "s"}
        result |= {"result": f"Done {number}", "usage": {"input_tokens": 10 * number}}
        return jsonl(
            {"type": "system", "subtype": "init", "session_id": "s"},
            prompt | {"session_id": "s"},
            result,
        )

    with piped(fresh, "--target", "none", "--prompt", "Go on") as run:
        run.prints(turn(1) + turn(2))
        (folder,) = fresh.home.glob("recordings/*")
        eventually(lambda: len(journal(folder, "usage")) == 2)
        run.loses_its_daemon()
        run.prints(turn(3))
        assert run.ends() == 0
    assert [line["text"] for line in journal(folder, "asked")] == ["Go on"] * 3
    assert [line["text"] for line in journal(folder, "said")] == ["Done 1", "Done 2", "Done 3"]
    assert sum(line["input_tokens"] for line in journal(folder, "usage")) == 30


@pytest.mark.long
def test_what_a_daemon_was_sent_and_never_read_is_not_lost(fresh):
    thread = b'{"type": "thread.started", "thread_id": "t-1"}\n'
    with piped(fresh, "--target", "none") as run:
        run.prints(thread + codex("started", 0, "npm test"))
        eventually(run.actions)
        psutil.Process(fresh.address["pid"]).suspend()
        run.prints(codex("completed", 0, "npm test", exit_code=1) + codex("started", 1, "npm test"))
        run.loses_its_daemon()
        run.prints(codex("completed", 1, "npm test", exit_code=0))
        assert run.ends() == 0
    assert run.actions() == [("Shell: npm test", "failed"), ("Shell: npm test", "ok")]


@pytest.mark.long
@pytest.mark.parametrize("client", ["stream and hooks", "hooks alone"])
def test_a_call_that_hooks_began_before_the_hole_is_one_step(fresh, client):
    def hook(event, key, **more):
        call = {"tool_name": "Bash", "tool_use_id": key, "tool_input": {"command": f"make {key}"}}
        body = {"hook_event_name": event, "session_id": "s-1", "cwd": str(fresh.cwd)} | call | more
        env = {"GAPREEL_SESSION": "job"}
        fresh.cli("hook", "claude-code", input=json.dumps(body).encode(), env=env)

    with piped(fresh, "--target", "none") as run:
        hook("PreToolUse", "a")
        eventually(run.actions)
        if client == "stream and hooks":
            run.prints(began("a", "make a"))
        run.loses_its_daemon()
        hook("PostToolUseFailure", "a", error="Exit code 2")
        hook("PreToolUse", "b")
        hook("PostToolUse", "b", tool_response={"stdout": "made"})
        assert run.ends() == 0
    assert run.actions() == [("Shell: make a", "failed"), ("Shell: make b", "ok")]


def test_a_secret_is_hidden_across_the_hole_and_after_it(fresh):
    with piped(fresh, env={"DEPLOY_TOKEN": "walnutharbour-lanternmeadow"}) as run:
        frames = run.client.rec_status().feed.frames
        run.prints(b"first quince\nusing walnutharbour-")
        eventually(lambda: run.client.rec_status().feed.frames > frames)
        run.loses_its_daemon()
        run.prints(b"lanternmeadow today\nagain walnutharbour-lanternmeadow\nlast orchard\n")
        run.client.rec_mark("With walnutharbour-lanternmeadow")
        assert run.ends() == 0
    texts = run.text_in_pictures()
    assert all(word in texts[-1] for word in ("quince", "today", "orchard"))
    assert not any(word in text for word in ("harbour", "meadow") for text in texts)
    assert b"meadow" not in fresh.stored_bytes()


@pytest.mark.long
def test_an_agent_that_has_printed_more_than_is_kept_is_still_read(fresh):
    line = b'{"type": "log", "message": "%b"}\n' % (b"still building " * 60)
    huge = ended("a", "x" * (MOST_REPLAYED + 100_000))
    with piped(fresh) as run:
        run.prints(line * (MOST_REPLAYED // 10 // len(line)))
        run.prints(began("a", "make") + began("b", "make check") + huge)
        eventually(lambda: ("Shell: make", "ok") in run.actions())
        run.loses_its_daemon()
        run.prints(ended("b", "bad pears", is_error=True) + began("c", "ls") + ended("c", "fine"))
        assert run.ends() == 0
    # The beginning of the second is no longer known to the reader, so neither is its end.
    assert [status for _, status in run.actions()] == ["ok", "unfinished", "ok"]
    (last,) = run.text_in_pictures(last=1)
    assert ("make check" in last, "pears" in last) == (True, False)


def test_a_call_that_the_settings_deny_stays_out_when_it_is_sent_again(fresh):
    fresh.start().data("config", "set", "capture.deny_tools", "Bash")
    with piped(fresh) as run:
        run.prints(began("a", "make orchard") + b"orchard log\n")
        eventually(lambda: reasons(run.client.rec_get()))
        run.loses_its_daemon()
        run.prints(ended("a", "ripe orchard"))
        assert run.ends() == 0
    assert (run.actions(), b"orchard" in fresh.stored_bytes()) == ([], False)
    assert "orchard" not in run.text_in_pictures(last=1)[0]


def test_history_keeps_its_start_and_its_end_within_what_a_daemon_takes():
    chance, history, sent = random.Random(4), History(), []
    for letter in string.ascii_letters * 20:
        sent.append(letter.encode() * chance.randrange(1, 100_000))
        history.add(sent[-1])
    kept = history.messages()
    gap = kept.index(DROPPED)
    assert (kept[:gap], kept[gap + 1 :]) == (sent[:gap], sent[gap + 1 - len(kept) :])
    assert gap > 0
    assert 0.99 * MOST_REPLAYED < sum(map(replay_cost, kept)) <= MOST_REPLAYED


@pytest.mark.long
def test_a_picture_that_was_half_written_costs_no_other(fresh):
    with piped(fresh) as run:
        with run.suspended():
            fresh.kill()
            (rows,) = fresh.home.glob("recordings/*/terminal.rows")
            with rows.open("ab") as file:
                file.write(blocks.pack(blocks.Kind.MORE, 9, 0, 0, bytes(range(200)))[:-30])
        run.prints(b"last orchard\n")
        assert run.ends() == 0
    assert reasons(run.client.rec_get()) == [RESUMED]
    assert "orchard" in run.text_in_pictures(last=1)[0]


@pytest.mark.parametrize("how", ["verb", "signal"])
def test_a_daemon_that_was_stopped_stays_stopped(fresh, how):
    with piped(fresh) as run:
        daemon = psutil.Process(fresh.address["pid"])
        fresh.data("daemon", "stop") if how == "verb" else daemon.send_signal(signal.SIGTERM)
        eventually(lambda: not (fresh.home / "daemon.json").exists())
        run.prints(b"goes on\n")
        assert run.ends() == 0
    assert "was stopped" in run.err
    assert fresh.envelope("status")[1]["code"] == "daemon_unreachable"


@pytest.mark.long
def test_with_autostart_off_it_waits_for_whoever_starts_the_daemon(fresh):
    with piped(fresh, "--target", "none", env={"GAPREEL_AUTOSTART": "0"}) as run:
        fresh.kill()
        run.prints(began("a", "make") + ended("a", "made"))
        assert fresh.envelope("status")[1]["code"] == "daemon_unreachable"
        fresh.start()
        assert run.ends() == 0
    assert run.actions() == [("Shell: make", "ok")]


@pytest.mark.long
@pytest.mark.parametrize("fate", ["stopped before", "stopped meanwhile", "deleted"])
def test_a_recording_that_was_ended_on_purpose_does_not_resume(fresh, fate):
    with piped(fresh) as run:
        recording_id = run.client.rec_status().recording_id
        if fate == "stopped before":
            run.client.rec_stop()
        with run.suspended():
            fresh.kill()
            fresh.start()
            if fate == "stopped meanwhile":
                fresh.cli("rec", "stop", "--session", "job")
            elif fate == "deleted":
                run.client.rec_delete(recording_id)
        run.prints(began("a", "make orchard"))
        assert run.ends() == 0
    assert "does not reach the end of the command" in run.err
    assert len(run.client.rec_list().items) == (fate != "deleted")
    assert b"orchard" not in fresh.stored_bytes()


@pytest.mark.long
@pytest.mark.parametrize("target", ["screen", "window"])
def test_a_screen_is_filmed_again_but_not_whichever_window_is_now_active(fresh, target):
    with x_server(400, 300, window_manager=True, auth=True) as x, xterm(x, "red", "30x8+0+0"):
        window(fresh.start(), x, "red")
        words = ("--target", target, "-o", "reel.mp4")
        with piped(fresh, *words, env=own(x)) as run, ExitStack() as later:
            with run.suspended():
                fresh.kill()
                later.enter_context(xterm(x, "blue", "60x20+0+0"))
                window(fresh.start(), x, "blue")
            assert run.ends() == 0
    last = ffmpeg.all_frames(fresh.cwd / "reel.mp4")[-1][1]
    is_blue = ((last[..., 2] > 200) & (last[..., 0] < 60)).mean() > 0.3
    lost = [each for each in reasons(run.client.rec_get()) if "could not go on" in each]
    assert (is_blue, len(lost)) == ((True, 0) if target == "screen" else (False, 1))


@pytest.mark.long
@pytest.mark.parametrize("lead", [b"", began("a", "make")], ids=["terminal", "beside a stream"])
def test_every_line_is_kept_once_through_a_death(fresh, lead):
    def lines(first, end):
        return b"".join(b"row %d\n" % number for number in range(first, end))

    with piped(fresh) as run:
        run.prints(lead + lines(0, 70))
        eventually(lambda: "row 69" in run.client.rec_output().lines)
        with run.suspended():
            fresh.kill()
        run.prints(lines(70, 140))
        eventually(run.is_recording)
        run.prints(lines(140, 210))
        assert run.ends() == 0
    kept = [line for line in run.client.rec_output().lines if line.startswith("row")]
    assert kept == lines(0, 210).decode().splitlines()

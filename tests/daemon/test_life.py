import json
import logging
import os
import signal
import socket
import stat
from http.server import BaseHTTPRequestHandler, HTTPServer

import psutil
import pytest

from gapreel.daemon.life import listen
from gapreel.daemon.log import ScrubbingFormatter
from gapreel.timeline.scrub import Scrubber
from tests.support.install import eventually, has_ended
from tests.support.refusals import refused
from tests.support.serving import serving


def test_ten_clients_starting_at_once_get_one_daemon(fresh):
    clients = [
        fresh.popen("rec", "start", "--target", "none", "--session", number, "--json")
        for number in range(10)
    ]
    answers = [json.loads(client.communicate()[0]) for client in clients]
    assert all(answer["ok"] for answer in answers), answers
    assert len(fresh.data("status")["capture"]["recording_ids"]) == 10
    assert (fresh.home / "daemon.log").read_text().count("is listening") == 1


def test_the_folder_is_its_owners_alone_and_the_daemon_listens_on_loopback_only(fresh):
    fresh.home.mkdir(mode=0o755)
    status = fresh.data("daemon", "start")
    modes = {name: stat.S_IMODE((fresh.home / name).stat().st_mode) for name in (".", "token")}
    assert modes == {".": 0o700, "token": 0o600}
    assert {key: fresh.address[key] for key in ("pid", "port", "version")} == {
        key: status[key] for key in ("pid", "port", "version")
    }
    sockets = psutil.Process(status["pid"]).net_connections()
    assert [tuple(s.laddr) for s in sockets if s.status == "LISTEN"] == [
        ("127.0.0.1", status["port"])
    ]
    assert fresh.token not in json.dumps(status) + (fresh.home / "daemon.log").read_text()


@pytest.mark.parametrize("words", [["status"], ["rec", "list"], ["call", "rec_get"]])
def test_a_verb_that_only_asks_exits_69_and_starts_nothing(fresh, words):
    code, envelope = fresh.envelope(*words)
    assert (code, envelope["code"], envelope["retry"]) == (69, "daemon_unreachable", "after_fix")
    assert not fresh.home.exists()


def test_after_a_reboot_the_library_is_read_without_a_word_about_the_daemon(fresh):
    fresh.data("rec", "start", "--target", "none", "--label", "Yesterday")
    fresh.data("rec", "stop")
    fresh.data("daemon", "stop")
    assert fresh.envelope("status")[0] == 69
    assert fresh.envelope("review", env={"GAPREEL_AUTOSTART": "0"})[0] == 69
    assert fresh.data("review")["verdict"] == "unchecked"


def test_autostart_can_be_turned_off_by_variable_or_setting(fresh):
    start = ("rec", "start", "--target", "none")
    assert fresh.envelope(*start, env={"GAPREEL_AUTOSTART": "0"})[0] == 69
    fresh.data("config", "set", "autostart", "false")
    assert fresh.envelope(*start)[0] == 69
    assert fresh.start().envelope(*start)[0] == 0


def test_stopping_closes_open_recordings_and_keeps_the_token(fresh):
    client, token, pid = fresh.start().client(), fresh.token, fresh.address["pid"]
    client.rec_start({"kind": "terminal"})
    assert fresh.data("daemon", "stop") == {"stopped": True}
    assert not (fresh.home / "daemon.json").exists()
    eventually(lambda: has_ended(pid))
    assert fresh.data("daemon", "stop") == {"stopped": False}
    assert fresh.start().token == token
    recording = client.rec_get()
    assert recording.state == "interrupted"
    assert [hole.reason for hole in recording.health.missing] == ["the daemon was stopped"]


@pytest.mark.long
def test_serve_runs_in_the_foreground_refuses_a_twin_and_ends_on_sigterm(fresh):
    with fresh.popen("daemon", "serve") as daemon:
        try:
            eventually((fresh.home / "daemon.json").exists)
            assert fresh.data("daemon", "status")["pid"] == daemon.pid
            code, envelope = fresh.envelope("daemon", "serve")
            assert (code, envelope["code"]) == (1, "already_running")
        finally:
            daemon.terminate()
        assert b"has stopped" in daemon.communicate()[1]
    assert daemon.returncode == 0


def test_a_chosen_port_that_is_taken_is_an_error_that_names_it(fresh):
    with socket.create_server(("127.0.0.1", 0)) as other:
        port = str(other.getsockname()[1])
        code, envelope = fresh.envelope("daemon", "start", env={"GAPREEL_PORT": port})
    assert code == 69
    assert port in envelope["message"]
    assert "GAPREEL_PORT" in envelope["next"]


def test_the_default_port_when_taken_gives_way_to_a_free_one_with_a_notice():
    with socket.create_server(("127.0.0.1", 0)) as other:
        taken = other.getsockname()[1]
        listener, notices = listen(None, default=taken)
    with listener:
        port = listener.getsockname()[1]
    assert notices == [f"Another program holds port {taken}, so the daemon took {port}."]


def test_a_stranger_on_the_daemons_old_port_is_never_sent_the_token(fresh):
    heard = []

    class Stranger(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"

        def do_GET(self):
            heard.append(f"{self.requestline} {self.headers}")
            body = json.dumps({"ok": True, "data": {"proof": "0" * 64}}).encode()
            self.send_response(200)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

        do_POST = do_GET

    client = fresh.start().client()
    client.rec_status()
    fresh.kill()
    with serving(HTTPServer(("127.0.0.1", fresh.address["port"]), Stranger)):
        assert "is not the daemon" in refused("daemon_unreachable", client.rec_status).message
    assert len(heard) == 1
    assert fresh.token not in heard[0]


def test_a_client_says_when_the_daemon_is_of_another_version(fresh):
    address = fresh.start().address
    (fresh.home / "daemon.json").write_text(json.dumps(address | {"version": "9.9.9"}))
    done = fresh.cli("status", "--json")
    assert json.loads(done.out)["ok"]
    assert "The daemon is version 9.9.9" in done.err
    with pytest.warns(UserWarning, match=r"version 9\.9\.9"):
        fresh.client().rec_status()


def test_the_token_comes_from_the_variable_then_the_path_then_the_folder(fresh):
    (copy := fresh.root / "copy").write_text(f"\ufeff{fresh.start().token}\r\n")
    assert fresh.envelope("status", env={"GAPREEL_CORE_TOKEN_PATH": str(copy)})[0] == 0
    both = {"GAPREEL_CORE_TOKEN_PATH": str(copy), "GAPREEL_CORE_TOKEN": "wrong"}
    assert fresh.envelope("status", env=both)[1]["code"] == "unauthorized"
    assert "missing" in fresh.cli("status", env={"GAPREEL_CORE_TOKEN_PATH": "missing"}).err


@pytest.mark.long
def test_a_frozen_daemon_does_not_keep_a_command_from_running(fresh):
    os.kill(fresh.start().address["pid"], signal.SIGSTOP)
    done = fresh.cli("run", "--", "sh", "-c", "echo ran; exit 4")
    assert (done.returncode, done.out) == (4, "ran\n")
    assert "without recording" in done.err


def test_the_log_is_scrubbed_of_its_own_secrets_and_of_open_recordings():
    formatter = ScrubbingFormatter(["the-owners-token"])
    formatter.follow(lambda: [Scrubber(["a-runs-secret"])])
    error = ValueError("a-runs-secret the-owners-token")
    record = logging.LogRecord("x", 40, "", 0, "failed", (), (ValueError, error, None))
    assert formatter.format(record).endswith("ValueError: [redacted] [redacted]")


def test_the_log_rotates(fresh):
    fresh.home.mkdir()
    (fresh.home / "daemon.log").write_bytes(b"old\n" * (1 << 19))
    eventually(lambda: fresh.start() and (fresh.home / "daemon.log.1").exists())
    assert b"old" not in (fresh.home / "daemon.log").read_bytes()

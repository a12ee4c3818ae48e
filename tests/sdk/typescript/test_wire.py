"""Finding, starting and trusting the daemon."""

import json
import subprocess
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote

import pytest

from gapreel_sdk import GapreelError
from gapreel_sdk.wire import identity_proof
from tests.support.install import Install
from tests.support.serving import serving

ISSUE = {"kind": "bug", "summary": "The reel is upside down"}


@contextmanager
def stand_in(install, *, key="right", hangs_up=False):
    """A server where `daemon.json` says that the daemon is. Gives each POST's headers."""
    posts = []

    class Handler(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.0" if hangs_up else "HTTP/1.1"
        greeted = False

        def do_GET(self):
            if self.path == "/feed":
                # A handler lasts as long as its connection.
                code = "rate_limited" if self.greeted else "forbidden"
                self.answer(GapreelError(code, "No feed.", "Give up.").envelope(), 429)
                return
            self.greeted = True
            proof = identity_proof(key, self.path.partition("=")[2], port)
            self.answer({"ok": True, "data": {"proof": proof}})

        def do_POST(self):
            posts.append(self.headers)
            self.rfile.read(int(self.headers["Content-Length"]))
            self.answer({"ok": True, "data": {}})

        def answer(self, envelope, status=200):
            body = json.dumps(envelope).encode()
            self.send_response(status)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

    with serving(ThreadingHTTPServer(("127.0.0.1", 0), Handler)) as server:
        port = server.server_port
        install.home.mkdir()
        install.env["GAPREEL_AUTOSTART"] = "0"
        (install.home / "token").write_text("from-the-folder\n")
        address = {"port": port, "key": "right", "version": "0.1.0", "pid": 1 << 30}
        (install.home / "daemon.json").write_text(json.dumps(address))
        yield posts


def test_a_report_starts_the_daemon_in_the_folder_that_python_would_choose(project, fresh):
    del fresh.env["GAPREEL_HOME"]
    fresh.home = fresh.root / "home/.local/share/gapreel"
    first, second = project.report(fresh, ISSUE), project.report(fresh, ISSUE)
    assert (first["reported"], first["duplicate"], second["count"]) == (True, False, 2)
    assert [each["issue_id"] for each in fresh.data("issues", "list")["items"]] == [
        first["issue_id"]
    ]


def test_a_refusal_keeps_its_code_and_advice(project, shared):
    error = project.report(shared, ISSUE | {"kind": "rant"})
    assert (error["code"], error["retry"]) == ("invalid_request", "after_fix")
    assert "kind" in error["message"] and error["next"]


@pytest.mark.parametrize("forbidder", ["variable", "setting"])
def test_no_daemon_is_started_when_that_is_forbidden(project, fresh, forbidder):
    if forbidder == "setting":
        fresh.data("config", "set", "autostart", "false")
    else:
        fresh.env["GAPREEL_AUTOSTART"] = "0"
    assert project.report(fresh, ISSUE)["code"] == "daemon_unreachable"
    assert not (fresh.home / "daemon.json").exists()


@pytest.mark.long
def test_a_copy_of_a_data_folder_gets_a_daemon_of_its_own(project, fresh, tmp_path):
    assert project.report(fresh, ISSUE)["reported"]
    with Install(tmp_path / "copy") as copy:
        subprocess.run(["cp", "-a", fresh.home, copy.home], check=True)
        assert project.report(copy, ISSUE)["count"] == 2
        assert copy.address["pid"] != fresh.address["pid"]
    assert project.report(fresh, ISSUE)["count"] == 2


def test_a_missing_program_is_named(project, fresh):
    error = project.report(fresh, ISSUE, {"PATH": str(fresh.cwd)})
    assert error["code"] == "daemon_unreachable"
    assert "no `gapreel` on PATH" in error["message"]


@pytest.mark.parametrize("flaw", [{"key": "wrong"}, {"hangs_up": True}], ids=str)
def test_the_token_goes_only_down_a_connection_that_gave_the_proof(project, fresh, flaw):
    with stand_in(fresh, **flaw) as posts:
        assert project.report(fresh, ISSUE)["code"] == "daemon_unreachable"
    assert posts == []


def test_the_feed_opens_on_the_connection_that_gave_the_proof_and_can_be_refused(project, fresh):
    with stand_in(fresh):
        assert project.play(fresh, "start") == {"code": "rate_limited"}


def test_the_token_and_the_session_key_are_found_in_the_contracts_order(project, fresh):
    (fresh.root / "home/token").write_text("from-the-path")
    more = [
        {},
        {"CODEX_THREAD_ID": "thread", "GAPREEL_CORE_TOKEN_PATH": "~/token"},
        {"GAPREEL_SESSION": "größe 1", "GAPREEL_CORE_TOKEN": "from-the-variable"},
    ]
    with stand_in(fresh) as posts:
        for variables in more:
            fresh.env |= variables
            project.report(fresh, ISSUE)
    assert [(unquote(each["Gapreel-Session"]), each["Authorization"]) for each in posts] == [
        ("cli", "Bearer from-the-folder"),
        ("thread", "Bearer from-the-path"),
        ("größe 1", "Bearer from-the-variable"),
    ]
    assert json.loads(unquote(posts[0]["Gapreel-Context"]))["cwd"] == str(fresh.cwd)

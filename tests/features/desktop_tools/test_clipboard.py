"""The clipboard tools on a real X server, with xclip as the other program."""

import signal
import subprocess
import threading
from contextlib import closing, contextmanager

import psutil
import pytest

from gapreel.capture.clipboard import Clipboard, board, history, open_board
from gapreel.capture.desktop import Desktop
from gapreel_sdk.home import Home
from gapreel_sdk.settings import CLIP_HISTORY
from tests.capture.desktop.stage import desktop_of
from tests.features.desktop_tools.password_manager import offering
from tests.support.components import require_program
from tests.support.consent import agent
from tests.support.install import eventually
from tests.support.refusals import refused
from tests.support.xserver import x_server

TEXTS = {
    "non-ascii": "Grüße, 世界 🎬\r\n\tsecond line\n",
    "empty": "",
    "like an option": "-o",
    "large": "ü line\n" * 100_000,
}
TOKEN = "ghp_" + "a1B2c3D4e5" * 3 + "f6G7h8"


def xclip(*words):
    return [require_program("xclip"), "-selection", "clipboard", *words]


def paste(server, target="UTF8_STRING"):
    command = xclip("-o", "-t", target)
    return subprocess.run(command, env=server.env, capture_output=True, timeout=30).stdout


@contextmanager
def copied(server, data, target="UTF8_STRING"):
    """Another program that owns the clipboard until the block ends."""
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    command = xclip("-quiet", "-t", target)
    with subprocess.Popen(command, env=server.env, stdin=subprocess.PIPE, **quiet) as owner:
        try:
            with owner.stdin:
                owner.stdin.write(data)
            eventually(lambda: paste(server, target) == data)
            yield owner
        finally:
            owner.kill()


@pytest.fixture(autouse=True)
def _xclip():
    require_program("xclip")


@pytest.fixture
def home(tmp_path):
    home = Home(tmp_path)
    CLIP_HISTORY.write(home, "true")
    return home


@pytest.fixture
def clipboard(home, server):
    with closing(Clipboard(home)) as clipboard:
        clipboard.texts = lambda: [copy.text for copy in clipboard.history(desktop_of(server))]
        assert clipboard.texts() == []
        yield clipboard


@pytest.mark.parametrize("text", TEXTS.values(), ids=TEXTS)
def test_text_crosses_unchanged_in_both_directions(client, desk, text):
    assert client.clip_set(text).characters == len(text)
    assert paste(desk) == text.encode()
    assert client.clip_get().text == text
    with copied(desk, f"{text}!".encode()):
        assert client.clip_get().text == f"{text}!"


def test_an_old_programs_latin_1_is_decoded(client, desk):
    with copied(desk, "café".encode("latin-1"), "STRING"):
        assert client.clip_get().text == "café"


def test_an_image_or_an_empty_clipboard_is_no_text_with_a_notice(client, desk):
    with copied(desk, b"\x89PNG\r\n\x1a\n", "image/png"):
        clip = client.clip_get()
    assert (clip.text, clip.notices) == ("", ["The clipboard holds no text, only image/png."])
    eventually(lambda: not paste(desk, "TARGETS"))
    clip = client.clip_get()
    assert (clip.text, clip.notices) == ("", ["The clipboard holds no text."])


def test_too_much_text_is_refused_and_can_still_be_pasted(client, desk):
    with copied(desk, b"x" * 5_000_000):
        refused("too_large", client.clip_get)
        assert len(paste(desk)) == 5_000_000


def test_a_frozen_owner_is_an_error_to_read_and_no_obstacle_to_write(server, monkeypatch):
    ours = open_board(desktop_of(server))
    with copied(server, b"stuck") as owner:
        owner.send_signal(signal.SIGSTOP)
        with monkeypatch.context() as patch:
            patch.setattr(board, "ANSWER_S", 0.3)
            assert "frozen" in refused("capture_unavailable", ours.read).next
        ours.write("free")
        assert paste(server) == b"free"


def test_a_clipboard_out_of_reach_says_why(server, monkeypatch, tmp_path):
    for desktop, cause in [
        (Desktop(None, None, False), "DISPLAY is not set"),
        (Desktop(server.display, server.xauthority, True), "Wayland"),
    ]:
        assert cause in refused("capture_unavailable", open_board, desktop).message
    uninvited = open_board(Desktop(server.display, str(tmp_path / "no-cookies"), False))
    assert "XAUTHORITY" in refused("capture_unavailable", uninvited.read).next
    assert "XAUTHORITY" in refused("capture_unavailable", uninvited.write, "text").next
    monkeypatch.setenv("PATH", str(tmp_path))
    assert "apt install xclip" in refused("not_installed", open_board, desktop_of(server)).next


def test_a_password_managers_secret_is_for_the_owner_alone(shared, client, desk):
    reader = agent(shared, None, "clip:read")
    with offering(desk, b"walnut harbour"):
        assert client.clip_get().text == "walnut harbour"
        refused("forbidden", reader.clip_get)
    client.clip_set("plain")
    assert reader.clip_get().text == "plain"


def test_history_skips_marked_secrets_and_images_and_scrubs_the_rest(clipboard, server):
    with offering(server, b"walnut harbour") as asked:
        eventually(lambda: "UTF8_STRING" in asked)
    with copied(server, b"\x89PNG", "image/png"):
        pass
    with copied(server, f"use {TOKEN} here".encode()):
        assert eventually(clipboard.texts) == ["use [redacted] here"]


def test_history_is_bounded_and_lists_a_repeat_once(clipboard, server, monkeypatch):
    monkeypatch.setattr(history, "KEPT", 3)
    for text in ("one", "two", "three", "two", "word " * 50_000):
        with copied(server, text.encode()):
            eventually(lambda text=text: "".join(clipboard.texts()).startswith(text[:5]))
    long, *rest = clipboard.texts()
    assert rest == ["two", "three"]
    assert len(long) <= history.LONGEST


def test_a_copy_after_history_is_turned_off_ends_the_watch_and_forgets(clipboard, home, server):
    clipboard.write(desktop_of(server), "before")
    assert clipboard.texts() == ["before"]
    CLIP_HISTORY.write(home, "false")
    with copied(server, b"after"):
        eventually(lambda: all(each.name != "clipboard-watch" for each in threading.enumerate()))
        CLIP_HISTORY.write(home, "true")
        assert clipboard.texts() == []


def test_each_display_has_its_own_history_and_a_closed_one_is_an_error(clipboard, server):
    with x_server(64, 64) as other:
        clipboard.write(desktop_of(other), "elsewhere")
        assert [copy.text for copy in clipboard.history(desktop_of(other))] == ["elsewhere"]
        assert clipboard.texts() == []
        uninvited = Desktop(server.display, "/dev/null", False)
    clipboard.close()
    refused("capture_unavailable", clipboard.history, uninvited)


@pytest.mark.long
def test_a_user_turns_history_on_and_off_and_nothing_reaches_the_disk(fresh, server, on_display):
    def texts(*words):
        return [item["text"] for item in fresh.data("clip", "list", *words, **on_display)["items"]]

    fresh.data("clip", "set", "while off", **on_display)
    assert "config set clip.history true" in fresh.cli("clip", "list", **on_display).err
    fresh.data("config", "set", "clip.history", "true")
    fresh.data("status", **on_display)
    assert texts() == []
    with copied(server, b"walnut harbour"):
        assert eventually(texts) == ["walnut harbour"]
    fresh.data("clip", "set", input="süß\n".encode(), **on_display)
    assert (texts(), texts("--limit", 1)) == (["süß\n", "walnut harbour"], ["süß\n"])
    assert fresh.cli("clip", "get", **on_display).out == "süß\n"
    assert b"walnut" not in fresh.stored_bytes()
    assert psutil.Process(fresh.address["pid"]).children() == []

    fresh.data("config", "set", "clip.history", "false")
    assert texts() == []
    fresh.data("config", "set", "clip.history", "true")
    assert texts() == []
    fresh.data("daemon", "stop")
    assert paste(server) == "süß\n".encode()

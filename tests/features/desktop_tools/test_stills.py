"""`shot_take`, `shot_text` and `gapreel shot`, on a real X server."""

import sys
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path

import pytest
from PIL import Image, ImageDraw

from gapreel.capture import shots
from gapreel.media.ocr import read_text
from gapreel_sdk.home import Home
from tests.capture.desktop.stage import BLUE, RED, ref_titled, run, xterm
from tests.support.components import require, require_program
from tests.support.consent import agent, listening
from tests.support.install import eventually
from tests.support.refusals import refused
from tests.support.xserver import running


@pytest.fixture
def ocr():
    require(find_spec("tesserocr"), "The extra `ocr`", "pip install -e '.[ocr]'")
    require_program("tesseract")


def colours(path):
    with Image.open(path) as image:
        assert image.format == "PNG"
        return {colour for _, colour in image.getcolors()}


@contextmanager
def showing(server, title, text, paper, ink, top):
    command = [require_program("xterm"), "-T", title, "-geometry", f"60x5+0+{top}"]
    command += ["-fa", "DejaVu Sans Mono", "-fs", "11", "-bg", paper, "-fg", ink]
    command += ["-e", "sh", "-c", 'printf "%s\\033[?25l" "$0"; cat', text]
    with running(command, server.env):
        yield ref_titled(server, title)


def test_a_shot_of_the_screen_is_a_png_in_the_data_folder_and_says_it_is_unmasked(
    shared, client, desk
):
    with xterm(desk, "red", RED, "20x5+10+10"):
        eventually(lambda: (255, 0, 0) in colours(client.shot_take().path))
        shot = client.shot_take()
    assert (shot.width, shot.height, Path(shot.path).parent) == (800, 600, shared.home / "shots")
    assert colours(shot.path) == {(0, 0, 0), (255, 0, 0)}
    assert "not masked" in shot.notices[0]


def test_a_shot_of_a_window_or_app_has_neither_what_covers_it_nor_the_pointer(client, desk):
    with (
        xterm(desk, "under", RED, "40x10+10+10", app="Under") as ref,
        xterm(desk, "over", BLUE, "10x3+40+40"),
    ):
        run(desk, "xdotool", "mousemove", 20, 20)
        for target in ({"kind": "window", "ref": ref}, {"kind": "app", "ref": "under"}):
            shot = client.shot_take(target)
            assert colours(shot.path) == {(255, 0, 0)}
            assert shot.width < 400


def test_a_shot_that_cannot_be_taken_says_why(client, desk, monkeypatch):
    refused("not_found", client.shot_take, {"kind": "window", "ref": "0x7777777"})
    refused("invalid_request", client.shot_take, {"kind": "terminal"})
    refused("invalid_request", client.shot_text, language="../eng")
    monkeypatch.delenv("DISPLAY")
    assert "DISPLAY" in refused("capture_unavailable", client.shot_take).message


def test_only_the_latest_shots_are_kept(tmp_path):
    paths = [shots.keep(Home(tmp_path), Image.new("RGB", (2, 2))) for _ in range(shots.KEPT + 3)]
    assert sorted((tmp_path / "shots").iterdir()) == paths[3:]


def test_the_verb_writes_a_copy_and_refuses_a_misleading_name(shared, on_display, tmp_path):
    copy = tmp_path / "new" / "screen.png"
    assert shared.cli("shot", "-o", copy, **on_display).out == f"{copy}\n"
    assert Image.open(copy).size == (800, 600)
    for words in (["-o", tmp_path / "screen.jpg"], ["-o", tmp_path], ["--language", "deu"]):
        assert shared.envelope("shot", *words, **on_display)[1]["code"] == "invalid_request"


def test_light_and_dark_text_is_read_scrubbed_and_not_stored(ocr, shared, desk, on_display):
    log = "Build finished in 42 seconds\nPASSWORD=walnut harbour"
    with (
        showing(desk, "dark", log, "black", "white", 0),
        showing(desk, "light", "Your order is confirmed", "white", "black", 200),
    ):
        before = set(shared.home.rglob("*.png"))

        def read():
            text = shared.cli("shot", "--text", **on_display).out
            return text if "confirmed" in text and "PASSWORD" in text else None

        text = eventually(read, 20)
    assert "Build finished in 42 seconds\nPASSWORD=[redacted]\n" in text
    assert "Your order is confirmed" in text
    assert "harbour" not in text
    assert set(shared.home.rglob("*.png")) == before


def test_dim_colours_on_a_dark_window_are_read_beside_a_white_one(ocr):
    screen = Image.new("RGB", (600, 200), "white")
    draw = ImageDraw.Draw(screen)
    draw.rectangle((0, 0, 300, 200), "#1e1e1e")
    draw.text((20, 30), "Three tests failed", "#d03030", font_size=18)
    draw.text((320, 130), "Place your order", "#808080", font_size=18)
    assert read_text(screen, "eng") == "Three tests failed\nPlace your order"


def test_a_blank_picture_has_no_text(ocr):
    assert read_text(Image.new("RGB", (200, 100), "white"), "eng") == ""


def test_what_ocr_lacks_is_named_with_its_install_command(ocr, monkeypatch, tmp_path):
    page = Image.new("RGB", (20, 20))
    monkeypatch.setenv("TESSDATA_PREFIX", str(tmp_path))
    assert "tesseract-ocr-chi-sim" in refused("not_installed", read_text, page, "chi_sim").next
    (tmp_path / "eng.traineddata").write_text("damaged")
    assert str(tmp_path) in refused("not_installed", read_text, page, "eng").next
    monkeypatch.setitem(sys.modules, "tesserocr", None)
    assert "pip install '.[ocr]'" in refused("not_installed", read_text, page, "eng").next


def test_doctor_tries_ocr_and_the_clipboard(ocr, fresh, on_display):
    require_program("xclip")
    checks = {
        check["name"]: check["state"] for check in fresh.data("doctor", **on_display)["checks"]
    }
    assert (checks["ocr"], checks["clipboard"]) == ("ok", "ok")


def test_a_request_names_a_window_by_its_title(shared, client, desk):
    with xterm(desk, "Payroll", RED, "20x5+10+10") as ref, listening(shared):
        newcomer = agent(shared)
        refusal = refused("approval_required", newcomer.rec_start, {"kind": "window", "ref": ref})
        request = client.approval_decide(refusal.details["approval"]["approval_id"], False)
    assert request.purpose == "Film the window “Payroll”."

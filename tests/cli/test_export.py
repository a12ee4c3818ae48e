from pathlib import Path
from unittest.mock import Mock

import pytest
from PIL import Image

from gapreel.cli.package_copy import copy_package
from gapreel.cli.reel import fetch_reel, parse_bytes, prepare_destination
from gapreel_sdk.hashes import compare, seal
from tests.support.refusals import refused


def recorded(client, kind="terminal"):
    recording_id = client.rec_start({"kind": kind}).recording_id
    client.rec_mark("Paid \x1b[2J")
    client.rec_stop()
    return recording_id


def package_at(path, *names):
    for name in names:
        (path / name).parent.mkdir(parents=True, exist_ok=True)
        (path / name).write_text(name)
    seal(path)
    return path


def test_the_outputs_name_chooses_a_gif_and_the_rest_is_told_on_stderr(shared, client, tmp_path):
    path = tmp_path / "reel.GIF"
    done = shared.cli("rec", "export", recorded(client), "--stills", "--max-bytes=1MB", "-o", path)
    assert (done.returncode, done.out) == (0, f"{path}\n")
    poster, sheet, notice = done.err.splitlines()
    pictures = path, poster.partition("poster: ")[2], sheet.partition("contact sheet: ")[2]
    assert [Image.open(each).format for each in pictures] == ["GIF", "JPEG", "JPEG"]
    assert "no longer the stored ones" in notice


def test_a_failed_export_gives_its_own_code_and_writes_nothing(shared, client, tmp_path):
    words = "rec", "export", recorded(client), "--max-bytes", "0.1kB", "-o", tmp_path / "reel.mp4"
    code, error = shared.envelope(*words)
    assert (code, error["code"], list(tmp_path.iterdir())) == (1, "too_large", [])
    assert "max_bytes=100:" in error["message"]
    assert "[too_large]" not in error["message"]


def test_a_package_without_pictures_is_copied_and_its_path_printed(shared, client, tmp_path):
    place = tmp_path / "new" / "proof"
    done = shared.cli(
        "rec", "export", recorded(client, "none"), "--package", "--stills", "-o", place
    )
    assert (done.returncode, done.out) == (0, f"{place}\n")
    assert compare(place).agrees


@pytest.mark.parametrize("verb", ["context", "evidence"])
def test_an_account_is_printed_without_steering_the_terminal(shared, client, verb):
    done = shared.cli("rec", verb, recorded(client, "none"))
    assert (done.returncode, "Paid" in done.out, "\x1b" in done.out) == (0, True, False)


def test_ctrl_c_cancels_the_export():
    door = Mock()
    rendering = {"status": "rendering", "export_id": "exp_1", "progress": 0}
    door.call.side_effect = [rendering, KeyboardInterrupt, {}]
    with pytest.raises(KeyboardInterrupt):
        fetch_reel(door, None)
    door.call.assert_called_with("export_cancel", export_id="exp_1")


def test_in_a_log_only_a_slow_export_tells_its_progress(monkeypatch, capfd):
    def logged(polls):
        monkeypatch.setattr("gapreel.cli.reel.time", Mock(monotonic=lambda: door.call.call_count))
        answers = [{"status": "rendering", "progress": n / 20} for n in range(polls)]
        answers.append({"status": "ready", "progress": 1})
        door = Mock(call=Mock(side_effect=[each | {"export_id": "exp_1"} for each in answers]))
        fetch_reel(door, None)
        return capfd.readouterr()

    assert logged(5) == ("", "")
    assert logged(12) == ("", "gapreel: exporting: 25%\ngapreel: exporting: 50%\n")


def test_sizes_are_decimal_unless_they_say_otherwise():
    sizes = {"10MB": 10**7, "2.5 MiB": 5 * 2**19, "800k": 800_000, "4.35mb": 4_350_000, "12": 12}
    assert {text: parse_bytes(text) for text in sizes} == sizes
    for text in ("", "0", "-1MB", "1,5MB", "ten", "10 Mbit", "1e9", "9" * 5000):
        refused("invalid_request", parse_bytes, text)


@pytest.mark.parametrize(
    ("name", "format"),
    [("a.mp4", "gif"), ("a.gif", "mp4"), ("a.webm", None), ("app.py", None), ("Makefile", "gif")],
)
def test_a_name_that_belies_the_format_is_refused(tmp_path, name, format):
    refused("invalid_request", prepare_destination, tmp_path / name, format)


@pytest.mark.parametrize("name", ["REEL.MP4", "a.b.gif", "/dev/null", "/dev/stdout"])
def test_a_reels_name_or_a_stream_is_taken(tmp_path, name):
    assert prepare_destination(tmp_path / name) == tmp_path / name


def test_a_package_replaces_an_earlier_one_whole(tmp_path):
    place = package_at(tmp_path / "old", "summary.md", "stills/old.jpg")
    copy_package(new := package_at(tmp_path / "new", "summary.md", "stills/new.jpg"), place)
    assert compare(place) == compare(new)


@pytest.mark.parametrize("own", ["notes.txt", "stills/mine.png", "summary.md", "hashes.json"])
def test_a_folder_with_anything_of_the_users_is_left_alone(tmp_path, own):
    place = package_at(tmp_path / "old", "summary.md", "stills/old.jpg")
    Path(place, own).write_text("mine")
    before = sorted(place.rglob("*"))
    new = package_at(tmp_path / "new", "other.md")
    refused("invalid_request", copy_package, new, place)
    refused("invalid_request", copy_package, new, place / own)
    assert (sorted(place.rglob("*")), Path(place, own).read_text()) == (before, "mine")

"""A value that is learnt after it was printed is taken out of the rows that are stored."""

import numpy as np
import pytest
from PIL import Image

from gapreel.recording.late_secrets import remove_secrets
from gapreel.recording.live import Origin
from tests.capture.terminal.test_masking import SECRET, TOKEN, WAYS, leaks
from tests.support import ffmpeg
from tests.support.texts import stored_text

LATE_WAYS = {
    **WAYS,
    "long gone": [f"is {SECRET}\n", "line\n" * 30],
    "typed, and erased again": [*f"> {SECRET[:15]}", *["\b \b"] * 15],
    "typed in a box": [f"\r│ {SECRET[:n]:16} │\x1b[{3 + n}G" for n in range(17)],
    "typed, with the caret hidden": ["\x1b[?25l", *f"is {SECRET}\n"],
    "on the alternate screen": [f"\x1b[?1049h{'.' * 15}{SECRET}", "\r\n\r\n", "\x1b[?1049l"],
}


def printed(on_air, writes, agent=None):
    source, viewer = on_air(columns=20, rows=4)
    if agent:
        source.use_transcript(agent)
    for text in writes:
        source.write(text.encode())
        source.catch_up().result()
    return viewer


def learn(viewer, value=SECRET):
    recording = viewer.recording
    recording.scrubber.add(value)
    return recording.late_secrets.remove(recording.terminal, recording.track)


@pytest.mark.parametrize("way", LATE_WAYS)
def test_no_piece_stays_however_it_was_printed(on_air, way):
    viewer = printed(on_air, LATE_WAYS[way])
    assert leaks(viewer.scenes)
    assert learn(viewer)
    viewer.recording.terminal.write(b"\nit goes on")
    viewer.end()
    assert not leaks(viewer.scenes)
    assert "it goes on" in "".join(viewer.text)
    assert viewer.timeline.holes == []


@pytest.mark.parametrize("way", ["whole", "typed", "long gone"])
def test_quiet_lines_are_mended_too(on_air, way):
    viewer = printed(on_air, LATE_WAYS[way], "claude")
    assert leaks(viewer.scenes)
    assert learn(viewer)
    assert not leaks(viewer.scenes)


def test_even_the_first_typed_letters_go_and_other_text_stays(on_air):
    viewer = printed(on_air, ["we walk\n", *f"is {SECRET} ok\n"])
    viewer.end()
    assert remove_secrets(viewer.folder, [SECRET])
    rows = {row.rstrip() for row in stored_text(viewer.folder.rows).replace("\0", "").split("\n")}
    assert rows == {"", "$ job", "we walk", "i", "is", "is  o", "is  ok"}
    assert viewer.text == ["$ job", "we walk", "is [redacted] ok"]
    assert not remove_secrets(viewer.folder, [SECRET])


def test_a_transcript_and_its_title_are_barred_once_their_secret_is_learnt(on_air):
    source, viewer = on_air(title="deploy walrus77x")
    source.use_transcript("claude")
    recording = viewer.recording
    step = recording.begin_action(f"Shell: {'x' * 70} walrus77x", Origin("stream"))
    recording.end_action(step.id, "ok", output="signed in with walrus77x")
    assert leaks(viewer.scenes, "walrus77x")
    recording.say("DB_PASS=walrus77x")
    assert recording.late_secrets.remove(source, recording.track)
    assert not leaks(viewer.scenes, "walrus77x")


def test_stills_and_frames_lose_it_as_well(fresh):
    (fresh.cwd / "first").write_text("got walrus77x\n")
    (fresh.cwd / "second").write_text("DB_PASS=walrus77x\n")
    script = (
        'cat first; until "$0" rec output | grep -q ^got; do :; done; '
        '"$0" rec screenshot; "$0" rec frames --action evt-001; '
        'cp "$GAPREEL_HOME"/recordings/*/stills/* before.png; cat second'
    )
    assert fresh.cli("run", "--", "sh", "-c", script, "gapreel").returncode == 0
    (folder,) = fresh.home.glob("recordings/*")
    fresh.data("daemon", "stop")
    assert b"walrus77x" not in fresh.stored_bytes()
    assert not list(folder.glob("frames/evt-*"))
    before, after = (
        np.asarray(Image.open(path).convert("RGB"))
        for path in (fresh.cwd / "before.png", folder / "stills/evt-001.png")
    )
    read = [ffmpeg.read_text(pixels, fresh.root) for pixels in (before, after)]
    assert [("got" in text, "walrus" in text) for text in read] == [(True, True), (True, False)]


SLOW_WAYS = {
    "typed": lambda token: [*f"> {token} ok\n"],
    "typed over a row's end": lambda token: ["." * 17 + " ", *token],
    "redrawn in a box": lambda token: [
        "\x1b[?25l",
        *(f"\r\x1b[2K│ {token[:n]:16} │" for n in range(17)),
    ],
    "scrolled away at once": lambda token: [f"> {token[:3]}", token[3:] + "\nline" * 9],
}


@pytest.mark.parametrize("way", SLOW_WAYS)
@pytest.mark.parametrize("token", [TOKEN, "Zq7Xw3Kv9Jm5Tb2Rx8Ld4Yp6"])
def test_the_first_characters_of_a_slow_token_go_once_it_is_recognised(on_air, way, token):
    viewer = printed(on_air, ["we talk\n", *SLOW_WAYS[way](token)])
    recording = viewer.recording
    assert token[:2] in stored_text(viewer.folder.rows)
    assert recording.late_secrets.are_pending
    viewer.end()
    assert recording.late_secrets.remove(recording.terminal, recording.track)
    stored = stored_text(viewer.folder.rows)
    assert not set(token[:3]) & set(stored) and "we talk" in stored
    assert not recording.late_secrets.are_pending


CUT_WAYS = {
    "by the right edge": [f"{'.' * 14}{SECRET[:6]}\n"],
    "with wrapping off": [f"\x1b[?7l{'.' * 12}{SECRET} and on\n"],
    "with a sign": [f"{'.' * 13}{SECRET[:6]}>\n"],
    "by a box": [f"│ {'.' * 11}{SECRET[:5]} │\n"],
    "by the left edge": [f"{SECRET[-10:]} ok\n"],
    "wrapped, with its start painted over": [f"{'.' * 18}{SECRET[:2]}\r{'.' * 20}{SECRET[-6:]}\n"],
}


@pytest.mark.parametrize("way", CUT_WAYS)
def test_a_short_piece_that_an_edge_left_goes_too(on_air, way):
    viewer = printed(on_air, ["a walrus\nmarmot too\n", *CUT_WAYS[way]])
    assert learn(viewer)
    assert viewer.text[1:3] == ["a walrus", "marmot too"]
    rest = stored_text(viewer.folder.rows).replace("a walrus", "").replace("marmot too", "")
    assert "walr" not in rest and "rmot" not in rest

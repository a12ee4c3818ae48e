import base64
import random
import subprocess

import pytest
from PIL import ImageOps

from gapreel.capture.terminal import theme
from gapreel.recording.live import Origin
from gapreel.timeline.scrub import REDACTED
from tests.capture.terminal.viewer import all_text, lines_of, stage_for
from tests.support.components import require_program

SECRET = "walrus-pickle-thunder-marmot"
TOKEN = "ghp_" + "Zq7Xw3Kv9Jm5" * 3
BEGIN, END = (f"-----{word} PRIVATE KEY-----" for word in ("BEGIN", "END"))


def key_body(lines, width=64):
    text = base64.b64encode(random.Random(1).randbytes(lines * width * 3 // 4 + 9)).decode()
    return [text[start : start + width] for start in range(0, len(text), width)]


def leaks(scenes, secret=SECRET, length=4):
    """The pieces of a secret in any scene, also where a row's end divides them."""
    pieces = {secret[start : start + length] for start in range(len(secret) - length + 1)}
    texts = ["".join(all_text(scene).split()) for scene in scenes]
    return {piece for piece in pieces if any(piece in text for text in texts)}


def scenes_after_each(writes, secrets, agent=None):
    stage = stage_for(secrets=secrets, columns=20, rows=4)
    stage.arrange((20, 4), agent)
    scenes = []
    for text in writes:
        stage.print(text.encode())
        scenes.append(stage.scene())
    return scenes


WAYS = {
    "whole": [f"is {SECRET}\n"],
    "typed": [*f"is {SECRET}\n"],
    "coloured": [f"\x1b[3{n % 8}m{letter}" for n, letter in enumerate(SECRET)],
    "hyperlinked": [f"{SECRET[:9]}\x1b]8;;x\x07{SECRET[9:]}"],
    "zero-width spaces": ["\u200b".join(SECRET)],
    "start scrolled away": [f"{'.' * 15}{SECRET}\n\n"],
    "start overwritten": [f"{SECRET[:19]}", f"{SECRET[19:]}\x1b[A\r............"],
    "overstruck": [f"{letter}\b{letter}" for letter in SECRET[:19]],
    "placed backwards": [f"\x1b[3;1H{SECRET[20:]}\x1b[2;1H{SECRET[:20]}", "\x1b[4;1H\n\n"],
    "placed and scrolled": [f"\x1b[3;1H{SECRET[20:]}\x1b[2;1H{SECRET[:20]}\x1b[4;1H\n\n"],
    "placed between other updates": [
        f"\x1b[{2 + n // 20};{1 + n % 20}H{letter}\x1b[1;1H{n}" for n, letter in enumerate(SECRET)
    ],
    "wrapped in a box": [f"│ {SECRET[:16]} │\n", f"│ {SECRET[16:]}     │\n"],
    "shortened": [f"{SECRET[:12]}\nnext\n"],
    "on an endless line": ["." * 12_280 + SECRET[:14], SECRET[14:] + "." * 9],
}


@pytest.mark.parametrize("way", WAYS)
def test_no_piece_of_a_secret_shows_however_it_is_printed(way):
    scenes = scenes_after_each(WAYS[way], [SECRET])
    assert not leaks(scenes)
    assert "█" in all_text(scenes[-1])
    assert leaks(scenes_after_each(WAYS[way], []))


@pytest.mark.parametrize("way", ["whole", "typed", "coloured", "overstruck"])
def test_quiet_lines_of_a_transcript_are_masked_too(way):
    assert not leaks(scenes_after_each(WAYS[way], [SECRET], "claude"))
    assert leaks(scenes_after_each(WAYS[way], [], "claude"))


def test_a_token_typed_slowly_is_hidden_by_its_shape_alone():
    scenes = scenes_after_each(f"{TOKEN} ok\n", [])
    assert not leaks(scenes, TOKEN)
    assert lines_of(scenes[-1]) == ["█" * 20, "█" * 20, " ok"]


def test_a_secret_longer_than_any_window_is_hidden_to_its_end():
    writes = ["password=", *["Zq7Xw3Kv" * 60] * 80]
    assert not leaks(scenes_after_each(writes, []), "Zq7Xw3Kv")


def test_text_that_only_starts_like_a_secret_comes_back():
    first, second = scenes_after_each(["walrus", "es swim"], [SECRET])
    assert (lines_of(first)[1], lines_of(second)[1]) == ("██████", "walruses swim")


def test_hashes_and_identifiers_stay_readable():
    lines = ["3f" * 32 + "  file", "commit " + "9c" * 20, "123e4567-e89b-12d3-a456-426614174000"]
    stage = stage_for()
    stage.print("\n".join(lines).encode())
    assert lines_of(stage.scene())[1:] == lines


@pytest.mark.parametrize(
    "lines",
    [[BEGIN, *key_body(40, 48), END], key_body(40)],
    ids=["BEGIN scrolls away", "no armour"],
)
def test_a_private_key_is_hidden_on_every_line(lines):
    stage, scenes = stage_for(), []
    for line in [*lines, "all done here"]:
        stage.print(f"{line}\n".encode())
        scenes.append(stage.scene())
    assert not leaks(scenes, "".join(lines), 8)
    assert lines_of(scenes[-1])[-2:] == ["█" * len(lines[-1]), "all done here"]


def test_a_key_that_never_ends_does_not_hide_the_rest_of_the_run():
    stage = stage_for()
    stage.print("\n".join([BEGIN, *key_body(2), *["some other output"] * 6]).encode())
    assert lines_of(stage.scene())[-1] == "some other output"


def test_both_sides_of_a_skip_are_hidden(on_air):
    source, viewer = on_air(secrets=[SECRET])
    source.write(f"is {SECRET[:6]}".encode())
    source.skip()
    source.write(f"{SECRET[10:]}\nnext".encode())
    source.stop()
    assert not leaks(viewer.scenes)
    assert viewer.lines[1:] == ["is ██████", "… some output is not shown …", "█" * 18, "next"]


def test_a_key_whose_start_is_lost_in_a_flood_is_hidden(on_air):
    body = key_body(30, 48)
    output = "\n".join([BEGIN, *body[:-1] * 2000, body[-1], END, "all done here"])
    source, viewer = on_air()
    source.write(output.encode())
    source.stop()
    assert not leaks(viewer.scenes, "".join(body), 8)
    assert viewer.lines[-1] == "all done here"


def test_secrets_stay_hidden_wherever_a_flood_is_cut(on_air):
    source, viewer = on_air(secrets=[SECRET])
    for size in range(1, 20):
        source.write((SECRET + "." * size).encode() * 20_000)
    source.write(b" the end")
    source.stop()
    assert not leaks(viewer.scenes)
    assert "the end" in "".join(viewer.lines)


def test_both_halves_of_a_secret_are_hidden_where_run_left_text_out(on_air):
    source, viewer = on_air(secrets=[SECRET])
    source.write(f"before {SECRET[:-3]}".encode())
    source.skip()
    source.write(f"{SECRET[3:]}\nthe end".encode())
    source.stop()
    assert not leaks(viewer.scenes)
    assert viewer.lines[-1] == "the end"


def tell_everything(viewer):
    recording, origin = viewer.recording, Origin("stream")
    recording.terminal.use_transcript("claude")
    recording.terminal.write(f"stderr says {SECRET}\n".encode())
    viewer.wait_for_text("stderr says")
    recording.say(f"{'long ' * 19}{SECRET} and {SECRET[:9]}**{SECRET[9:]}**")
    step = recording.begin_action(f"Shell: {'x' * 75} {SECRET}", origin)
    recording.end_action(step.id, "ok", output=f"is {SECRET[:9]}\x1b[1m{SECRET[9:]}")
    recording.mark(f"saw {SECRET}", "warning", origin)


def test_every_part_of_a_transcript_is_scrubbed_before_it_is_shortened(on_air):
    source, viewer = on_air(secrets=[SECRET], title=f"{'y' * 70} {SECRET}")
    tell_everything(viewer)
    source.stop()
    assert not leaks(viewer.scenes)
    assert viewer.lines[-1] == "◆ saw ████████"


def test_the_redaction_marker_is_drawn_as_a_bar(on_air):
    source, viewer = on_air(title=f"login {REDACTED} now")
    viewer.recording.mark(f"key {REDACTED}", "info", Origin("sdk"))
    source.write(f"was {REDACTED}".encode())
    source.stop()
    assert "redacted" not in all_text(viewer.scene)
    assert viewer.lines == ["$ login ██████████ now", "was ██████████"]
    assert viewer.image.getpixel((46 + 9 * 11, 75)) == (*theme.SECRET_BAR.to_bytes(3),)


@pytest.mark.parametrize("view", ["plain", "transcript"])
@pytest.mark.parametrize("known", [True, False], ids=["masked", "control"])
def test_ocr_reads_a_value_only_if_it_is_no_secret(on_air, tmp_path, view, known):
    tesseract = require_program("tesseract")
    source, viewer = on_air(secrets=[SECRET] if known else [])
    if view == "plain":
        source.write(f"stderr says {SECRET[:9]}\x1b[32m{SECRET[9:]}\n".encode())
    else:
        tell_everything(viewer)
    source.stop()
    ImageOps.invert(viewer.image.convert("L")).save(tmp_path / "frame.png")
    read = subprocess.run(
        [tesseract, tmp_path / "frame.png", "-", "--psm", "6"],
        env={"OMP_THREAD_LIMIT": "1"},
        capture_output=True,
        text=True,
        check=True,
    ).stdout
    assert "stderr says" in read
    assert [word in read for word in SECRET.split("-")] == [not known] * 4


PRINTED = {
    "a store, by the command": ("cat .env", ["PORT=1", "MAILER=@@"]),
    "a secret, by the command": ("gh auth token", ["@@"]),
    "a store, by a prompt": ("bash", ["$ cat .env", *["PORT=1"] * 9, "MAILER=@@"]),
    "a name on the line before": ("job", ["+  - name: DB_PASSWORD", "+    value: @@"]),
    "a manifest": ("job", ["kind: Secret", *["a: b"] * 9, "data:", *["  x: y1"] * 9, "  z: @@"]),
    "a long table": ("job", ["user,password", *[f"ada,otter{n}0" for n in range(9)], "bo,@@"]),
    "bare, and then named": ("job", ["got @@", "DB_PASS=@@"]),
}


@pytest.mark.parametrize("way", PRINTED)
def test_a_line_is_read_with_its_command_and_the_lines_before_it(way):
    title, lines = PRINTED[way]
    stage = stage_for(title=title)
    stage.print("\n".join([*lines, ""]).replace("@@", "walrus77x").encode())
    assert not leaks([stage.scene()], "walrus77x")
    assert lines_of(stage.scene())[0] == f"$ {title}"


def test_a_prompt_that_speaks_of_a_store_hides_nothing():
    stage = stage_for(title="claude 'run cat .env for me'")
    stage.print(b"Thinking hard\nmode=quick")
    assert lines_of(stage.scene())[1:] == ["Thinking hard", "mode=quick"]


@pytest.mark.parametrize(
    "disguise",
    ["\u200b".join, lambda text: "".join(f"{c}\b{c}" for c in text), lambda t: f"{t[:7]}`{t[7:]}`"],
    ids=["zero-width spaces", "overstruck", "markup"],
)
def test_what_a_picture_would_join_into_a_secret_never_reaches_the_journal(on_air, disguise):
    _, viewer = on_air(secrets=[SECRET])
    viewer.recording.say(f"It is {disguise(SECRET)} now.")
    assert not leaks(viewer.scenes)
    assert "It is ████████" in viewer.lines[0]

"""`capture.strip_screenshots`: the images that tools return."""

import base64
import io
import json
import random

import av
import pytest
from PIL import Image

from gapreel.cli.hook_trim import trimmed
from gapreel.features.packs.packing import pack
from gapreel.features.reels import highlights
from gapreel.features.reels.reel import copy_reel
from gapreel.features.review.comment import comment_md
from gapreel.ingest.policy import Policy
from gapreel.recording import account
from gapreel.recording.late_secrets import redraw
from gapreel.review import review_of
from gapreel.timeline.cut import plan_cut
from gapreel_sdk.errors import GapreelError
from gapreel_sdk.settings import DENY_TOOLS, STRIP_SCREENSHOTS
from tests.harnesses.reading import THREAD, codex_item, jsonl, tool_result, tool_use
from tests.ingest.hooks.rig import call
from tests.ingest.importing import making as m

TOOL, ORANGE = "mcp__desk__shot", (250, 120, 0)


def encoded(image, kind="PNG"):
    image.save(file := io.BytesIO(), kind)
    return base64.b64encode(file.getvalue()).decode()


def noise(side):
    return Image.frombytes("RGB", (side, side), random.Random(1).randbytes(3 * side * side))


PICTURE = Image.new("RGB", (640, 400), ORANGE)
DATA = encoded(PICTURE)


def anthropic(data=DATA):
    return [{"type": "image", "source": {"type": "base64", "data": data}}]


def by_claude(blocks):
    return tool_use("a", TOOL), tool_result("a", blocks) | {"tool_use_result": blocks}


def said(text):
    return {"type": "assistant", "message": {"content": [{"type": "text", "text": text}]}}


MCP = {"content": [{"type": "image", "data": DATA}]}
CODEX = {"server": "desk", "tool": "shot", "arguments": {}, "status": "completed", "result": MCP}
STREAMS = {
    "claude": by_claude(anthropic()),
    "codex": (THREAD, codex_item("completed", "mcp_tool_call", **CODEX)),
}
TRANSCRIPTS = {
    "claude": [m.prompt(0), m.call(1, "a", tool=TOOL), m.result(2, "a", anthropic()), m.said(3)],
    "codex": [
        m.codex_opening(),
        m.event(1, "item_completed", item={"type": "McpToolCall", "id": "a", **CODEX}),
    ],
}


@pytest.fixture
def keeping(rig):
    STRIP_SCREENSHOTS.write(rig.home, "off")
    return rig


def streamed(rig, lines):
    run = rig.run()
    run.stdout(jsonl(*lines), 0)
    run.ended(0)
    rig.wait(rig.open_recordings.stop(run.recording))
    return run.recording.folder, rig.timeline(run.recording)


def kept(folder, timeline):
    assert len(list(folder.path.glob("stills/*"))) == len(timeline.tool_images)
    assert ("none" in timeline.masking) == bool(timeline.tool_images)
    pictures = []
    for mark in timeline.tool_images:
        assert mark.still == f"stills/{mark.id}.png"
        with Image.open(folder.path / mark.still) as image:
            pictures.append(image.tobytes())
    return pictures


def test_none_is_kept_by_default(rig):
    assert kept(*streamed(rig, STREAMS["claude"])) == []


def test_that_of_a_denied_tool_is_not_kept(keeping):
    DENY_TOOLS.write(keeping.home, TOOL)
    assert kept(*streamed(keeping, STREAMS["claude"])) == []


@pytest.mark.parametrize("client", STREAMS)
def test_a_streams_is_kept(keeping, client):
    assert kept(*streamed(keeping, STREAMS[client])) == [PICTURE.tobytes()]


def test_one_of_megabytes_is_kept_whole(keeping):
    large = noise(800)
    assert kept(*streamed(keeping, by_claude(anthropic(encoded(large))))) == [large.tobytes()]


@pytest.mark.parametrize(
    ("client", "response"),
    [
        ("claude-code", anthropic()),
        ("claude-code", {"type": "image", "file": {"base64": DATA}}),
        ("codex", MCP),
    ],
)
def test_a_hooks_is_kept(keeping, client, response):
    recording = keeping.start()
    keeping.hear(call("PostToolUse", "a", TOOL, tool_response=response), client=client)
    assert kept(recording.folder, keeping.timeline(recording)) == [PICTURE.tobytes()]


def test_a_hook_sends_megabytes_of_images_whole_and_still_shortens_text(keeping):
    recording, large = keeping.start(), noise(1000)
    blocks = [{"type": "text", "text": "word " * 400_000}, *anthropic(encoded(large)) * 2]
    sent = trimmed(
        json.dumps(call("PostToolUse", "a", TOOL, tool_response=blocks)).encode(), 1 << 20
    )
    keeping.hear(json.loads(sent))
    assert len(sent) < 5_000_000
    assert kept(recording.folder, keeping.timeline(recording)) == [large.tobytes()]
    assert keeping.holes(recording) == [
        "a tool's image was not kept: a call's images may take 5 MB"
    ]


@pytest.mark.parametrize("client", TRANSCRIPTS)
def test_an_import_follows_the_setting_each_time(importing, client):
    for keeps in (False, True, False):
        timeline = importing(TRANSCRIPTS[client], policy=Policy(keeps_images=keeps))
        assert kept(importing.folder, timeline) == [PICTURE.tobytes()] * keeps


@pytest.mark.parametrize(
    ("make", "why"),
    [
        (lambda: DATA[: len(DATA) // 2], "it is not a whole PNG, JPEG, GIF or WebP"),
        (lambda: "é is no base64", "it is not a whole PNG, JPEG, GIF or WebP"),
        (lambda: encoded(PICTURE, "BMP")[:9000], "it is not a whole PNG, JPEG, GIF or WebP"),
        (lambda: encoded(Image.new("1", (5000, 4000))), "one may have 16 megapixels"),
        (lambda: DATA[:100] + "A" * 8_000_000, "a call's images may take 5 MB"),
    ],
)
def test_a_bad_one_is_refused_by_its_limit_and_the_call_stays(keeping, make, why):
    folder, timeline = streamed(keeping, by_claude(anthropic(make())))
    assert kept(folder, timeline) == [] and [a.status for a in timeline.actions] == ["ok"]
    assert [hole.reason for hole in timeline.holes] == [f"a tool's image was not kept: {why}"]
    assert review_of(timeline).verdict == "unchecked"


def test_every_view_says_that_it_is_not_masked(keeping):
    folder, timeline = streamed(keeping, STREAMS["claude"])
    assert "Not masked:** 1 image from tools" in comment_md(review_of(timeline), [])
    assert account.masking_notices(timeline.masking) == [account.UNMASKED]
    with pytest.raises(GapreelError, match="are not masked"):
        pack(folder, timeline, unmasked=False)
    assert redraw(folder) == timeline.tool_images  # `rec redact` lists these as not cleaned.
    assert kept(folder, timeline) == [PICTURE.tobytes()]


@pytest.mark.parametrize(
    "following", [[], [said("Seen")], [said("Next"), tool_use("b", command="ls")]]
)
def test_a_cut_reel_holds_it_for_reading_whatever_follows(keeping, tmp_path, following):
    folder, timeline = streamed(keeping, [*STREAMS["claude"], *following])
    plan = plan_cut(timeline, "clips_only")
    (at_ms,) = (each.reel_at for each in plan.placed if each.step in timeline.tool_images)
    copy_reel(folder, timeline, plan, tmp_path / "reel.mp4", lambda _: None)
    with av.open(tmp_path / "reel.mp4") as reel:
        middles = [
            (f.time * 1000, f.to_ndarray(format="rgb24")[360, 640]) for f in reel.decode(video=0)
        ]
    shown = [ms for ms, pixel in middles if list(pixel) == pytest.approx(ORANGE, abs=20)]
    assert at_ms - 1 <= shown[0] < at_ms + 100 and at_ms + 800 < shown[-1] < at_ms + 1800
    assert shown[-1] + 900 < middles[-1][0]


def test_the_highlights_show_it(keeping, tmp_path):
    edit = tool_use("e", "Write", file_path="app.py", content="1"), tool_result("e", "Done")
    folder, timeline = streamed(keeping, [*STREAMS["claude"], *edit])
    plan = highlights.plan_highlights(timeline, 30)
    (scene,) = (each for each in plan.scenes if each.card.part == "Image")
    assert scene.card.note == "before the last edit"
    highlights.write_highlights(folder, timeline, plan, tmp_path / "reel.mp4", lambda _: None)
    with av.open(tmp_path / "reel.mp4") as reel:
        frames = reel.decode(video=0)
        frame = next(each for each in frames if each.time * 1000 > scene.reel_at + 100)
        assert frame.to_image().getpixel((640, 360)) == pytest.approx(ORANGE, abs=20)

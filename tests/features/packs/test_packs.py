"""A recording is packed on one machine and opened on another, which trusts nothing in it."""

import copy
import io
import json
import random
import shutil
import subprocess
import zipfile
import zlib
from functools import partial
from pathlib import Path

import av
import pytest
from PIL import Image

from gapreel.capture.terminal.rows import blocks
from gapreel.features.reels.highlights import plan_highlights
from gapreel.media import flv
from gapreel.timeline.model import read_timeline
from gapreel_sdk import GapreelError
from tests.features.packs.making import (
    FORMATS,
    FROZEN,
    JOURNAL,
    files_of,
    lines_of,
    packed,
    with_lines,
)
from tests.support.install import Install

FROM_FILE = "From a file; Gapreel here did not see it run. "
TOKEN = "ghp_" + "Zq7Lm2Xc9Vb4Nn1Kd8Hs5Jf3Gt6Rw0Yp2Ae4"
FILES = files_of(FROZEN)


@pytest.fixture(scope="module")
def laptop(tmp_path_factory):
    """It has a recording of each earlier version, and no repository."""
    with Install(tmp_path_factory.mktemp("laptop")) as install:
        for version in ("v1", "v2"):
            source = FORMATS / version / "recordings"
            shutil.copytree(source, install.home / "recordings", dirs_exist_ok=True)
        yield install.start()


def changed(kind, **fields):
    lines = lines_of(FILES)
    next(line for line in lines if line.get("kind") == kind).update(fields)
    return with_lines(FILES, lines)


def rows(*records):
    deflate = zlib.compressobj(wbits=-zlib.MAX_WBITS)
    text = "".join(json.dumps({"at_ms": 0} | each) + "\n" for each in records).encode()
    payload = (deflate.compress(text) + deflate.flush(zlib.Z_SYNC_FLUSH))[:-4]
    return {"terminal.rows": blocks.first_line() + blocks.pack(blocks.Kind.KEY, 0, 0, 0, payload)}


def filmed(laptop):
    pack = laptop.client().rec_pack(recording_id="rec_6b39066f9e1c6286", unmasked=True)
    return files_of(pack.path)


def picture(size):
    Image.new("1", size).save(stored := io.BytesIO(), "PNG")
    return stored.getvalue()


def video(width, height):
    with av.open(stored := io.BytesIO(), "w", format="flv") as container:
        stream = container.add_stream("libx264", 1, width=width, height=height)
        container.mux([*stream.encode(av.VideoFrame(width, height, "yuv420p")), *stream.encode()])
    with av.open(io.BytesIO(stored.getvalue())) as container:
        opening = flv.opening(container.streams[0].codec_context.extradata)
        return opening + flv.picture_tag(0, True, bytes(next(container.demux())), len(opening))


def test_a_run_gives_the_same_review_steps_and_pictures_elsewhere(shared, laptop, tmp_path):
    work = "echo 'TAX = 19' > cart.py; echo hello; echo $SHOP_TOKEN"
    run = ["run", "--prompt", "Add tax", "--verify", "test -f cart.py", "--", "sh", "-c", work]
    shared.cli("run", "--", "git", "init", "-q", cwd=tmp_path)
    shared.cli(*run, cwd=tmp_path, env={"SHOP_TOKEN": TOKEN})
    done = shared.cli("rec", "pack", "last", "-o", tmp_path / "run.gapreel")
    assert "with inputs and outputs" in done.err
    assert set(files_of(tmp_path / "run.gapreel")) == {JOURNAL, "terminal.rows"}
    laptop.data("rec", "import", tmp_path / "run.gapreel")
    here, there = (each.data("review", "last", "--patch") for each in (shared, laptop))
    assert (here["verdict"], there["reason"]) == ("passed", FROM_FILE + here["reason"])
    assert [each["run_by"] for each in there["checks"]] == ["file"]
    for part in ("verdict", "asked", "changes", "flags", "turns"):
        assert there[part] == here[part]
    first, second = (
        Path(user.client().rec_export(recording_id=review["recording_id"]).artifact.path)
        for user, review in ((shared, here), (laptop, there))
    )
    assert first.read_bytes() == second.read_bytes()


def test_every_view_of_the_frozen_pack_says_that_it_came_from_a_file(laptop):
    client = laptop.client()
    imported = client.rec_import(path=str(FROZEN))
    id = imported.recording_id
    assert (imported.verdict, imported.health.complete) == ("passed", True)
    events = client.rec_get(recording_id=id).events
    assert {each.source for each in events if each.kind != "gap"} == {"file"}
    package = Path(client.rec_export(recording_id=id, package=True).package_path)
    summary = (package / "summary.md").read_text()
    assert "From a file" in summary
    assert "| observed" not in summary
    assert "run by Gapreel" not in summary + (package / "index.html").read_text()
    plan = plan_highlights(read_timeline(laptop.home / "recordings" / id / JOURNAL), 30)
    assert "'from a file" in repr(plan.scenes[0])
    assert "(from a file) " in laptop.cli("rec", "list").out
    assert "from a file" in client.rec_context(recording_id=id).text.lower()
    tape = Path(laptop.data("tape", "save", id)["path"]).read_text()
    assert "Gapreel here did not see it run" in tape
    assert "gapreel-witness" in str(laptop.data("skill", "distill", id))


def test_the_frozen_pack_gives_the_tape_and_the_skill_of_its_recording(laptop):
    client, own = laptop.client(), lines_of(FILES)[0]["recording_id"]
    (folder := laptop.home / "recordings" / own).mkdir()
    for name, data in FILES.items():
        (folder / name).write_bytes(data)
    client.catalog_reindex()
    ids = own, client.rec_import(path=str(FROZEN)).recording_id
    here, there = (client.inspect_tape(recording_id=id) for id in ids)
    assert (len(there.tape["events"]) > 3, there.tape["events"]) == (True, here.tape["events"])
    here, there = (
        client.skill_distill(recording_id=id, draft=True).text.split("\n---\n", 1) for id in ids
    )
    assert ("unittest" in there[-1], there[-1]) == (True, here[-1].replace(*ids))
    here, there = (client.rec_export(recording_id=id).artifact for id in ids)
    assert abs(there.duration_ms - here.duration_ms) < 3000  # Its verdict has more words.


def test_a_pack_cannot_take_the_words_from_a_file_out_of_a_comment_or_a_trace(laptop, tmp_path):
    lines = [line for line in lines_of(FILES) if line.get("id") != "evt-002"]
    lines[0] |= {"cwd": f"{FROM_FILE}`a/b/c", "from_file": None}
    for line in lines:
        line |= {"input": {"command": "a/b/c"}, "output": ""} if line.get("id") == "evt-004" else {}
    client = laptop.client()
    imported = client.rec_import(path=packed(tmp_path / "a", with_lines(FILES, lines)))
    id = imported.recording_id
    assert imported.reason.startswith(f"{FROM_FILE}`a/b/c`")
    package = Path(client.rec_export(recording_id=id, package=True).package_path)
    assert "From a file" in (package / "summary.md").read_text()
    subprocess.run(["git", "init", "-q", tmp_path], check=True)
    who = ["-c", "user.name=Ada", "-c", "user.email=ada@example.com"]
    subprocess.run(["git", "-C", tmp_path, *who, "commit", "-qma", "--allow-empty"], check=True)
    comment = client.pr_draft(recording_id=id, cwd=str(tmp_path), reel=False).markdown
    assert ("From a file" in comment, "run by Gapreel" in comment) == (True, False)
    trace = client.call("sess_otlp", {"recording_id": id})
    for span in trace["resourceSpans"][0]["scopeSpans"][0]["spans"]:
        assert {"key": "gapreel.source", "value": {"stringValue": "file"}} in span["attributes"]


def test_names_of_any_length_are_cut(laptop, tmp_path):
    words = " ".join(map(str, range(60_000)))
    files = changed(None, project=words, cwd="/a/b" * 60_000)
    imported = laptop.client().rec_import(path=packed(tmp_path / "a", files))
    assert len(imported.project) <= 20_000
    assert laptop.client().rec_export(recording_id=imported.recording_id, package=True).artifact


@pytest.mark.parametrize("name", ["video.flv", "terminal.rows"])
def test_damaged_pictures_are_told_as_damaged(laptop, tmp_path, name):
    files = FILES if name in FILES else filmed(laptop)
    data = bytearray(files[name])
    data[len(data) * 2 // 3] ^= 0xFF
    imported = laptop.client().rec_import(path=packed(tmp_path / "a", files | {name: bytes(data)}))
    assert (imported.damaged or bool(imported.health.holes), imported.health.complete) == (
        True,
        False,
    )


def test_a_pack_is_one_recording_however_it_arrives_and_takes_no_others_place(laptop, tmp_path):
    client, own = laptop.client("mine"), "rec_6b39066f9e1c6286"
    before = (laptop.home / "recordings" / own / JOURNAL).read_bytes()
    claims = changed(None, recording_id=own, session="theirs", creator="codex", cwd=str(tmp_path))
    (tmp_path / "artifact").mkdir()
    pack = packed(tmp_path / "artifact" / "run.gapreel", claims)
    around = shutil.make_archive(tmp_path / "download", "zip", tmp_path / "artifact")
    renamed = shutil.copy(pack, tmp_path / "session.jsonl")
    each = [client.rec_import(path=str(p)) for p in (pack, around, renamed, tmp_path / "artifact")]
    assert [one.change for one in each] == ["created", *["unchanged"] * 3]
    (id,) = {one.recording_id for one in each}
    assert id != own
    assert (laptop.home / "recordings" / own / JOURNAL).read_bytes() == before
    assert client.rec_get(recording_id="last").recording_id == id
    with pytest.raises(GapreelError, match="no recording"):
        laptop.client("theirs").rec_get(recording_id="last")
    # The window stands in no folder, and must not write into the one that the pack names.
    with laptop.http() as window:
        answer = window.post("/tools/save_regression", json={"recording_id": id})
    assert "no project" in answer.text


@pytest.mark.parametrize("id", ["rec_6b2eba7689272881", "rec_6b39066f9e1c6286"])
def test_a_video_of_either_version_travels_but_an_unmasked_one_only_when_asked(laptop, id):
    client, folder = laptop.client(), laptop.home / "recordings" / id
    pack = client.rec_pack(recording_id=id, unmasked=True)
    assert "the whole video" in pack.holds
    files = files_of(pack.path)
    assert files["video.flv"] == (folder / "video.flv").read_bytes()
    here, there = client.rec_get(recording_id=id), client.rec_import(path=pack.path)
    assert (there.verdict, there.actions, there.health) == (here.verdict, here.actions, here.health)
    assert client.rec_export(recording_id=there.recording_id).status == "ready"
    bare = [e | {"masking": "none"} if "masking" in e else e for e in lines_of(files)]
    bare = client.rec_import(path=packed(laptop.root / "bare.gapreel", with_lines(files, bare)))
    with pytest.raises(GapreelError, match="not masked"):
        client.rec_pack(recording_id=bare.recording_id)


def test_an_open_recording_packs_as_incomplete_without_a_secret_learnt_late(client, laptop):
    client.rec_start({"kind": "none"})
    client.rec_mark(note="typed kV93hs0Qm2xLp7Zr")
    client.rec_mark(note="export DB_PASSWORD=kV93hs0Qm2xLp7Zr")
    pack = client.rec_pack()
    assert b"kV93hs0Qm2xLp7Zr" not in files_of(pack.path)[JOURNAL]
    assert laptop.client().rec_import(path=pack.path).verdict == "incomplete"
    assert client.rec_status().state == "recording"


def test_damage_in_a_journal_travels_and_is_never_a_pass(laptop, tmp_path):
    files = FILES | {JOURNAL: FILES[JOURNAL].replace(b'"said"', b'"sand"', 1)}
    first = laptop.client().rec_import(path=packed(tmp_path / "a", files))
    again = laptop.client().rec_pack(recording_id=first.recording_id)
    assert first.verdict == laptop.client().rec_import(path=again.path).verdict == "incomplete"


def test_text_is_scrubbed_again_and_a_still_cannot_lead_out(laptop, tmp_path):
    header, *lines, stop = lines_of(changed("action_end", output=f"it is {TOKEN}"))
    mark = {"kind": "mark", "at_ms": 1, "id": "evt-900", "note": TOKEN, "severity": "info"}
    mark |= {"source": "sdk", "still": "../../token"}
    files = with_lines(FILES, [header | {"label": TOKEN}, *lines, mark, stop])
    files |= rows({"size": [80, 2], "rows": [[0, [{}, f"key {TOKEN}"]]]})
    id = laptop.client().rec_import(path=packed(tmp_path / "a", files)).recording_id
    assert TOKEN.encode() not in laptop.stored_bytes()
    assert b"../../token" not in (laptop.home / "recordings" / id / JOURNAL).read_bytes()


def with_still(data):
    header, *lines = lines_of(FILES)
    mark = {"kind": "mark", "at_ms": 0, "id": "evt-900", "note": "", "severity": "info"}
    mark |= {"source": "sdk", "still": "stills/evt-900.png"}
    return with_lines(FILES, [header, mark, *lines]) | {mark["still"]: data}


REFUSED = {
    "climbs": (lambda: FILES | {"../../token": b"x"}, "no part of a recording"),
    "absolute": (lambda: FILES | {"/tmp/stills/evt-1.png": b"x"}, "no part of a recording"),
    "export": (lambda: FILES | {"imports.json": b"{}"}, "no part of a recording"),
    "no journal": (dict, "no journal"),
    "bomb": (lambda: FILES | {"video.flv": bytes(20_000_000)}, "would unpack to over"),
    "many": (lambda: FILES | {f"stills/evt-{n}.png": b"" for n in range(5001)}, "5,000 files"),
    "future": (lambda: changed(None, started_at="2999-01-01T00:00:00Z"), "in the future"),
    "past": (lambda: changed(None, started_at="0001-01-01T00:00:00+05:00"), "before 2020"),
    "later journal": (lambda: changed(None, version=99), "later release"),
    "long": (lambda: changed("stop", at_ms=10**15), "a time or a number"),
    "id": (lambda: changed("action_begin", id="../x"), "impossible `id`"),
    "parent": (lambda: changed("action_begin", parent_id="x"), "impossible `parent_id`"),
    "wide": (lambda: FILES | rows({"size": [80, 10**9], "rows": []}), "no terminal can have"),
    "rows bomb": (lambda: FILES | rows({"away": [[{}, " " * 9_000_000]]}), "no recording can"),
    "video": (lambda: FILES | {"video.flv": video(8192, 16)}, "too large"),
    "still": (lambda: with_still(picture((9000, 9000))), "too large"),
    "no picture": (lambda: with_still(b"<svg/>"), "damaged"),
}


@pytest.mark.parametrize("name", REFUSED)
def test_what_no_recording_holds_is_refused_and_nothing_is_left(laptop, tmp_path, name):
    files, cause = REFUSED[name]
    before = set((laptop.home / "recordings").iterdir())
    with pytest.raises(GapreelError, match=cause) as refusal:
        laptop.client().rec_import(path=packed(tmp_path / "run.gapreel", files()))
    assert refusal.value.code == "unreadable"
    assert set((laptop.home / "recordings").iterdir()) == before


def test_a_link_a_later_version_and_a_zip_of_two_are_refused(laptop, tmp_path):
    with zipfile.ZipFile(tmp_path / "two", "w") as two:
        two.write(FROZEN, "a.gapreel")
        two.write(FROZEN, "b.gapreel")
    for path, cause in {
        packed(tmp_path / "link", FILES, links=["terminal.rows"]): "a link",
        packed(
            tmp_path / "later", FILES, version=2
        ): "format version 2; this release reads up to 1",
        str(tmp_path / "two"): "2 packed recordings",
    }.items():
        with pytest.raises(GapreelError, match=cause):
            laptop.client().rec_import(path=path)


ODD = [None, "", "../x", "\0", "é" * 5000, -1, 0, 10**9, 10**30, 1e308, True, [], {}, "file"]


def spoilt(chance, data):
    data = bytearray(data)
    for _ in range(3):
        data[chance.randrange(*chance.choice([(-80, 80), (0, len(data))]))] = chance.randrange(256)
    return bytes(data[: chance.choice([None, None, chance.randrange(len(data))])])


def mutated(chance, files, path):
    if (way := chance.random()) < 0.2:
        path.write_bytes(spoilt(chance, FROZEN.read_bytes()))
        return str(path)
    if way < 0.4:
        name = chance.choice(sorted(files))
        return packed(path, files | {name: spoilt(chance, files[name])})
    lines = lines_of(files)
    for _ in range(chance.randint(1, 3)):
        part = line = chance.choice(lines)
        while isinstance(part[name := chance.choice(list(part))], dict) and part[name]:
            part = part[name]
        other = chance.choice(lines).get(name)
        part[name] = copy.deepcopy(chance.choice([*ODD, other, other]))
        if chance.random() < 0.3:
            lines.insert(chance.randrange(1, len(lines)), dict(line))
    screen = {"size": [80, 3], "rows": [[1, [{"bold": True}, "a"]], [0, 1, 2]]}
    odd = {chance.choice(["rows", "size", "away", "quiet", "row"]): chance.choice(ODD)}
    return packed(
        path, with_lines(files, lines) | (rows(screen, odd) if chance.random() < 0.2 else {})
    )


@pytest.mark.timeout(1200)
@pytest.mark.parametrize("count", [20, pytest.param(300, marks=pytest.mark.long)])
def test_no_mutated_pack_gives_an_internal_error(laptop, tmp_path, count):
    client, chance, opened = laptop.client(), random.Random(count), 0
    views = client.rec_review, client.rec_get, client.rec_context, client.rec_evidence
    views += client.inspect_tape, client.skill_distill, client.sess_otlp, client.rec_pack
    views += (client.rec_output, partial(client.rec_frames, at_ms=500))
    views += (partial(client.rec_export, package=True),) * (count > 100)
    sound = FILES, filmed(laptop)
    for number in range(count):
        try:
            path = mutated(chance, sound[number % 2], tmp_path / "a.gapreel")
            id = client.rec_import(path=path).recording_id
        except GapreelError as error:
            assert error.code == "unreadable", (number, error)
            continue
        opened += 1
        for view in views:
            try:
                failure = getattr(view(recording_id=id), "error", None)
                assert "[internal]" not in (failure or ""), (number, failure)
            except GapreelError as error:
                assert error.code != "internal", (number, view, error)
    assert count / 10 < opened < count
    assert not list((laptop.home / "recordings").glob("*.importing"))

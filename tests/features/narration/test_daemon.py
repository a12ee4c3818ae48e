"""Narration through a daemon: the real Piper, and a stand-in for an endpoint and the hub."""

import hashlib
import json
import re
import threading
from pathlib import Path

import psutil
import pytest

from tests.features.narration.listening import record, sounds, stays
from tests.features.narration.service import KEY, Service, length_of, speak, tone
from tests.features.review.journals import honest
from tests.support.consent import agent
from tests.support.ffmpeg import decodes_cleanly, duration_ms, probe, seek, subtitles
from tests.support.install import PATIENCE_S, Install, eventually
from tests.support.refusals import refused
from tests.support.staged import number_in
from tests.support.voice import voices_folder

LABELS = ("Open the shop", "Add a kettle to the cart", "Pay")
LINES = ["Open the shop.", "Add a kettle to the cart.", "Pay. That failed."]
HUB = "/rhasspy/piper-voices/resolve/main/en/en_GB/cori/high/en_GB-cori-high.onnx"
CONFIG = b'{"phoneme_id_map": {}}'


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    with Service() as service, Install(tmp_path_factory.mktemp("narration")) as user:
        user.start(env={"GAPREEL_SPEECH_API_KEY": f"{KEY}\r\n", "HF_ENDPOINT": service.url})
        yield user, service
        service.shutdown()


@pytest.fixture
def service(running):
    running[1].reset()
    return running[1]


@pytest.fixture
def user(running):
    for name in ("settings.toml", "narration-spending.jsonl"):
        (running[0].home / name).unlink(missing_ok=True)
    return running[0]


@pytest.fixture
def owner(user):
    return user.client()


@pytest.fixture
def shop(user):
    return record(user, *LABELS, failed=["Pay"])


@pytest.fixture
def paid(owner, service):
    """An endpoint at a cent for each character, with a budget of a dollar."""
    owner.setting_set("narrate.endpoint", f"{service.url}/v1/")
    owner.setting_set("narrate.usd_per_million_chars", "10000")
    owner.setting_set("narrate.budget_usd", "1")
    return service


def test_piper_speaks_each_step_in_its_time_for_free_and_outside_the_daemon(user, owner, shop):
    owner.setting_set("narrate.voice_dir", str(voices_folder()))
    reader = agent(user, None, "rec:read")
    ahead = reader.narrate_preflight(shop)
    assert (ahead.engine, ahead.voice, ahead.ready) == ("piper", "en_US-ljspeech-medium", True)
    assert (ahead.cost_usd, ahead.budget_left_usd) == (0, None)
    assert [line.text for line in ahead.script] == LINES

    export = reader.narrate_timeline(shop, wait_ms=PATIENCE_S * 1000)
    assert export.status == "ready", export.error
    heard = sounds(export.artifact.path)
    for begins, ends in stays(export):
        own = [sound for sound in heard if begins <= sound[0] < ends]
        assert own[0][0] < begins + 250
        assert begins + 500 < own[-1][1] < ends - 200
    assert export.artifact.duration_ms == pytest.approx(ahead.duration_ms, rel=0.3)
    daemon = psutil.Process(user.address["pid"])
    assert not daemon.children()
    assert not [part.path for part in daemon.memory_maps() if "piper" in part.path]


@pytest.mark.parametrize(
    ("profile", "purpose", "first"),
    [
        ("clips_only", "evidence", 0),
        pytest.param("padded", "evidence", 0, marks=pytest.mark.long),
        ("padded", "evidence", 1),
        ("clips_only", "demo", 1),
        pytest.param("padded", "demo", 0, marks=pytest.mark.long),
    ],
)
def test_the_picture_holds_until_each_line_ends(owner, paid, shop, profile, purpose, first):
    ends = {"from_action": "evt-002", "to_action": "evt-003"} if first else None
    export = owner.rec_export(shop, profile, purpose, range=ends, narrate=True, wait_ms=60_000)
    assert export.status == "ready", export.error
    path = export.artifact.path
    assert paid.texts == LINES[first:]
    for n, (heard, stay) in enumerate(zip(sounds(path), stays(export), strict=True), first):
        assert heard == pytest.approx((stay[0], stay[0] + length_of(LINES[n])), abs=50)
        assert heard[1] < stay[1]
        if purpose == "evidence" and n == 1:
            assert number_in(seek(path, heard[1])) == 1610
    assert duration_ms(path) == pytest.approx(export.artifact.duration_ms, abs=50)
    assert any("not wall time" in notice for notice in export.notices) == (profile == "padded")


def test_the_endpoint_is_paid_once_for_a_line_and_the_reel_keeps_its_titles(
    user, owner, paid, shop
):
    ahead = owner.narrate_preflight(shop)
    assert (ahead.characters, ahead.cost_usd, ahead.budget_left_usd) == (56, 0.56, 1)
    assert (ahead.engine, ahead.ready, paid.asked) == ("endpoint", True, [])

    export = owner.narrate_timeline(shop)
    body = {"model": "tts-1", "voice": "alloy", "input": LINES[0], "response_format": "wav"}
    assert paid.asked[0] == ("/v1/audio/speech", f"Bearer {KEY}", body)
    path = export.artifact.path
    assert decodes_cleanly(path)
    assert LABELS[1] in subtitles(path)
    chapters = [round(float(each["start_time"]) * 1000) for each in probe(path)["chapters"]]
    assert chapters == [begins for begins, _ in stays(export)]

    assert owner.narrate_timeline(shop, "padded").status == "ready"
    after = owner.narrate_preflight(shop)
    assert (paid.texts, after.cost_usd, after.budget_left_usd) == (LINES, 0, 0.44)
    assert owner.rec_export(shop).artifact.duration_ms < export.artifact.duration_ms
    owner.rec_delete(shop)
    assert not (user.home / "recordings" / shop).exists()


def test_nothing_is_sent_if_the_whole_would_pass_the_budget(owner, paid, shop):
    owner.setting_set("narrate.budget_usd", "$0.55")
    ahead = owner.narrate_preflight(shop)
    assert (ahead.ready, ahead.reason_code) == (False, "over_budget")
    assert "$0.56, and $0.55 is left" in ahead.reason
    assert (owner.narrate_timeline(shop).error_code, paid.asked) == ("over_budget", [])


def test_the_endpoint_needs_the_scope_for_every_line(user, owner, paid, shop):
    reader = agent(user, None, "rec:read")
    assert reader.narrate_preflight(shop).reason_code == "scope_denied"
    refused("scope_denied", reader.narrate_timeline, shop)
    refused("scope_denied", reader.rec_export, shop, narrate=True)
    assert paid.asked == []

    def revoke_and_speak(text):
        user.client().grant_revoke(spender.name, ["narrate:spend"])
        return speak(text)

    spender = agent(user, None, "rec:read", "narrate:spend")
    paid.answer = revoke_and_speak
    export_id = spender.narrate_timeline(shop, wait_ms=0).export_id
    assert owner.export_get(export_id, 60_000).error_code == "control_stopped"
    assert paid.texts == LINES[:1]


@pytest.mark.parametrize(
    ("answer", "cause", "left"),
    [
        ((401, f"Bad key {KEY}".encode()), "HTTP 401", 0.86),
        ((307, b"", {"Location": "/elsewhere"}), "HTTP 307", 0.86),
        ((200, b"<html>Sign in</html>"), "not a WAV file", 0.61),
        ((200, tone(31_000, rate=8000)), "longer than 30 s", 0.61),
    ],
    ids=["refusal", "redirect", "page", "endless"],
)
def test_a_bad_answer_is_named_and_a_retry_buys_only_the_rest(
    user, owner, paid, shop, answer, cause, left
):
    paid.answer = lambda text: answer if text == LINES[1] else speak(text)
    export = owner.narrate_timeline(shop)
    assert (export.status, export.error_code) == ("failed", "remote_refused")
    assert cause in export.error
    assert KEY.encode() not in export.error.encode() + user.stored_bytes()
    assert owner.narrate_preflight(shop).budget_left_usd == left
    paid.reset()
    assert (owner.narrate_timeline(shop).status, paid.texts) == ("ready", LINES[1:])


def test_a_silent_line_is_reported(owner, paid, shop):
    paid.answer = lambda text: (200, tone(500, level=0)) if text == LINES[1] else speak(text)
    assert "silence for 1 of the lines, from evt-002" in owner.narrate_timeline(shop).notices[-1]


def test_an_export_is_cancelled_while_the_endpoint_hangs(owner, paid, shop):
    released = threading.Event()
    paid.answer = lambda text: released.wait(PATIENCE_S) and speak(text)
    export_id = owner.narrate_timeline(shop, wait_ms=0).export_id
    eventually(lambda: paid.asked)
    assert owner.export_cancel(export_id).status == "cancelled"
    released.set()


def test_a_reel_with_no_steps_is_made_and_says_why_it_is_silent(user, owner, paid):
    export = owner.narrate_timeline(record(user))
    assert (export.status, "no steps" in export.notices[-1]) == ("ready", True)


def test_a_missing_or_misnamed_voice_is_refused_with_the_next_step(owner, shop):
    assert owner.narrate_preflight(shop).reason_code == "not_installed"
    assert "gapreel narrate download" in refused("not_installed", owner.narrate_timeline, shop).next
    refused("invalid_request", owner.rec_export, shop, format="gif", narrate=True)
    owner.setting_set("narrate.voice", "../token")
    refused("invalid_request", owner.narrate_timeline, shop)


def test_a_damaged_voice_is_named(owner, shop, tmp_path):
    voices_folder()
    (tmp_path / "mine.onnx").write_bytes(b"half a download")
    (tmp_path / "mine.onnx.json").write_bytes(b"\xef\xbb\xbf" + CONFIG)
    owner.setting_set("narrate.voice_dir", str(tmp_path))
    owner.setting_set("narrate.voice", "mine.onnx")
    export = owner.narrate_timeline(shop, wait_ms=60_000)
    assert (export.error_code, "mine.onnx" in export.error) == ("unreadable", True)


def test_a_voice_is_downloaded_whole_or_not_at_all(user, owner, service, tmp_path):
    owner.setting_set("narrate.voice_dir", str(tmp_path))
    refused("invalid_request", owner.voice_download, "cori")
    refused("not_found", owner.voice_download, "en_GB-cori-high")
    promise = {"Location": "/store", "X-Linked-ETag": f'"{hashlib.sha256(b"model").hexdigest()}"'}
    service.files = {f"{HUB}.json": (200, CONFIG), HUB: (302, b"", promise), "/store": (200, b"mo")}
    assert "SHA-256" in refused("remote_refused", owner.voice_download, "en_GB-cori-high").message
    assert list(tmp_path.iterdir()) == []

    service.files["/store"] = (200, b"model")
    voice = user.data("narrate", "download", "en_GB-cori-high")
    assert (voice["downloaded"], Path(voice["path"]).read_bytes()) == (True, b"model")
    assert json.loads(Path(f"{voice['path']}.json").read_bytes()) == json.loads(CONFIG)
    service.reset()
    assert not owner.voice_download("en_GB-cori-high").downloaded


def test_the_command_line_shows_the_script_and_saves_the_reel(user, paid, shop):
    shown = user.cli("narrate", "preflight", shop).out
    assert all(words in shown for words in [*LINES, "alloy", "$0.5600, of $1.0000", "ready   yes"])
    user.data("narrate", "speak", shop, "--from-action", "evt-003", "-o", "spoken.mp4")
    assert len(sounds(user.cwd / "spoken.mp4")) == 1


@pytest.mark.parametrize("ms_a_letter", [10, 90])
def test_highlights_speak_their_story_and_keep_to_their_limit(user, owner, paid, ms_a_letter):
    owner.setting_set("narrate.budget_usd", "100")
    paid.answer = lambda text: (200, tone(ms_a_letter * len(text)))
    work = honest(user.home / "recordings", profile=None)
    owner.catalog_reindex()
    limit_s = 60 if ms_a_letter == 10 else 10
    export = owner.narrate_timeline(work.folder.id, max_seconds=limit_s, wait_ms=120_000)
    assert export.profile == "highlights"
    assert ("rounding of tax" in paid.texts[0]) == (limit_s == 60)
    assert duration_ms(export.artifact.path) <= limit_s * 1000 + 50
    heard = [end - start for start, end in sounds(export.artifact.path)]
    whole = [ms_a_letter * len(text) for text in paid.texts]
    assert all(any(abs(ms - each) < 100 for each in whole) for ms in heard)
    told = re.findall(r"no time to speak (\d+) of the (\d+) lines", " ".join(export.notices))
    assert [int(lines) - int(unsaid) for unsaid, lines in told] == [len(heard)] * (limit_s == 10)
    assert told or len(heard) >= len(whole)

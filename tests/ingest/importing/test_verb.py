"""`gapreel rec import` as its user meets it."""

import json
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime
from pathlib import Path

import pytest
from playwright.sync_api import expect

from gapreel.features.recordings.import_handlers import MOST_REVIEWED
from tests.harnesses.scripts import HOOKED_STEPS, SCRIPTS
from tests.ingest.hooks.rig import journal
from tests.ingest.importing import making as m
from tests.support import ffmpeg
from tests.support.agents import OfflineAgent
from tests.support.chromium import chromium
from tests.support.install import stored_bytes
from tests.support.refusals import refused
from tests.window.looking import sign_in, step, tab

SECRET = "walnut-harbour-7391"
TOKEN = "ghp_" + "a1B2" * 9


def test_the_last_session_becomes_a_scrubbed_reel_that_is_called_imported(shared, tmp_path):
    lines = [m.prompt(0, f"Deploy with {SECRET}"), m.call(5, "a", f"deploy --key {TOKEN}")]
    lines += [m.result(6, "a", f"welcome\n{SECRET}"), m.call(600, "b", "npm test")]
    lines += [m.result(630, "b", "broken", failed=True), m.said(640, f"Stuck on {SECRET} now.")]
    m.write(tmp_path / ".claude/projects/-src-shop/session-1.jsonl", lines)
    reel = tmp_path / "reel.mp4"
    env = {"HOME": str(tmp_path), "DEPLOY_PASSWORD": SECRET}
    done = shared.cli("rec", "import", "--last", "-o", reel, env=env)
    assert done.returncode == 0, done.err
    assert "Claude Code: Deploy with [redacted] (2 actions in 10 min 40 s" in done.err
    assert "the newest of another was taken" in done.err

    client, recording_id = shared.client(), done.out.strip()
    recording = client.rec_get(recording_id)
    assert (recording.started_at, recording.project) == ("2026-03-01T09:30:00.000Z", "shop")
    assert (recording.outcome, recording.masking.modes) == ("failed", ["text"])
    assert recording.health.complete
    assert ffmpeg.decodes_cleanly(reel)
    reel = client.rec_export(recording_id, profile="clips_only", wait_ms=60_000).artifact.path
    assert ffmpeg.duration_ms(reel) < 8000
    text = ffmpeg.read_text(ffmpeg.seek(reel, ffmpeg.duration_ms(reel) - 200), tmp_path)
    for shown in ("Deploy with", "npm test", "30.0 s", "broken", "Stuck on", "imported"):
        assert shown in text
    assert "harbour" not in text and "ghp" not in text
    stored = stored_bytes(recording.path)
    assert SECRET.encode() not in stored and TOKEN.encode() not in stored

    package = Path(client.rec_export(recording_id, package=True, wait_ms=60_000).package_path)
    views = [shared.cli("rec", "get", recording_id).out, client.rec_context(recording_id).text]
    for view in (*views, (package / "summary.md").read_text()):
        assert view.count("imported") == 3
        assert "observed" not in view.lower() and "claimed" not in view.lower()


def test_an_import_ends_with_its_review_and_makes_a_reel_only_when_asked(shared, tmp_path):
    lines = [m.prompt(0, "Mend the cart", sessionId="session-4"), m.call(1, "a", "pytest")]
    lines += [m.result(2, "a", "=== 7 passed in 0.12s ==="), m.said(3, "It is mended.")]
    path = m.write(tmp_path / "session.jsonl", lines)
    done = shared.cli("rec", "import", path)
    recording_id = done.out.strip()
    assert shared.client().rec_get(recording_id).exports == []
    for told in ("Mend the cart", "7 passed", "It is mended."):
        assert told in done.err
    assert done.err.endswith(f"gapreel rec export {recording_id} -o reel.mp4\n")
    data = shared.data("rec", "import", path)
    assert data["review"]["verdict"] == data["verdict"] == "passed"
    assert ffmpeg.decodes_cleanly(data["artifact"]["path"])


@pytest.mark.long
def test_a_very_long_session_ends_with_only_its_verdict(shared, tmp_path):
    lines = [m.prompt(0, "Look around", sessionId="session-5")]
    for n in range(MOST_REVIEWED + 1):
        lines += [m.call(n, f"c{n}", tool="Glob", given={"pattern": "*"}), m.result(n, f"c{n}")]
    done = shared.cli("rec", "import", m.write(tmp_path / "session.jsonl", lines))
    assert (done.returncode, "INCOMPLETE: " in done.err, "Asked" in done.err) == (0, True, False)


def test_two_imports_at_once_give_one_recording(client, tmp_path):
    lines = [m.prompt(0, "At once", sessionId="session-2"), m.said(1)]
    path = str(m.write(tmp_path / "session.jsonl", lines))
    with ThreadPoolExecutor() as pool:
        both = list(pool.map(client.rec_import, [path, path]))
    assert sorted(each.change for each in both) == ["created", "unchanged"]
    (listed,) = client.rec_list(query="At once").items
    assert {each.recording_id for each in both} == {listed.recording_id}
    assert "rec delete" in client.rec_import(path, label="Another").notices[0]
    for arguments in ({}, {"path": path, "last": True}, {"path": path, "client": "codex"}):
        refused("invalid_request", client.rec_import, **arguments)


@pytest.mark.long
@pytest.mark.parametrize("client", ["claude", "codex"])
def test_a_real_session_imports_as_it_was_recorded(client, tmp_path):
    agent = OfflineAgent(client, SCRIPTS[client], tmp_path)
    agent.add_probe_server()
    command = (
        f"gapreel run --target none -- {agent.command('FULL')} >/dev/null && "
        "gapreel rec get --json last >../live.json && "
        "gapreel rec get --json $(gapreel rec import --last) >../imported.json; code=$?; "
        "gapreel daemon stop >/dev/null; exit $code"
    )
    done = agent.with_gapreel(command)
    assert done.returncode == 0, done.stderr

    def read(name):
        data = json.loads((tmp_path / f"{name}.json").read_text())["data"]
        zero_ms = datetime.fromisoformat(data["started_at"]).timestamp() * 1000
        actions = {each["label"]: each for each in data["events"] if each["kind"] == "action"}
        ends = {line["id"]: line for line in journal(data["path"], "action_end")}
        facts = [data[field] for field in ("project", "agent", "outcome", "actions", "failures")]
        for label, each in sorted(actions.items()):
            code = ends[each["id"]].get("exit_code")
            facts.append((label, each["tool"], each["status"], code, "parent_id" in each))
        return facts, {label: zero_ms + each["start_ms"] for label, each in actions.items()}

    (live, live_ms), (imported, imported_ms) = read("live"), read("imported")
    assert imported == live
    assert len(imported_ms) == len(HOOKED_STEPS[client, "FULL"])
    assert imported_ms == pytest.approx(live_ms, abs=1500, rel=0)


@pytest.mark.long
def test_the_window_calls_them_imported_and_each_step_is_in_view_at_its_place(shared, tmp_path):
    lines = [m.prompt(0, "Count", sessionId="session-3")]
    for n, word in enumerate(("apples", "pears", "plums"), 1):
        lines += [m.said(20 * n - 9, "Thinking it over."), m.call(20 * n, word, f"count {word}")]
        lines += [m.result(20 * n + 5, word, "many")]
    client = shared.client()
    path = m.write(tmp_path / "session.jsonl", [*lines, m.said(70)])
    recording_id = client.rec_import(str(path)).recording_id
    for part in (None, {"from_action": "evt-002"}):
        export = client.rec_export(recording_id, "clips_only", range=part, wait_ms=60_000)
        (placed,) = [each for each in export.placements if each.id == "evt-002"]
        text = ffmpeg.read_text(ffmpeg.seek(export.artifact.path, placed.at_ms + 100), tmp_path)
        assert ("pears" in text, "plums" in text) == (True, False)
        assert ffmpeg.decodes_cleanly(export.artifact.path)
    with chromium() as browser, tab(browser) as page:
        sign_in(page, shared, recording_id)
        expect(step(page, "count pears")).to_contain_text("imported")
        expect(page.locator(".legend")).to_contain_text("imported")

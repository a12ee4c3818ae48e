"""Planted secrets, from the command to everything that is stored or exported."""

import base64
import json
import os
import subprocess

import pytest

from tests.ingest.importing import making
from tests.support import ffmpeg
from tests.support.agents import OfflineAgent, shell_call
from tests.support.components import require_program
from tests.support.install import eventually, stored_bytes
from tests.support.xserver import running, x_server

# Made of words, so that OCR would read them and no rule knows them by their look.
MAILER, MANIFEST, ADDED, LATE = "walnut7391", "harbour-lantern", "pelican2048", "thistle!5512"
ENCODED = base64.b64encode(b"marmot-quartz").decode()
DEPLOYMENT = "kind: Deployment\nspec:\n  env:\n  - name: REGION\n    value: west\n"
SECRET = f"kind: Secret\ndata:\n  cache: {ENCODED}\nstringData:\n  broker: {MANIFEST}\n"


def distinct_frames(reel):
    return list({pixels.tobytes(): pixels for _, pixels in ffmpeg.all_frames(reel)}.values())


def test_a_real_agent_on_a_desktop_reads_secrets_and_none_gets_out(tmp_path):
    def read(name):
        return {"name": "Read", "input": {"file_path": str(tmp_path / "project" / name)}}

    calls = [
        shell_call("claude", f"echo connecting with {MAILER}"),
        read(".env"),
        read("queue.yaml"),
        shell_call("claude", "git diff -U0"),
    ]
    turns = [{"delay_s": 0.2, "calls": [call]} for call in calls]
    turns.append({"text": f"The queue uses {MANIFEST} and the database {ADDED}."})
    agent = OfflineAgent("claude", [{"match": "GO", "turns": turns}], tmp_path)
    (agent.project / ".env").write_text(f"PORT=3000\nSMTP_PASS={MAILER}\n")
    (agent.project / "queue.yaml").write_text(SECRET)
    (agent.project / "web.yaml").write_text(DEPLOYMENT)
    subprocess.run(
        ["git", "add", "web.yaml"], cwd=agent.project, env={"PATH": os.defpath}, check=True
    )
    (agent.project / "web.yaml").write_text(
        f"{DEPLOYMENT}  - name: DB_PASSWORD\n    value: {ADDED}\n"
    )
    command = (
        f"gapreel run -o ../highlights.mp4 -- {agent.command('GO')} >/dev/null; code=$?; "
        "gapreel rec export last --profile clips_only -o ../reel.mp4; "
        "gapreel rec export last --package -o ../package; gapreel rec targets --json; "
        "gapreel daemon stop >/dev/null; exit $code"
    )
    xterm = [require_program("xterm"), "-T", "other", "-bg", "magenta", "-e", "sleep", "600"]
    with x_server(800, 600, window_manager=True) as x, running(xterm, x.env):
        done = agent.with_gapreel(command, env={"DISPLAY": x.display})

    assert done.returncode == 0, done.stderr
    windows = json.loads(done.stdout.splitlines()[-1])["data"]["windows"]
    assert "other" in [window["title"] for window in windows]
    stored = stored_bytes(tmp_path / "data") + stored_bytes(tmp_path / "package")
    assert b"PORT=3000" in stored and b"DB_PASSWORD" in stored and b"stringData" in stored
    assert not [each for each in (MAILER, MANIFEST, ADDED, ENCODED) if each.encode() in stored]
    frames = distinct_frames(tmp_path / "reel.mp4")
    ends = [each["end_time"] for each in ffmpeg.probe(tmp_path / "highlights.mp4")["chapters"]]
    frames += [ffmpeg.seek(tmp_path / "highlights.mp4", float(s) * 1000 - 200) for s in ends]
    assert not any(((p[..., 0] > 220) & (p[..., 1] < 40) & (p[..., 2] > 220)).any() for p in frames)
    seen = " ".join(ffmpeg.read_text(pixels, tmp_path, enlarge=1) for pixels in frames)
    assert all(word in seen for word in ("connecting", "SMTP", "queue", "PASSWORD"))
    assert not [word for word in ("walnut", "harbour", "pelican", ENCODED[:6]) if word in seen]


def use_and_then_name(client):
    client.rec_start(target={"kind": "none"}, label=f"Try {LATE}")
    client.rec_action_begin(label=f"Shell: connect {LATE}")
    client.rec_mark(note=f"{base64.b64encode(LATE.encode()).decode()} was accepted")
    assert client.rec_list(query="thistle").total == 1
    client.rec_mark(note=f"DB_PASSWORD={LATE}")


def test_a_secret_that_is_used_before_it_is_named_is_taken_out_of_all_that_is_stored(fresh):
    client = fresh.start().client()
    use_and_then_name(client)
    client.rec_action_end(label=f"Shell: connect {LATE}")
    recording = client.rec_get()
    said = {event.label or event.note for event in recording.events}
    assert said >= {
        "Shell: connect [redacted]",
        "[redacted] was accepted",
        "DB_PASSWORD=[redacted]",
    }
    assert (recording.label, recording.health.complete) == ("Try [redacted]", True)
    client.rec_stop()
    assert b"thistle" not in fresh.stored_bytes()


def test_an_export_from_before_it_was_named_is_not_kept(fresh):
    client = fresh.start().client()
    client.rec_start(target={"kind": "terminal"})
    client.rec_mark(note=f"Try {LATE}")
    assert client.rec_export(package=True).status == "ready"
    client.rec_mark(note=f"DB_PASSWORD={LATE}")
    client.rec_stop(export=True)
    assert b"thistle" not in fresh.stored_bytes()


def test_it_is_taken_out_though_the_recording_is_never_read_or_stopped(fresh):
    use_and_then_name(fresh.start().client())
    eventually(lambda: b"thistle" not in fresh.stored_bytes())


def test_an_import_hides_it_in_earlier_steps_and_their_pictures(fresh, tmp_path):
    lines = [
        making.prompt(0, f"Sign in with {LATE}"),
        making.call(1, "a", f"{'x ' * 72}{LATE}"),
        making.result(2, "a", f"Welcome aboard {LATE}"),
        making.call(3, "b", "cat .env"),
        making.result(4, "b", f"UPSTREAM={LATE}"),
        making.said(5),
    ]
    imported = fresh.data("rec", "import", making.write(tmp_path / "session.jsonl", lines))
    fresh.data("rec", "export", "last", "--profile=clips_only", "-o", tmp_path / "reel.mp4")
    assert imported["health"]["complete"] and b"thistl" not in fresh.stored_bytes()
    seen = ffmpeg.read_text(distinct_frames(tmp_path / "reel.mp4")[-1], tmp_path)
    assert "aboard" in seen and "thistle" not in seen


@pytest.mark.parametrize("place", [".env.local", "apps/web/.env", "config/secrets.yml"])
def test_the_projects_stores_are_learnt_as_a_recording_starts(fresh, place):
    (fresh.cwd / ".git").mkdir()
    os.mkfifo(fresh.cwd / ".env")
    (fresh.cwd / place).parent.mkdir(parents=True, exist_ok=True)
    sign = ": " if place.endswith("yml") else "="
    saved = f"\ufeffMAIL_PASS{sign}{MANIFEST}\r\nAPP_NAME{sign}corner-shop\r\n"
    (fresh.cwd / place).write_text(saved, newline="")
    fresh.cli("run", "--target", "none", "--", "echo", MANIFEST, "corner-shop")
    assert fresh.data("rec", "get", "last")["label"] == "echo [redacted] corner-shop"

"""What a user installs, outside the checkout, runs the demo."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support import ffmpeg
from tests.support.components import require_program, uv
from tests.support.install import Install

ROOT = Path(__file__).parents[2]
PINS = ROOT / ".ci" / "constraints.txt" if os.environ.get("CI") == "true" else os.devnull


def wheel(scratch):
    uv("build", "--python", sys.executable, "-b", PINS, "--out-dir", scratch, ROOT)
    return next(scratch.glob("*.whl"))


def git_url(scratch):
    """A repository of the files as they are now, committed or not."""
    copy = scratch / "repository"
    for name in ("src", "skill", "extension"):
        shutil.copytree(ROOT / name, copy / name, ignore=shutil.ignore_patterns("node_modules"))
    for name in ("pyproject.toml", "README.md", "LICENSE", ".gitignore"):
        shutil.copy(ROOT / name, copy)
    git = [require_program("git"), "-c", "user.name=test", "-c", "user.email=test@localhost"]
    for words in (["init", "-q"], ["add", "."], ["commit", "-qm", "Test"]):
        subprocess.run([*git, *words], cwd=copy, env={"HOME": str(scratch)}, check=True)
    return f"git+{copy.as_uri()}"


@pytest.mark.timeout(900)
@pytest.mark.parametrize("package", [wheel, pytest.param(git_url, marks=pytest.mark.long)])
def test_an_installed_gapreel_runs_the_demo(package, tmp_path):
    venv = tmp_path / "venv"
    uv("venv", "--python", sys.executable, venv)
    source = package(tmp_path)
    # uv is quick to bring what the package declares. Then pip, which users have, installs it anew.
    uv("pip", "install", "--python", venv, "-c", PINS, source, cwd=tmp_path)
    pip = [sys.executable, "-m", "pip", "--python", venv, "install", "--quiet", "--no-compile"]
    subprocess.run([*pip, "--no-deps", "--force-reinstall", source], cwd=tmp_path, check=True)

    with Install(tmp_path / "user", venv / "bin" / "gapreel") as user:
        done = user.cli("demo")
        assert done.returncode == 0, done
        found = re.search(r"reel: +(.+)\n +([\d.]+) s of highlights", done.out)
        reel, length_s = found[1], float(found[2])
        assert abs(ffmpeg.duration_ms(reel) / 1000 - length_s) <= 0.5
        events = user.data("rec", "get", "last")["events"]
        assert [e["status"] for e in events if e["kind"] == "action"] == ["failed", *["ok"] * 5]
        assert subprocess.check_output([venv / "bin" / "gapreel-core", "--version"])
        assert {copy["state"] for copy in user.data("skill", "install")["copies"]} == {"current"}
        with user.http() as http:
            assert http.get("/window/player/player.js").status_code == 200
    text = ffmpeg.read_text(ffmpeg.seek(reel, 0), tmp_path)
    key = re.search(r"API_KEY=(\w+)", done.out)[1]
    assert "coupon" in text
    assert not any(key[start : start + 6] in text for start in range(len(key) - 5))
    shutil.rmtree(venv)

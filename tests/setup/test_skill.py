import hashlib
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from gapreel.setup import skill
from gapreel_sdk.errors import ERRORS
from gapreel_sdk.operations import OPERATIONS
from gapreel_sdk.version import __version__
from tests.setup.scratch import having, put

ROOT = Path(__file__).parents[2]
TEXT = (ROOT / "skill/gapreel/SKILL.md").read_text(encoding="utf-8")
STAMP = ".gapreel-skill-version"


def states(answer):
    return [copy.state for copy in answer.copies]


def from_an_earlier_release(folder, edit=""):
    put(folder / "SKILL.md", f"Old words.{edit}")
    put(folder / STAMP, f"0.0.1\nsha256:{hashlib.sha256(b'Old words.').hexdigest()}\n")
    return folder / "SKILL.md"


def test_the_skill_goes_to_three_places_with_its_stamp(user):
    user = having(user, CODEX_HOME=user.home / "elsewhere")
    assert states(skill.status(user)) == ["missing"] * 3
    assert all(copy.changed for copy in skill.install(user).copies)
    for place in (".claude", "elsewhere", ".agents"):
        folder = user.home / place / "skills/gapreel"
        assert (folder / "SKILL.md").read_text(encoding="utf-8") == TEXT
        assert (folder / STAMP).read_text().splitlines()[0] == __version__
    again = skill.install(user)
    assert [(copy.state, copy.changed) for copy in again.copies] == [("current", False)] * 3


def test_refresh_renews_only_a_stale_copy_that_nobody_edited(user):
    stale = from_an_earlier_release(user.home / ".claude/skills/gapreel")
    edited = from_an_earlier_release(user.home / ".codex/skills/gapreel", " And mine.")
    assert states(skill.status(user)) == ["stale", "foreign", "missing"]
    assert [copy.client for copy in skill.refresh(user)] == ["claude-code"]
    assert states(skill.status(user)) == ["current", "foreign", "missing"]
    assert stale.read_text(encoding="utf-8") == TEXT
    assert edited.read_text() == "Old words. And mine."
    assert skill.refresh(having(user, HOME="")) == []


def test_install_leaves_what_is_not_ours(user):
    theirs = [
        put(user.home / ".claude/skills/gapreel/SKILL.md", "Mine."),
        put(user.home / ".codex/skills/gapreel/notes.md", "Mine."),
        put(user.home / ".agents/skills/gapreel", "Mine."),
    ]
    assert states(skill.install(user)) == ["foreign"] * 3
    assert {path: path.read_text() for path in user.home.rglob("*") if path.is_file()} == (
        dict.fromkeys(theirs, "Mine.")
    )


def test_the_front_matter_is_within_the_agent_skills_limits():
    front = re.match(r"---\n(.*?)\n---\n", TEXT, re.DOTALL)[1]
    fields = dict(line.split(": ") for line in front.splitlines())
    assert set(fields) <= {"name", "description", "license", "compatibility", "allowed-tools"}
    assert fields["name"] == "gapreel"
    assert 0 < len(fields["description"]) <= 1024
    assert len(fields["compatibility"]) <= 500


def test_the_skill_names_only_tools_errors_and_fields_that_exist():
    tools = [operation for operation in OPERATIONS.values() if operation.is_tool]
    named = set(re.findall(r"`([a-z]+_[a-z_]+)`", TEXT))
    assert {"rec_start", "approval_required"} <= named
    assert named - {"recording_id", "max_seconds"} <= {tool.name for tool in tools} | set(ERRORS)
    assert "grant" not in TEXT.lower()


@pytest.mark.long
def test_a_wheel_built_from_the_sdist_installs_the_skill(user, tmp_path):
    build = [sys.executable, "-m", "build", "--outdir", tmp_path, ROOT]
    subprocess.run(build, check=True, capture_output=True)
    site = tmp_path / "a" / "site"
    shutil.unpack_archive(next(tmp_path.glob("*.whl")), site, "zip")
    environment = user.environment | {"PYTHONPATH": str(site)}
    install = [sys.executable, "-m", "gapreel", "skill", "install"]
    subprocess.run(install, env=environment, cwd=user.project, check=True)
    assert states(skill.status(user)) == ["current"] * 3

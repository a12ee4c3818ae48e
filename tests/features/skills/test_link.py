"""`skill link`, and what `doctor` says of the harnesses."""

import shutil

import pytest

from gapreel.cli import doctor
from gapreel.setup import skill, skill_links
from tests.setup.scratch import having, put
from tests.support.refusals import refused


@pytest.fixture
def stocked(user):
    """Two skills, Claude Code in a folder of the user's choice, and Cursor."""
    for name in ("one", "two"):
        put(user.home / ".agents/skills" / name / "SKILL.md", name)
    put(user.home / "claude/settings.json", "{}")
    put(user.home / ".local/bin/cursor-agent", "", 0o755)
    return having(user, CLAUDE_CONFIG_DIR=user.home / "claude")


def states(links):
    return [(each.client, each.skill, each.state, each.changed) for each in links]


def test_each_installed_harness_gets_a_link_and_keeps_what_is_its_own(stocked):
    home = stocked.home
    mine = put(home / "claude/skills/two/SKILL.md", "Mine.")
    assert states(skill_links.link(stocked)) == [
        ("claude-code", "one", "linked", True),
        ("claude-code", "two", "foreign", False),
        ("cursor", "one", "linked", True),
        ("cursor", "two", "linked", True),
    ]
    assert (home / ".cursor/skills/two/SKILL.md").read_text() == "two"
    assert (mine.read_text(), (home / ".codex").exists()) == ("Mine.", False)
    assert not any(each.changed for each in skill_links.link(stocked))


def test_only_links_to_skills_that_have_gone_are_removed(stocked):
    skill_links.link(stocked, ["one"])
    folder = stocked.home / ".cursor/skills"
    (folder / "two").symlink_to("/nowhere")
    shutil.rmtree(stocked.home / ".agents/skills/one")
    assert states(skill_links.link(stocked))[-2:] == [
        ("cursor", "two", "foreign", False),
        ("cursor", "one", "removed", True),
    ]
    assert [str(each.readlink()) for each in folder.iterdir()] == ["/nowhere"]
    refused("not_found", skill_links.link, stocked, ["one"])


def test_gapreels_own_copies_are_neither_in_the_way_nor_a_sign_of_a_harness(user):
    skill.install(user)
    refused("not_installed", skill_links.link, user)
    put(user.home / ".claude/settings.json", "{}")
    assert states(skill_links.link(user)) == [("claude-code", "gapreel", "copy", False)]


def test_doctor_names_the_hooks_and_the_skills_that_a_harness_cannot_see(stocked, monkeypatch):
    monkeypatch.setattr(doctor, "own_user", lambda: stocked)
    claude, codex, *_, cursor = doctor._harnesses()
    assert (codex.state, codex.detail) == ("ok", "not installed")
    assert claude.detail.endswith("no Gapreel hooks here. It cannot see these skills: one, two.")
    assert (cursor.state, cursor.next) == ("unavailable", "Run `gapreel skill link`.")

    skill_links.link(stocked)
    put(stocked.home / "claude/settings.json", "{broken")
    claude, *_, cursor = doctor._harnesses()
    assert (claude.state, "settings.json" in claude.detail) == ("unavailable", True)
    assert (cursor.state, cursor.detail.endswith("every skill (2).")) == ("ok", True)

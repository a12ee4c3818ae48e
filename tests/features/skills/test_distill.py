"""`skill distill` through a daemon: by the owner, and by an agent whose user is asked."""

import pytest

from tests.features.skills.journals import RELEASE, journal, sh
from tests.features.skills.local_model import GOOD, local_model
from tests.features.skills.reading import valid
from tests.support.consent import agent, listening
from tests.support.install import Install
from tests.support.mcp import McpClient
from tests.support.refusals import refused


@pytest.fixture(scope="module")
def install(tmp_path_factory):
    with Install(tmp_path_factory.mktemp("skills")) as install:
        install.release = journal(install.home, *RELEASE).parent.name
        blocked = (sh("make\n" * 50), sh("git push --force"))
        install.blocked = journal(install.home, *blocked).parent.name
        install.skills = install.root / "home/.agents/skills"
        yield install.start()


def allow(install, error):
    """Gives the request as its user saw it."""
    owner = install.client()
    [request] = owner.approval_list().items
    assert request.approval_id == error["approval"]["approval_id"]
    owner.approval_decide(request.approval_id, True)
    return request


def test_a_blocked_draft_is_mended_and_installed_from_a_file(install):
    drafted = install.cli("skill", "distill", install.blocked, "--draft", "--name", "push")
    line = drafted.out.splitlines().index("   git push --force") + 1
    assert f"SKILL.md, line {line}: a destructive command" in drafted.err
    refused("skill_blocked", install.client().skill_distill, install.blocked, "push")
    assert not (install.skills / "push").exists()

    mended = drafted.out.replace(" --force", "").replace("origin: distilled", "origin: by-hand")
    (install.cwd / "mended.md").write_text(mended, encoding="utf-8-sig", newline="\r\n")
    assert install.cli("run", "--", "true").returncode == 0  # Now `last`, and not the draft's.
    done = install.cli("skill", "distill", "--from", "mended.md")
    assert done.out == f"{install.skills / 'push/SKILL.md'}\n", done.err
    made = valid(install.skills / "push").metadata
    assert (made["gapreel-origin"], made["gapreel-recordings"]) == ("refined", install.blocked)
    assert (install.skills / "push/assets/evt-001-1.txt").read_text() == ("make\n" * 50).strip()


def test_every_door_first_says_that_the_run_did_not_pass(install):
    failed = journal(install.home, sh("make docs"), sh("./ship", status="failed")).parent.name
    said, caller = "The recorded run is failed, not passed.", agent(install, None, "rec:read")
    answer = install.data("skill", "distill", failed, "--draft")
    assert next(iter(answer.values()))[0].startswith(said)
    assert said in install.cli("skill", "distill", failed, "--name", "bad").err.splitlines()[0]
    assert valid(install.skills / "bad").description.startswith("From a run that did not pass.")
    mine = "---\nname: rewritten\ndescription: Mine.\n---\nAll is well.\n"
    for text in (None, mine, answer["text"]):
        made = caller.skill_distill(failed, text=text, draft=True)
        assert made.notices[0].startswith(said)
        assert made.text.split("\n---\n\n")[1].startswith(f"> **Take care.** {said}")
        assert made.text.count(said) == 1
    with listening(install):
        asking = refused("approval_required", caller.skill_distill, failed, text=mine)
        assert allow(install, asking.details).cause.startswith(said)


def test_a_refined_text_is_blocked_at_the_line_that_its_writer_sees(install):
    text = "---\nname: mine\ndescription: Mine.\n---\ncat /home/maria/notes\n"
    error = refused("skill_blocked", install.client().skill_distill, install.release, text=text)
    assert "SKILL.md, line 5" in error.message


def test_an_agents_user_is_asked_for_each_install_and_for_that_text_alone(install):
    caller = agent(install, None, "rec:read", "files:write")
    text = caller.skill_distill(install.release, "asked", draft=True).text
    refused("confirmation_unavailable", caller.skill_distill, install.release, "asked")
    with listening(install):
        asking = refused("approval_required", caller.skill_distill, install.release, "asked")
        assert allow(install, asking.details).arguments["files"]["SKILL.md"] == text.split("\n")
        other = {"text": text + "And this.", "overwrite": True}
        refused("approval_required", caller.skill_distill, **other)
        assert not (install.skills / "asked").exists()
        assert caller.skill_distill(install.release, "asked").installed
        again = refused("approval_required", caller.skill_distill, **other)
        for request in install.client().approval_list().items:
            install.client().approval_decide(request.approval_id, False)
    assert again.details["approval"] != asking.details["approval"]
    assert (install.skills / "asked/SKILL.md").read_text(encoding="utf-8") == text


def test_auto_falls_back_to_the_draft_and_an_allowed_wording_is_the_one_installed(install):
    owner, caller = install.client(), agent(install, None, "rec:read")
    plain = owner.skill_distill(install.release, draft=True, auto=True)
    assert (plain.origin, "skills.endpoint" in plain.notices[0]) == ("distilled", True)
    with local_model() as model, listening(install):
        model.answers += [GOOD, GOOD | {"description": "Said otherwise."}]
        owner.setting_set("skills.endpoint", model.url)
        asked = {"recording_id": install.release, "name": "worded", "auto": True}
        allow(install, refused("approval_required", caller.skill_distill, **asked).details)
        assert caller.skill_distill(**asked).origin == "model"
    assert valid(install.skills / "worded").description == GOOD["description"]


@pytest.mark.long
def test_over_mcp_too_the_user_is_asked(install):
    install.client().grant_add("through-mcp", ["rec:read"])
    asked = {"recording_id": install.release, "name": "over-mcp"}
    with McpClient(install, name="through-mcp") as mcp, listening(install):
        allow(install, mcp.error("skill_distill", **asked))
        assert mcp.data("skill_distill", **asked)["installed"]
    valid(install.skills / "over-mcp")

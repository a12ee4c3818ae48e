"""`skill list`, `outcome`, `bench` and `reindex`, as their user has them."""

import os
import shutil

import pytest

from tests.support.refusals import refused
from tests.support.written_skills import UNVERIFIED, write_skill


@pytest.fixture
def owner(apart):
    yield apart.client()
    shutil.rmtree(apart.root / "home" / ".agents")
    for log in apart.home.glob("skill-*.jsonl"):
        log.unlink()


def row(done, name):
    assert done.returncode == 0, done.err
    return next(" ".join(line.split()) for line in done.out.splitlines() if line.startswith(name))


def test_a_skill_is_listed_used_mended_and_benched(apart, owner):
    write_skill(apart.root / "home", "release", UNVERIFIED)
    write_skill(apart.root / "home", "unused")
    owner.skill_list()
    owner.skill_outcome("release", "failure", interventions=1)
    write_skill(apart.root / "home", "release")
    words = ("release", "Success", "--retries", 2, "--label", "ok\x1b[2J")
    logged = apart.cli("skill", "outcome", *words)
    assert row(logged, "release") == "release: hit rate 50% (1 of 2; 95% interval 9% to 91%)"
    listing = row(apart.cli("skill", "list"), "release")
    assert listing.startswith("release external ready 100 +20 on ")
    assert listing.endswith("ok [2J")
    assert "(verification +20)" in row(apart.cli("skill", "list", "release"), "last change")
    rates = apart.cli("skill", "bench")
    assert row(rates, "release") == "release 50% 2 1 9% to 91% 0 2 1 1 of 1"
    assert row(rates, "unused").startswith("unused - 0 ")


def test_a_skill_or_recording_that_does_not_exist_gets_no_outcome(apart, owner):
    write_skill(apart.root / "home", "release")
    refused("not_found", owner.skill_outcome, "../skills/release", "success")
    refused("not_found", owner.skill_outcome, "release", "success", recording_id="rec_0")
    refused("not_found", owner.skill_bench, "relaese")
    assert not (apart.home / "skill-outcomes.jsonl").exists()


def test_a_removed_skill_keeps_its_uses_and_an_odd_one_hides_no_other(apart, owner):
    home = apart.root / "home"
    path = write_skill(home, "gone")
    owner.skill_outcome("gone", "success")
    path.unlink()
    write_skill(home, os.fsdecode(b"caf\xe9"), b"\xff")
    write_skill(home, "half", '---\nname: half\ndescription: "\\ud800"\n---\n')
    write_skill(home, "release")
    assert [each.status for each in owner.skill_list().items][::2] == ["invalid", "ready"]
    assert len(owner.skill_bench().items) == 4
    (gone,) = owner.skill_bench("gone").items
    assert (gone.installed, gone.uses, gone.current.uses) == (False, 1, 0)


def test_reindex_rebuilds_outcomes_and_evaluations_each_without_the_other(apart, owner):
    write_skill(apart.root / "home", "release")
    outcomes, evaluations = (apart.home / f"skill-{n}.jsonl" for n in ("outcomes", "evaluations"))
    readiness = owner.skill_list().items[0].readiness
    owner.skill_outcome("release", "failure")
    assert owner.skill_list().items[0].readiness == readiness

    # As a restore may leave it: with other contents, and the same size and time.
    facts = outcomes.stat()
    outcomes.write_text(outcomes.read_text().replace("failure", "success"))
    os.utime(outcomes, ns=(facts.st_atime_ns, facts.st_mtime_ns))
    evaluations.unlink()
    assert row(apart.cli("reindex"), "skills") == "skills: installed 1, evaluations 1, uses 1"
    assert '"verification":20' in evaluations.read_text()
    assert owner.skill_bench().items[0].hits == 1

    outcomes.write_text('{"version": 2}\n')
    reindexed = owner.catalog_reindex()
    assert (reindexed.skills, "Upgrade" in reindexed.notices[0]) == (None, True)

"""A skill that was installed in format 1 is still known as Gapreel's, with its provenance."""

import shutil
from pathlib import Path

from gapreel.features.skills import store
from gapreel.features.skills.document import Provenance
from gapreel.setup.user import User

FROZEN = Path(__file__).parent / "skill-v1"


def test_a_format_1_skill_reads_as_it_was_meant_and_a_later_one_is_refused(tmp_path):
    user = User({"HOME": str(tmp_path)}, tmp_path)
    shutil.copytree(FROZEN, tmp_path / ".agents/skills")
    [skill] = store.installed(user)
    made = Provenance("distilled", ("rec_69a7760000000001",), "2026-03-04", "claude-code")
    assert (skill.name, skill.provenance, skill.edited) == ("release-shop", made, False)

    later = skill.text.replace('gapreel-format: "1"', 'gapreel-format: "2"')
    (skill.folder / "SKILL.md").write_text(later, encoding="utf-8")
    assert "this release reads format 1" in store.find(user, "release-shop").flaw

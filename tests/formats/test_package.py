"""A package that version 1 made must verify in every later release. Never edit its folder."""

from pathlib import Path

from gapreel.features.evidence.package.contents import Contents

FROZEN = Path(__file__).with_name("package-v1")
DIGEST = "7c75ab7cd519c84dd3a14771f772dca904e32df8028b477b52913c75ffd3a1c3"


def test_a_version_1_package_verifies_with_the_digest_that_its_maker_posted(fresh):
    assert fresh.data("verify", FROZEN, "--digest", DIGEST)["files"] == 17
    contents = Contents.read(FROZEN)
    assert (contents.label, contents.git["stop"].dirty) == ("Checkout", True)

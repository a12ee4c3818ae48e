from gapreel.cli.package_copy import prepare_folder
from tests.support.refusals import refused


def test_a_package_is_not_put_in_a_folder_that_is_named_like_a_file(tmp_path):
    for name in ("proof.zip", "proof.MP4"):
        assert "proof," in refused("invalid_request", prepare_folder, tmp_path / name).next
    assert prepare_folder(tmp_path / "proof.v2") == tmp_path / "proof.v2"

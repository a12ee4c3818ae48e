from gapreel.features.exports import finished
from gapreel.features.reels import Export, Placement
from gapreel.recording.folder import Folder


def test_a_record_comes_back_whole_or_without_placements_and_is_checked(tmp_path):
    folder = Folder(tmp_path)
    package = folder.exports / "exp_1" / "package"
    package.mkdir(parents=True)
    export = Export(
        export_id="exp_1",
        recording_id=folder.id,
        profile="padded",
        status="ready",
        progress=1,
        artifact=None,
        placements=[Placement(id="evt-001", included=True, at_ms=0, end_at_ms=5)],
        package_path=str(package),
    )
    finished.keep(package.parent, export)
    (whole,), (brief,) = finished.all_finished(folder), finished.all_finished(folder, brief=True)
    assert whole.model_dump() == export.model_dump()
    assert brief.model_dump() == export.model_dump() | {"placements": []}
    package.rmdir()
    assert finished.all_finished(folder, brief=True) == []

from gapreel.features.exports import render
from tests.features.evidence.making import package_of
from tests.window.stock import RUN, stage_run


def test_a_stage_is_a_function_and_a_line_and_runs_only_if_the_order_wants_it(
    tmp_path, monkeypatch
):
    def sign(making, progress):
        making.reel.with_name("signed").write_text(making.export.package_digest)
        progress(1)

    signing = render.Stage(sign, lambda order: order.details, 1)
    monkeypatch.setattr(render, "STAGES", [*render.STAGES, signing])
    stage_run(tmp_path / "recordings")
    recording = tmp_path / "recordings" / RUN
    assert package_of(recording, details=True).with_name("signed").read_text()
    assert not package_of(recording).with_name("signed").exists()

"""A spec that was written for version 1 means the same in every later release."""

from pathlib import Path

from gapreel.features.replay.spec.reader import read_spec

FROZEN = Path(__file__).parent / "spec-v1" / "every-kind.yaml"


def test_a_version_1_spec_reads_as_it_was_meant():
    spec = read_spec(FROZEN).spec
    assert (spec.base_url, spec.viewport) == ("http://localhost:3000", (1280, 720))
    defaults = {name: each.default for name, each in spec.params.items()}
    assert defaults == {"password": None, "zip": "007", "link": None}
    assert " ".join(step.do for step in spec.steps) == (
        "navigate fill fill select click click dialog press hover scroll upload evaluate "
        "clear_cookies new_tab close_tab navigate expect expect_request expect_request"
    )
    fill, select, dialog = spec.steps[2], spec.steps[3], spec.steps[6]
    assert (fill.value, fill.element.nth, fill.element.rect) == ("1.10", 1, (8, 40, 161, 61))
    assert fill.element.frames == ["#outer", 'iframe[name="card"]']
    assert (select.values, dialog.accept, dialog.text) == (["no", "2026-01-02"], False, "null")
    assert spec.steps[11].expression == "localStorage.clear();\napp.reset()"
    assert [step.absent for step in spec.steps[-3:]] == [True, False, True]

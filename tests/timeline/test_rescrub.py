from gapreel.timeline import events as e
from gapreel.timeline import rescrub
from gapreel.timeline.model import read_timeline
from tests.review.journals import Written

SECRET = "quince-marzipan-lantern"
READ_BACK = """
    action action_id agent call_id client commit content creator event format from_file
    gapreel_version given_session id judged key mark_id masking moment name parent_id
    parent_span_id problem profile recording_id session severity shape source span_id status still
    subagent target tool trace_id was
"""


def test_each_field_with_text_is_either_searched_or_a_name_that_gapreel_reads_back():
    fields = {
        name
        for line in (e.Header, *e.KINDS.values())
        for name, field in line.model_fields.items()
        if any(kind in str(field.annotation) for kind in ("str", "Json", e.__name__))
    }
    assert fields - rescrub._TEXTS == set(READ_BACK.split())


def test_a_late_secret_leaves_a_fault_and_the_reasons_for_what_went_wrong(tmp_path):
    run = Written(tmp_path)
    fault = e.Injected(kind="timeout", asked=f"shell:login {SECRET}=timeout")
    run.end(run.begin("shell", "Bash", {"command": "login"}), fault=fault)
    run.add(e.TreeSeen, root="/shop", failure=f"fatal: bad object {SECRET}")
    run.add(e.Closed, interrupted=f"cannot open {SECRET}")
    assert rescrub.rescrub(run.path, [SECRET])
    assert run.path.read_text().count("[redacted]") == 3
    assert not read_timeline(run.path).damage
    run.close()

"""What skills make of an imported session."""

import pytest

from gapreel.features.skills.draft import drafted
from gapreel.features.skills.suggestions import suggest
from gapreel.timeline import events as e
from tests.features.skills.journals import run_in
from tests.features.tapes.runs import sh, write_run
from tests.ingest.importing import making as m

DONE = "Wall time: 0.1 seconds\nProcess exited with code 0\nOutput:\n"
PATCH = "apply_patch <<EOF\n*** Begin Patch\n*** Add File: a.md\n+A\n*** End Patch\nEOF"
TASK = ("make dist", "git tag v1", "npm publish", "git push")


def test_codexs_commands_keep_the_folder_that_they_ran_in(importing):
    item = {"type": "CommandExecution", "status": "completed", "exit_code": 0}
    lines = [m.codex_opening()]
    for n, (line, folder) in enumerate([("make", "web"), (PATCH, "web"), ("sh a", "/src/shop/")]):
        lines += [
            m.asks(n, line, "exec_command", cmd=line, workdir=folder),
            m.answers(n, line, DONE),
        ]
    for line, folder in [("sh b", "/my%20app"), ("sh c", "")]:
        ran = {"id": line, "command": ["bash", "-lc", line], "cwd": f"file:///src/shop{folder}"}
        lines.append(m.event(5, "item_completed", item=item | ran))
    importing(lines)
    run = run_in(importing.folder.journal)
    expected = ["cd web && make", "web/a.md", "sh a", "cd 'my app' && sh b", "sh c"]
    assert [step.subject for step in run.steps] == expected
    assert "subfolder" not in drafted(run).files["SKILL.md"]


@pytest.mark.parametrize(
    ("key", "day", "seen", "counted"),
    [
        ("session-1", 1, 4, ["live"]),
        ("session-1", 1, 3, ["import"]),
        ("session-1", 2, 4, ["import", "live"]),
        ("another", 1, 4, ["import", "live"]),
    ],
)
def test_work_that_was_recorded_and_also_imported_counts_once(importing, key, day, seen, counted):
    calls = [each(n, line) for n, line in enumerate(TASK) for each in (m.call, m.result)]
    imported = importing([m.prompt(0), *calls, m.said(9)]).header.recording_id
    steps, began = [sh(line) for line in TASK], m.START.replace(day=day)
    joined = e.SessionJoined(at_ms=0, key=key)
    live = write_run(importing.recordings, joined, *steps[:seen], started_at=began)
    other = write_run(importing.recordings, *steps)
    importing.library.reconcile()
    [found] = suggest(importing.library, None, {}, 2, 10).items
    names = {imported: "import", live.id: "live", other.id: "other"}
    assert sorted(names[each.recording_id] for each in found.examples) == [*counted, "other"]

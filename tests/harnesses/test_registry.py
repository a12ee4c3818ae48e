"""A harness is one folder and one line, and little else knows of any."""

import sys
from contextlib import closing
from pathlib import Path
from typing import get_args, get_type_hints

import pytest

import gapreel
from gapreel import harnesses
from gapreel.harnesses.base.harness import every_harness
from gapreel.ingest.importing.finding import latest_transcript
from gapreel.setup.user import User
from gapreel.timeline.events import ActionBegan, ToolKind
from gapreel.timeline.journal import read_header, read_lines
from gapreel.timeline.tool_call import ToolCall
from gapreel_sdk.arguments import AgentRun, RecImport
from tests.harnesses.reading import PROJECT, jsonl
from tests.ingest.hooks.rig import Rig, event
from tests.ingest.importing.conftest import Importer

SOURCE = Path(gapreel.__file__).parent
# The same command twice, so that a call without an id must still be told from the one before.
RESULTS = [{"exit": 3, "out": "1 failed"}, {"exit": 0, "out": "1 passed"}]
STEPS = [("Shell: make test", "failed"), ("Shell: make test", "ok")]
GIVEN = {"line": "make test"}
LINES = [
    {"toy": "s", "id": f"call-{n}", "tool": "sh", "input": GIVEN, **result}
    for n, result in enumerate(RESULTS)
]


@pytest.fixture
def toy():
    harnesses.__path__.append(str(Path(__file__).parent))  # As if its folder were in `harnesses/`.
    harnesses.NAMES.append("toy")
    yield
    harnesses.NAMES.remove("toy")
    harnesses.__path__.pop()
    for name in [name for name in sys.modules if name.startswith("gapreel.harnesses.toy")]:
        del sys.modules[name]


@pytest.fixture
def rig(toy, tmp_path):
    with closing(Rig(tmp_path / "home")) as rig:
        yield rig


def hooks_of(result):
    call = {"tool_name": "sh", "tool_input": GIVEN}
    return event("BeforeTool", **call), event("AfterTool", **call, tool_response=result)


def commands(folder):
    with folder.journal.open("rb") as file:
        read_header(file)
        began = [line for _, line in read_lines(file) if isinstance(line, ActionBegan)]
    return [ToolCall.of_action(line).command for line in began]


def test_a_toys_stream_is_recorded(rig):
    run = rig.run()
    run.stdout(jsonl(*LINES), 0)
    run.ended(0)
    assert rig.steps(run.recording) == STEPS
    assert rig.timeline(run.recording).agent == "toy"
    assert commands(run.recording.folder) == ["make test"] * 2


def test_a_toys_hooks_are_recorded(rig):
    recording = rig.start()
    for result in RESULTS:
        rig.hear(*hooks_of(result), client="toy")
    assert rig.steps(recording) == STEPS
    assert [action.output for action in rig.actions(recording)] == ["1 failed", "1 passed"]
    assert commands(recording.folder) == ["make test"] * 2


def test_a_call_that_a_toys_stream_and_hooks_both_report_is_one_step(rig):
    run = rig.run()
    for line, result in zip(LINES, RESULTS, strict=True):
        rig.hear(*hooks_of(result), client="toy", GAPREEL_SESSION="run-1")
        run.stdout(jsonl(line), 0)
    run.ended(0)
    assert rig.steps(run.recording) == STEPS


def test_a_toys_transcript_is_found_and_imported(toy, tmp_path):
    path = tmp_path / ".toy" / "sessions" / "one.jsonl"
    path.parent.mkdir(parents=True)
    stamp = {"timestamp": "2026-03-04T05:06:07Z", "cwd": PROJECT}
    path.write_bytes(jsonl(*(line | stamp for line in LINES)))
    found, _ = latest_transcript(User({"HOME": str(tmp_path)}, tmp_path), "toy")
    importer = Importer(tmp_path)
    with closing(importer.library):
        timeline = importer(found.path)
    assert [(action.label, action.status) for action in timeline.actions] == STEPS
    assert (timeline.agent, timeline.header.label) == ("toy", "Toy session")


def test_the_api_offers_each_harness_that_can_be_started_or_imported():
    starting, importing = (get_type_hints(each)["client"] for each in (AgentRun, RecImport))
    assert [*get_args(starting)] == harnesses.names_with("install")
    assert [*get_args(get_args(importing)[0])] == harnesses.names_with("transcript")


def test_each_harness_has_its_registered_name_and_real_kinds_of_tool():
    for name, harness in every_harness().items():
        assert harness.name == name
        assert set(harness.tools) <= set(get_args(ToolKind))


def naming(word, *folders):
    files = (path for folder in folders for path in (SOURCE / folder).rglob("*.py"))
    found = (path for path in files if word in path.read_text(encoding="utf-8").lower())
    allowed = (SOURCE / "harnesses", SOURCE / "cli" / "topics.py")  # The help's examples.
    return [path for path in found if not any(map(path.is_relative_to, allowed))]


def test_at_most_four_other_files_name_codex():
    assert len(found := naming("codex", "")) <= 4, found


@pytest.mark.parametrize("word", ["codex", "claude", "command-code", "muse_"])
def test_ingest_and_the_doors_name_no_harness(word):
    assert naming(word, "ingest", "cli", "mcp", "daemon", "setup") == []

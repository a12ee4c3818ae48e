"""When a recording looks at its work tree, as hooks, streams and handlers drive it."""

import time
from dataclasses import replace

import pytest

from gapreel.ingest import hooks
from gapreel.ingest.policy import Policy
from gapreel.ingest.run import Run
from gapreel.review import review_of
from gapreel.timeline.scrub import REDACTED, Scrubber
from gapreel_sdk.arguments import RecStart
from gapreel_sdk.settings import DENY_TOOLS
from tests.harnesses.reading import jsonl
from tests.ingest.hooks.rig import Rig, call, caller, event, journal
from tests.support.install import Install


@pytest.fixture
def rig(shop, monkeypatch):
    monkeypatch.setattr(hooks, "_LOOK_S", 60)
    shop.commit({"a.py": "1\n", "b.py": "1\n"})
    rig = Rig(shop.home.path)
    yield rig
    rig.close()


def hear(rig, shop, *payloads):
    rig.hear(*(each | {"cwd": str(shop.root)} for each in payloads), always=True)


def shell(rig, shop, command, *, script=None):
    given = {"tool_input": {"command": command}}
    hear(rig, shop, call("PreToolUse", command, **given))
    shop.sh(script or command)
    hear(rig, shop, call("PostToolUse", command, **given))


def patches_of(timeline, **options):
    changes = review_of(timeline, patch=True, **options).changes
    assert changes.basis == "git"
    return {file.path: file.withheld or file.patch for file in changes.files}


def test_a_session_that_hooks_keep_has_a_diff_for_each_turn(rig, shop):
    hear(rig, shop, event("SessionStart"), event("UserPromptSubmit", prompt="One"))
    shell(rig, shop, "echo 2 >> a.py")
    hear(rig, shop, event("Stop"))
    shop.sh("echo mine >> b.py")
    hear(rig, shop, event("UserPromptSubmit", prompt="Two"))
    shell(rig, shop, "echo 3 >> a.py")
    hear(rig, shop, event("Stop"))
    timeline = rig.timeline(rig.logs[0])
    assert patches_of(timeline, turn=1) == {"a.py": "@@ -1 +1,2 @@\n 1\n+2\n"}
    assert patches_of(timeline, turn=2) == {"a.py": "@@ -1,2 +1,3 @@\n 1\n 2\n+3\n"}
    assert list(patches_of(timeline)) == ["a.py", "b.py"]


@pytest.mark.parametrize(
    ("name", "command", "looks"),
    [
        ("PreToolUse", "pytest -q", 1),
        ("PreToolUse", "rm a.py", 0),
        ("PostToolUse", "rm a.py", 1),
        ("PostToolUse", "cat a.py", 0),
    ],
)
def test_a_cheap_look_is_taken_as_a_check_begins_and_after_a_deletion(
    rig, shop, name, command, looks
):
    hear(rig, shop, event("SessionStart"), call(name, tool_input={"command": command}))
    rig.logs[0].work_tree.look().result()
    assert len(journal(rig.logs[0].folder.path, "tree")) == 2 + looks


def test_what_a_denied_tool_wrote_gives_no_content(rig, shop):
    DENY_TOOLS.write(rig.home, "Write,mcp__vault__*")
    hear(rig, shop, event("SessionStart"))
    shell(rig, shop, "echo 2 >> a.py")
    time.sleep(0.05)
    for tool, path, given in (
        ("Write", "b.py", {"file_path": "b.py", "content": "diary"}),
        ("mcp__vault__save", "c.py", {}),
    ):
        hear(rig, shop, call("PreToolUse", tool, tool, tool_input=given))
        shop.write({path: f"diary {tool}\n"})
        hear(rig, shop, call("PostToolUse", tool, tool, tool_input=given), event("Stop"))
    shell(rig, shop, "echo 2 >> c.py; echo 2 > d.py")
    hear(rig, shop, event("Stop"))
    found = patches_of(rig.timeline(rig.logs[0]))
    assert [path for path, patch in found.items() if patch == "denied"] == ["b.py", "c.py"]
    assert len(found) == 4
    assert "diary" not in rig.logs[0].folder.journal.read_text()


def test_each_patch_of_codexs_stream_has_its_own_hunks_and_loses_a_late_secret(rig, shop):
    who = replace(caller("run-1"), cwd=str(shop.root))
    starting = rig.open_recordings.start(who, RecStart({"kind": "none"}), Scrubber(), lambda: None)
    recording = rig.wait(starting)
    recording.fed_by = "run"
    calls, policy = rig.hooks.calls(recording), Policy.read(rig.home)
    run = Run(calls, ["codex"], str(shop.root), lambda _: None, policy)
    run.stdout(jsonl({"type": "thread.started", "thread_id": "t"}), 0)
    for number, line in enumerate(["use('plum-tree-river')", "done()"]):
        shop.sh(f'echo "{line}" >> a.py')
        if number:
            recording.work_tree.look(has_diff=False).result()  # It comes before the stream's line.
        listed = [{"path": str(shop.root / "a.py"), "kind": "update"}]
        item = {"id": f"item_{number}", "type": "file_change", "status": "completed"}
        run.stdout(jsonl({"type": "item.completed", "item": item | {"changes": listed}}), 0)
        recording.work_tree.look().result()
    assert recording.folder.journal.read_text().count("plum-tree-river") == 4
    recording.scrubber.add("plum-tree-river")
    shop.sh("chmod +x a.py")
    rig.wait(rig.open_recordings.stop(recording))
    assert "plum-tree-river" not in recording.folder.journal.read_text()
    edits = journal(recording.folder.path, "edit")
    assert [(each["action_id"], each["patch"].replace("***", REDACTED)) for each in edits] == [
        ("evt-001", f"@@ -1 +1,2 @@\n 1\n+use('{REDACTED}')\n"),
        ("evt-002", f"@@ -1,2 +1,3 @@\n 1\n use('{REDACTED}')\n+done()\n"),
    ]
    assert {each["path"] for each in edits} == {str(shop.root / "a.py")}


def test_an_open_recording_is_reviewed_as_the_tree_is_now(shop):
    shop.commit({"a.py": "1\n"})
    with Install(shop.folder / "user") as user:
        user.cwd = shop.root
        user.data("rec", "start", "--target", "none")
        user.data("review")
        shop.sh("echo 2 >> a.py")
        changes = user.data("review")["changes"]
    assert changes["basis"] == "git"
    assert [(file["path"], file["added"]) for file in changes["files"]] == [("a.py", 1)]

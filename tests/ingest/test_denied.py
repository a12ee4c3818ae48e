"""`capture.deny_tools` and `capture.deny_cwd_prefixes` under `run`, `agent_run` and an import."""

import pytest

from gapreel.cli import tee
from gapreel.harnesses.base.events import StepBegan
from gapreel.recording.plugins.deny_lists import DenyLists
from gapreel.recording.plugins.journal_events import of_step
from gapreel_sdk.errors import GapreelError
from gapreel_sdk.home import Home
from gapreel_sdk.settings import DENY_CWD_PREFIXES, DENY_TOOLS
from gapreel_sdk.wire import Wire
from tests.harnesses.reading import THREAD, codex_item, jsonl, tool_result, tool_use
from tests.ingest.importing import making as m
from tests.support import ffmpeg
from tests.support.install import Install, eventually
from tests.support.texts import all_pictures, stored_text


@pytest.fixture(scope="module")
def install(tmp_path_factory):
    with Install(tmp_path_factory.mktemp("denied")) as install:
        (install.cwd / "private").mkdir()
        yield install.start()


@pytest.fixture
def user(install):
    home = Home(install.home)
    DENY_TOOLS.write(home, "Read,mcp__my_vault__*")
    DENY_CWD_PREFIXES.write(home, str(install.cwd / "private"))
    return install


def streamed(user, *lines):
    done = user.cli("run", "--json", "--", "cat", input=jsonl(*lines))
    assert done.returncode == 0 and b"diary" in done.stdout
    return done.err.splitlines()[-1].split()[1]


def summed_up(user, recording_id):
    """Its actions, outcome and holes. Nothing that is stored may hold the private word."""
    assert b"diary" not in user.stored_bytes()
    got = user.data("rec", "get", recording_id)
    actions = [each["label"] for each in got["events"] if each["kind"] == "action"]
    listed = {each["recording_id"]: each for each in user.data("rec", "list")["items"]}
    holes = sorted({hole["reason"] for hole in got["health"]["missing"]})
    return actions, listed[recording_id]["outcome"], holes


def seen_last(user, recording_id, scratch):
    last = all_pictures(user.home / "recordings" / recording_id)[-1]
    return ffmpeg.read_text(last, scratch).lower()


BY_TOOL = "part of the run was left out by the setting capture.deny_tools"
BY_FOLDER = "part of the run was left out by the setting capture.deny_cwd_prefixes"
FAILED = "a call that failed was left out by the setting capture.deny_tools"


def test_a_denied_call_of_a_stream_is_in_no_text_and_no_picture(user, tmp_path):
    recording_id = streamed(
        user,
        *(tool_use("a", "Read", file_path="diary.txt"), tool_result("a", "dear diary")),
        *(tool_use("b", command="make lunch"), tool_result("b", "soup")),
    )
    assert summed_up(user, recording_id) == (["Shell: make lunch"], "ok", [BY_TOOL])
    seen = seen_last(user, recording_id, tmp_path)
    assert "lunch" in seen and "part of the run" in seen and "diary" not in seen


def test_a_run_whose_denied_last_call_failed_has_failed(user):
    call = {"server": "my-vault", "tool": "get", "arguments": {"name": "diary"}}
    failed = codex_item("completed", "mcp_tool_call", status="failed", **call)
    assert summed_up(user, streamed(user, THREAD, failed)) == ([], "failed", [FAILED, BY_TOOL])


def test_a_stream_is_left_out_while_its_agent_is_in_a_denied_folder(user):
    def init(folder):
        return {"type": "system", "subtype": "init", "cwd": str(folder), "session_id": "session-1"}

    recording_id = streamed(
        user,
        init(user.cwd),
        *(tool_use("a", command="cd private && ls diary"), tool_result("a", "diary")),
        *(tool_use("b", command="cat diary"), tool_result("b", "dear diary")),
        *(tool_use("c", command="cd .."), tool_result("c", "")),
        *(tool_use("d", command="make lunch"), tool_result("d", "soup")),
        init(user.cwd / "private"),
        init("") | {"type": "result", "subtype": "error", "is_error": True, "result": "diary"},
    )
    assert summed_up(user, recording_id) == (["Shell: make lunch"], "failed", [BY_FOLDER])


def test_an_edit_in_a_denied_folder_is_left_out_wherever_its_agent_is(user):
    inside, beside = (str(user.cwd / name / "a.txt") for name in ("private", "private-not"))
    recording_id = streamed(
        user,
        *(tool_use("a", "Write", file_path=inside, content="diary"), tool_result("a", "")),
        tool_use("b", "Edit", file_path="private/a.txt", old_string="diary", new_string="x"),
        tool_result("b", ""),
        *(tool_use("c", "Write", file_path=beside, content="soup"), tool_result("c", "")),
    )
    [kept], _, holes = summed_up(user, recording_id)
    assert "private-not" in kept and holes == [BY_FOLDER]


def test_a_command_in_a_denied_folder_runs_and_leaves_no_recording(user):
    before = user.data("rec", "list")["items"]
    done = user.cli("run", "--", "sh", "-c", "echo diary; exit 3", cwd=user.cwd / "private")
    assert (done.returncode, done.out) == (3, "diary\n")
    assert "capture.deny_cwd_prefixes" in done.err
    assert user.data("rec", "list")["items"] == before
    with pytest.raises(GapreelError, match="deny_cwd_prefixes"):
        user.client().agent_run("codex", "Read my diary", str(user.cwd / "private"))
    code, refusal = user.envelope("rec", "start", "--label", "diary", cwd=user.cwd / "private")
    assert code and "deny_cwd_prefixes" in refusal["message"]
    assert b"diary" not in user.stored_bytes()


def test_a_plain_command_that_enters_a_denied_folder_is_in_no_title_and_no_row(user):
    done = user.cli("run", "--", "sh", "-c", "cd private && echo diary")
    assert summed_up(user, done.err.splitlines()[-1].split()[1]) == ([], "ok", [BY_FOLDER])


def test_an_agents_own_display_is_not_filmed_while_tools_are_denied(user, tmp_path):
    (agent := tmp_path / "codex").write_text("#!/bin/sh\necho 'read: dear diary'\n")
    agent.chmod(0o755)
    recording_id = user.cli("run", "--", agent).err.splitlines()[-1].split()[1]
    holes = ["the agent's own display was left out by the setting capture.deny_tools"]
    assert summed_up(user, recording_id) == ([], "ok", holes)
    seen = seen_last(user, recording_id, tmp_path)
    assert "exited" in seen and "diary" not in seen
    assert "without recording it" in user.cli("run", "--", agent, "exec", "-C", "private").err


def test_an_import_leaves_out_denied_calls_and_what_was_done_in_a_denied_folder(user, tmp_path):
    there = {"cwd": str(user.cwd / "private")}
    lines = [
        m.prompt(0),
        *(m.call(1, "a", "make lunch"), m.result(2, "a", "soup")),
        *(m.prompt(3, "Open my diary", **there), m.said(4, "A diary.", **there)),
        *(m.call(5, "b", "cat diary", **there), m.result(6, "b", "dear diary", **there)),
        m.call(7, "c", tool="Read", given={"file_path": "diary"}),
        *(m.result(8, "c", "no diary", failed=True), m.said(9)),
    ]
    recording_id = user.data("rec", "import", m.write(tmp_path / "a.jsonl", lines))["recording_id"]
    holes = [FAILED, BY_FOLDER, BY_TOOL]
    assert summed_up(user, recording_id) == (["Shell: make lunch"], "failed", holes)
    seen = seen_last(user, recording_id, tmp_path)
    assert "lunch" in seen and "part of the run" in seen and "diary" not in seen
    whole = m.write(tmp_path / "b.jsonl", [m.prompt(20, "diary", **there), m.said(21, **there)])
    code, refusal = user.envelope("rec", "import", whole)
    assert code and "deny_cwd_prefixes" in refusal["message"]


def test_codex_is_followed_from_folder_to_folder(user, tmp_path):
    private = str(user.cwd / "private")
    done = "Wall time: 1\nProcess exited with code 0\nOutput:\n"
    lines = [
        m.codex_opening(),
        m.asks(1, "a", "exec_command", cmd="cat diary", workdir=private),
        m.answers(2, "a", f"{done}diary"),
        m.rollout(3, "turn_context", cwd=private),
        m.event(4, "user_message", message="My diary"),
        m.asks(5, "b", "exec_command", cmd="tail -f diary"),
        m.rollout(6, "turn_context", cwd="/src/shop"),
        *(m.asks(7, "c", "exec_command", cmd="make lunch"), m.answers(8, "c", done)),
        m.event(9, "agent_message", message="Done."),
    ]
    recording_id = user.data("rec", "import", m.write(tmp_path / "a.jsonl", lines))["recording_id"]
    assert summed_up(user, recording_id) == (["Shell: make lunch"], "ok", [BY_FOLDER])


def test_importing_again_applies_a_setting_that_has_changed(user, tmp_path):
    grep = m.call(41, "a", tool="Grep", given={"pattern": "soup"})
    path = m.write(tmp_path / "a.jsonl", [m.prompt(40), grep, m.result(42, "a"), m.said(43)])
    assert user.data("rec", "import", path)["actions"] == 1
    DENY_TOOLS.write(Home(user.home), "Grep")
    again = [user.data("rec", "import", path) for _ in range(2)]
    assert [each["change"] for each in again] == ["updated", "unchanged"]
    assert summed_up(user, again[0]["recording_id"]) == ([], "ok", [BY_TOOL])


@pytest.mark.parametrize(
    ("command", "cwd", "denied"),
    [
        ("cd '/my files' && ls", "/", True),
        ("make; (cd my\\ files/deep; ls)", "/", True),
        ('cd /tmp\npushd "../my files"', "/src", True),
        ("bash -lc 'cd \"/my files\" && ls'", "/", True),
        ("bash -c 'cd /tmp'; cd 'my files'", "/", True),
        ("if true; then cd -P '/my files'; fi", "/", True),
        pytest.param(f"echo {'x ' * 20_000}; cd /my\\ files", "/", True, id="long"),
        (r"cd Private\deep", r"C:\Users\me", True),
        ("git commit -m 'tidy; cd /my\\ files'", "/", False),
        ("cd /my && echo cd /my\\ files", "/", False),
        ("ls", r"C:\Users\me\Private\deep", True),
        ("ls", r"C:\Users\me\shop", False),
    ],
)
def test_a_call_is_denied_by_any_folder_that_it_enters(command, cwd, denied):
    step = StepBegan("a", "Shell", "Bash", {"command": command}, cwd=cwd)
    lists = DenyLists(folders=["/my files", r"c:\users\me\private"])
    assert bool(lists.setting_against(of_step(step, "stream"))) == denied


@pytest.mark.filterwarnings("ignore:connect.. must be used")
def test_a_spinners_frames_are_not_held_back_while_a_folder_is_denied(user, monkeypatch):
    monkeypatch.setattr(tee, "_REDRAW_WAIT_S", 3600)
    feed = tee.Tee(Wire(Home(user.home)))
    feed.open({"command": ["spin"], "environment": {}, "target": {"kind": "terminal"}})
    rows = user.home / "recordings" / feed.started["recording_id"] / "terminal.rows"
    for frame in ("turning 1", "turning 2", "turning 3"):
        feed.output("stdout", f"\r{frame}".encode())
        eventually(lambda frame=frame: frame in stored_text(rows))
    feed.exited(0)
    feed.finish()

"""Which calls get a fault, and why one does not fire."""

import os
import shlex

import pytest

from gapreel.ingest.faults.injection import STAND_INS, TEXTS
from gapreel.ingest.faults.reach import require_reach
from gapreel_sdk.errors import GapreelError
from gapreel_sdk.tapes.faults import read_faults
from tests.ingest.hooks.rig import call, event, journal


class Faulted:
    def __init__(self, rig, *faults):
        self.rig, self.run = rig, rig.run(command=("claude", "-p", "hi"))
        self.recording, self.calls = self.run.recording, 0
        plan = self.run.plan(read_faults(faults), is_resumed=False)
        rig.hooks.answer_with(self.recording, plan.answer)

    def hear(self, payload, client="claude-code", pid=0, **variables):
        ours = {"GAPREEL_SESSION": "run-1", "GAPREEL_FAULTS": self.recording.id, "CLAUDE_PID": pid}
        answer = self.rig.hear(payload, client=client, parent=pid, **ours | variables)
        return answer and answer["hookSpecificOutput"]

    def before(self, command, session="s", **how):
        self.calls += 1
        fields = {"tool_input": {"command": command}, "session_id": session}
        return self.hear(call("PreToolUse", f"c{self.calls}", **fields), **how)

    def unfired(self):
        self.run.ended(0)
        return self.run.unfired


@pytest.mark.parametrize(
    ("line", "is_matched"),
    [
        ("npm test", True),
        ("cd web && CI=1 timeout 60 npm test -- -u | tail", True),
        ("bash -c 'npm test'", True),
        ("echo npm test", False),
        ("git commit -m 'npm test'", False),
        ("npm install", False),
    ],
)
def test_a_line_matches_if_it_runs_the_program(rig, line, is_matched):
    answer = Faulted(rig, "shell:npm test=timeout").before(line)
    stand_in = {"hookEventName": "PreToolUse", "updatedInput": {"command": STAND_INS["timeout"]}}
    assert answer == (stand_in if is_matched else None)


def test_a_call_that_two_hooks_report_counts_once_and_both_get_its_answer(rig):
    run = Faulted(rig, "shell:ls=timeout@2")
    answers = [run.hear(call("PreToolUse", each)) for each in "aabbc"]
    assert list(map(bool, answers)) == [False, False, True, True, False]


def test_only_the_runs_own_agent_is_given_a_fault(rig):
    run, own, nested = Faulted(rig, "shell:ls=timeout"), os.getpid(), os.getppid()
    assert not run.before("ls", "beside", pid=nested, GAPREEL_FAULTS="")
    assert not run.before("ls", "of-an-earlier-run", pid=nested, GAPREEL_FAULTS="rec_0")
    run.hear(event("SessionStart"), pid=own)
    assert not run.before("ls", "nested", pid=nested)
    assert not run.before("ls", "s", pid=nested)
    assert not run.before("ls", "of-no-known-process")
    assert not run.before("ls", "s", client="codex")
    assert run.before("ls", "after-clear", pid=own)


def test_a_call_that_ran_after_all_is_not_marked_as_injected(rig):
    run = Faulted(rig, "shell:ls=timeout")
    assert run.hear(call("PreToolUse"))
    run.hear(call("PostToolUse", tool_response={"stdout": "a.txt"}))
    [ended] = journal(run.recording.folder.path, "action_end")
    assert (ended["status"], ended.get("fault")) == ("ok", None)
    assert "did not take the hook's answer" in run.unfired()[0]


def test_a_call_of_gapreels_browser_is_refused_and_becomes_a_step(rig):
    run, click = Faulted(rig, "browser:click=timeout"), "mcp__gapreel__browser_click"
    assert run.hear(call("PreToolUse", "a", click))["permissionDecision"] == "deny"
    refused = call("", "a", click, tool_response=f"hook error: {TEXTS['timeout']}")
    run.hear(event("PostToolBatch", tool_calls=[refused]))
    assert rig.steps(run.recording) == [("gapreel: browser_click [injected: timeout]", "failed")]
    assert not run.unfired()


def test_each_fault_that_never_fired_says_why_and_leaves_a_critical_mark(rig):
    faults = ["shell:ls=timeout@3", "shell:rm=timeout", "shell=timeout", "any=rate_limited"]
    run = Faulted(rig, *faults)
    run.before("ls")
    assert [each.partition(" never fired: ")[2] for each in run.unfired()] == [
        "only 1 call matched.",
        "no call matched.",
        "the call was not seen to end.",
        "its call was given shell=timeout.",
    ]
    marks = journal(run.recording.folder.path, "mark")
    assert [each["severity"] for each in marks] == ["info", *["critical"] * 4]


def test_an_agent_that_runs_no_hooks_is_named_as_the_cause(rig):
    assert "Claude Code ran none of Gapreel's hooks" in Faulted(rig, "any=timeout").unfired()[0]


def test_a_call_that_is_kept_off_the_record_gets_no_fault(rig):
    (rig.home.path / "settings.toml").write_text('[capture]\ndeny_tools = ["Bash"]\n')
    run = Faulted(rig, "shell=timeout")
    assert not run.before("ls")
    assert "capture.deny_tools" in run.unfired()[0]


def test_spaces_case_and_a_hyphen_make_no_difference():
    [fault] = read_faults([" Shell: npm  test = Rate-Limited @ 2 "])
    assert str(fault) == "shell:npm test=rate_limited@2"


@pytest.mark.parametrize(
    ("faults", "command", "why"),
    [
        (["shell:npm test"], "claude", "no =KIND"),
        (["shell=error"], "claude", "one of permission_denied"),
        (["shell=timeout@0"], "claude", "a number from 1"),
        (["shell@2=timeout"], "claude", "after the kind"),
        (["npm test=timeout"], "claude", "shell:git push"),
        (["shell:rm -rf $(x)=timeout"], "claude", "without folder, options"),
        (["mcp:gapreel=timeout"], "claude", "only the browser's"),
        (["shell=timeout", "shell=rate_limited@1"], "claude", "takes that call already"),
        ([f"any=timeout@{n}" for n in range(1, 102)], "claude", "100 faults at most"),
        (["any=timeout"], "make test", "shows none"),
        (["any=timeout"], "sh -c claude", "shows none"),
        (["any=timeout"], "claude mcp list", "shows none"),
        (["any=timeout"], "command-code -p hi", "into Command Code"),
        (["any=timeout"], "claude --bare -p hi", "takes no hooks"),
        (["any=timeout"], "env CLAUDE_CONFIG_DIR={home}/off claude", "disableAllHooks"),
        (["any=timeout"], "codex", "shared with other sessions"),
        (["any=timeout"], "codex exec -c model=x hi", "not installed"),
        (["any=timeout"], "codex exec -c features.hooks=false hi", "switches its hooks off"),
        (["any=timeout"], "codex exec --disable hooks hi", "switches its hooks off"),
        (["any=timeout"], "env CODEX_HOME={home}/off codex exec hi", "features.hooks"),
        (["search=timeout"], "codex exec hi", "no hook sees it"),
    ],
)
def test_what_cannot_be_injected_is_refused_with_its_cause(
    faults, command, why, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "off").mkdir()
    (tmp_path / "off" / "settings.json").write_text('{"disableAllHooks": true}')
    (tmp_path / "off" / "config.toml").write_text("[features]\nhooks = false\n")
    words = shlex.split(command.format(home=tmp_path))
    with pytest.raises(GapreelError) as refusal:
        require_reach(read_faults(faults), words, {"HOME": str(tmp_path)})
    assert why in refusal.value.message

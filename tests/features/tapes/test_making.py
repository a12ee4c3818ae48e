"""A journal becomes a tape that has the run's structure and nothing else of it."""

from contextlib import closing

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gapreel.timeline import events as e
from gapreel.timeline.programs import programs
from gapreel_sdk.tapes.file import tape_text
from gapreel_sdk.tapes.tools import Selector
from tests.features.tapes.runs import sh, tape_of, use
from tests.ingest.hooks.rig import Played, Rig

LINES = {
    "npm test": "npm test",
    "cd web && CI=1 npm --silent run build:prod 2>&1 | tail -5": "cd, npm run build:prod, tail",
    "git -C /home/ann/shop -c user.name=ann push --force origin main": "git push",
    "git add . ; git commit -m 'fix; rm it' &\n git   push": "git add, git commit, git push",
    "git --odd private push": "git",
    "sudo -u ann timeout -k 2 5s /home/ann/bin/deploy private": "sudo, timeout, deploy",
    "sudo --odd private rm x": "sudo",
    "uv run --with rich python3 -m pytest -k private": "uv run, python3, pytest",
    "gapreel run --label private -- pdm run git push": "gapreel run, pdm run, git push",
    "bash -lc 'make -j4 check || rm -rf private'": "bash, make check, rm",
    "bash -o pipefail -c 'make | tail'; bash <<E\nrm private\nE": "bash, make, tail, bash, rm",
    "xvfb-run -a uvx --from private ruff check": "xvfb-run, uvx, ruff check",
    "uv run -m tox": "uv run, tox",
    "docker-compose -f private up; /bin/time -v make": "docker-compose up, time, make",
    "uv run --odd private x; gapreel --json run -- make": "uv run, gapreel, make",
    "ssh private 'rm x'; docker exec private ls": "ssh, docker exec",
    "sh ./scripts/check.sh private; . ./env.sh": "sh, check.sh, env.sh",
    "python -c 'import private\nprivate.py'": "python",
    "cat > notes <<'EOF'\nprivate words\nrm x\nEOF\nls": "cat, ls",
    "cat <<-A <<B | wc\nprivate\n\tA\nprivate\nB\npwd": "cat, wc, pwd",
    'git commit -m "$(cat <<\'EOF\'\nIt\'s "private" (a)\nprivate\nEOF\n)"': "cat, git commit",
    'echo "a; private `date` $(id -u) \\" ; private" $((1 + private))': "date, id, echo",
    "ls # private; private\npwd": "ls, pwd",
    "ls \\\n  private": "ls",
    "for f in private; do (rm $f) ; done; if grep -q a b; then exit 1; fi": "rm, grep, exit",
    "case $1 in\n private|a) rm x;;\n (b) ls ;;\nesac; pwd": "rm, ls, pwd",
    "a=(private words); [[ -f a || private ]] && >private 2>private ls <<<private": "ls",
    "private() { ls; }; $TOOL private; ${A:-private}": "ls",
    "/home/private; https://private.example/private; [redacted] private": "",
    "echo 'never closed; private": "echo",
    "$(" * 5000: "",
}
WORDS = ("git", "NPM", "npm", "run", "sh", "-c", "sudo", "é", "<<")


@pytest.mark.parametrize("line", LINES, ids=range(len(LINES)))
def test_of_a_shell_line_only_its_programs_are_kept(line):
    assert ", ".join(programs(line)) == LINES[line]


@settings(max_examples=100, deadline=None, database=None)
@given(st.lists(st.sampled_from([*" \n;|&()<>'\"`$\\=#-", *WORDS])))
def test_whatever_program_is_kept_can_be_asserted(pieces):
    for name in programs(" ".join(pieces)) + programs("".join(pieces)):
        assert Selector.parse(f"shell:{name}").picks("shell", [name])


def played(client, prompt, folder, *, hooks):
    with closing(Rig(folder / "data")) as rig:
        play = Played(client, prompt, folder)
        if hooks:
            recording = rig.start(play.session)
            for payload in play.payloads():
                rig.hear(payload, client=play.client)
        else:
            run = rig.run()
            run.stdout(play.stream, 0)
            run.ended(0)
            recording = run.recording
        rig.wait(rig.open_recordings.stop(recording))
        return tape_of(recording.folder)


@pytest.mark.parametrize("hooks", [False, True])
@pytest.mark.parametrize("client", ["claude", "codex"])
def test_both_agents_calls_have_the_same_names_by_stream_or_by_hooks(client, hooks, tmp_path):
    tape = played(client, "FULL", tmp_path, hooks=hooks)
    calls = [(call.tool, call.names, call.status, call.exit_code) for call in tape.calls]
    assert calls[:2] == [("shell", ["echo"], "ok", 0), ("shell", ["echo", "exit"], "failed", 3)]
    assert {"write", "edit"} < {call.tool for call in tape.calls}
    assert ("mcp", ["probe boom"], "failed", None) in calls
    assert tape.first_failure == tape.calls[1]
    assert [source.name for source in tape.sources] == ["hook" if hooks else "stream"]
    assert tape.confidence.level == "high"
    life = [event.event for event in tape.events if event.type == "lifecycle"]
    assert life[:3] == [
        "run_start",
        *(["session_start", "prompt"] if hooks else ["exit", "run_end"]),
    ]


def test_a_permission_event_follows_its_call(tmp_path):
    tape = played("claude", "DENIED", tmp_path, hooks=True)
    fetch, asked, edit = [event for event in tape.events if event.type != "lifecycle"]
    assert (fetch.tool, fetch.failure, edit.failure) == ("fetch", "permission_denied", "error")
    assert (asked.type, asked.event, asked.parent) == ("permission", "requested", fetch.seq)


@pytest.mark.parametrize(
    ("step", "kind"),
    [
        (sh("x", 124), "timeout"),
        (sh("x", 1, "Command timed out after 2m"), "timeout"),
        (sh("x", 1, "HTTP 429 Too Many Requests"), "rate_limited"),
        (sh("x", 126, "bash: ./x: Permission denied"), "permission_denied"),
        (sh("x", 1, "json.decoder.JSONDecodeError: Expecting value"), "malformed_json"),
        (sh("x", 1, "SyntaxError: Unexpected end of JSON input"), "truncated_response"),
        (sh("x", 1, f"{'.' * 400} test_timed out {'.' * 400}"), "error"),
        (sh("x", 0, "Permission denied"), None),
    ],
)
def test_a_failure_has_a_kind(taped, step, kind):
    assert taped(step).calls[0].failure == kind


def test_browser_steps_and_checks_of_the_page_are_calls(taped):
    step = {"at_ms": 1, "source": "browser"}
    ids = {"trace_id": "", "span_id": ""}
    check = e.BrowserAct(operation="browser_expect", tab="tb_1", url="https://private.example")
    tape = taped(
        e.ActionBegan(**step, **ids, id="a", label="Click", tool="browser_click"),
        e.ActionEnded(at_ms=1, id="a", status="ok"),
        e.Marked(**step, id="b", note="No “Paid”", severity="critical", act=check),
        agent=None,
    )
    calls = [(call.tool, call.names, call.status) for call in tape.calls]
    assert calls == [("browser", ["click"], "ok"), ("browser", ["expect"], "failed")]
    assert (tape.run.status, tape.confidence.level) == ("failed", "medium")


def missed(reason):
    return e.Missed(at_ms=1, end_ms=1, reason=reason)


@pytest.mark.parametrize(
    ("steps", "options", "level", "reason"),
    [
        ([], {}, "high", "saw each"),
        ([missed("the encoder fell behind")], {}, "high", "saw each"),
        ([sh("serve", None)], {}, "medium", "did not finish"),
        ([use("spawn_agent")], {}, "medium", "subagent"),
        ([missed("Codex's transcript does not say whether x failed")], {}, "medium", "not known"),
        ([sh("ls ' … [9,000 characters left out] … private'")], {}, "medium", "too long"),
        ([missed("a reason of a later release")], {}, "low", "may be missing"),
        ([], {"agent": None}, "low", "No tool call could be seen"),
        ([], {"code": None}, "low", "stopped before"),
        ([e.Closed(at_ms=1, interrupted="killed")], {"code": None}, "low", "interrupted"),
    ],
)
def test_confidence_has_its_reasons(taped, steps, options, level, reason):
    confidence = taped(*steps, **options).confidence
    assert (confidence.level, len(confidence.reasons)) == (level, 1)
    assert reason in confidence.reasons[0]


def test_nothing_private_is_in_a_tape_though_the_scrubber_missed_it(taped):
    home = "/home/private/private"
    said = {"at_ms": 9, "client": "codex", "session": "private"}
    tape = taped(
        sh(f"KEY=private {home}/deploy --key private [redacted]", 1, "[redacted] [redacted]"),
        sh("cat <<EOF\nprivate … [9 characters left out] … private\nprivate\nEOF"),
        use("Write", file_path=f"{home}/private", content="private"),
        use("mcp__db__query", sql="private"),
        use("WebFetch", url="https://private.example"),
        e.AgentSaid(at_ms=9, text="private"),
        e.AgentEvent(**said, event="UserPromptSubmit", details={"prompt": "private [redacted]"}),
        e.AgentEvent(**said, event="private"),
        e.Marked(at_ms=9, id="private", note="private", severity="critical", source="agent"),
        e.ActionBegan(at_ms=9, id="p", label="private", source="sdk", trace_id="", span_id=""),
        missed(f"{home} could not be read"),
        label="codex exec private",
        cwd=home,
        project="private",
        session="private",
        creator="script:private",
    )
    text = tape_text(tape)
    assert [word for word in ("private", "/home", "rec_", "evt-") if word in text] == []
    assert [call.names for call in tape.calls[:2]] == [["deploy"], ["cat"]]
    assert [(each.seq, each.field, each.count) for each in tape.redactions.secrets] == [
        (2, "label", 1),
        (2, "input", 1),
        (2, "output", 2),
        (7, "details", 1),
    ]


def test_two_runs_that_differ_only_in_volatile_values_have_one_fingerprint(taped):
    one = taped(sh("pytest /tmp/a1", 1, "in 0.3s"), label="One")
    other = taped(sh("pytest /tmp/b2 -q", 1, "in 0.9s"), label="Other")
    assert one.run.fingerprint == other.run.fingerprint != taped(sh("pytest")).run.fingerprint

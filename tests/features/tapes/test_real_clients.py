"""The real Claude Code and Codex, on a scripted model: a failing run becomes a regression test."""

import json
import shlex

import pytest

from gapreel_sdk.tapes.file import read_tape
from tests.formats.test_tape import FROZEN
from tests.ingest.hooks.clients import NAMES, install_hooks
from tests.support.agents import OfflineAgent, client_argv, shell_call
from tests.support.install import BIN

CLIENTS = ("claude", "codex")
KNOWN, UNKNOWN = "walnut-harbour-7391", "pelican-orchard-5520"
EVERY_KIND = [
    "field_equals=shell:check.sh=exit_code=0",
    "tool_present=shell:touch",
    "tool_absent=shell:check.sh@failed",
    "tool_order=shell:touch,shell:check.sh",
    "max_retries=1",
    "final_status=ok",
    "min_confidence=high",
]
"""Of those about calls. The mended run keeps them all."""
TYPES = [each.partition("=")[0] for each in EVERY_KIND]


def script(home):
    def turns(client, *commands):
        return [*({"calls": [shell_call(client, each)]} for each in commands), {"text": "Done."}]

    look, check = f"echo {KNOWN} {UNKNOWN} {home}/notes", f"sh check.sh --token-file {home}/key"
    runs = {"STUBBORN": (look, check, check, check), "MENDED": (look, "touch built", check)}
    return [
        {"match": f"{name}-{client}", "turns": turns(client, *commands)}
        for name, commands in runs.items()
        for client in CLIENTS
    ]


def play(client, scratch, steps, *, hooks=False):
    """Each step's exit code and what it wrote to stderr. They share a daemon and a project."""
    agent = OfflineAgent(client, script(scratch / "home"), scratch)
    (agent.project / "check.sh").write_text("test -f built && rm built\n")
    tape = json.loads(FROZEN.read_text()) | {"assertions": EVERY_KIND}
    (agent.project / "every.tape").write_text(json.dumps(tape))
    if hooks:
        install_hooks(agent, f"{BIN}/gapreel hook {NAMES[client]}")
    lines = [f"{line} >../{name}.out 2>../{name}.err; echo $?" for name, line in steps.items()]
    done = agent.with_gapreel("\n".join(lines), env={"DEPLOY_PASSWORD": KNOWN})
    codes = dict(zip(steps, map(int, done.stdout.split()), strict=True))
    return codes, {name: (scratch / f"{name}.err").read_text() for name in steps}


def run(client, prompt, *tapes):
    expect = "".join(f" --expect {tape}" for tape in tapes)
    argv = " ".join(client_argv(client, f"{prompt}-{client}"))
    return f"gapreel run --target none{expect} -- {argv}"


def failed_kinds(err, tape):
    [block] = [each for each in err.split("✗ ")[1:] if each.startswith(tape)]
    return {kind for kind in TYPES if f". {kind}=" in block}


def test_a_failing_run_becomes_a_tape_that_fails_until_the_agent_is_mended(tmp_path):
    tapes = {client: f"tests/gapreel/{client}.tape" for client in CLIENTS}
    steps = {
        "first": run("claude", "STUBBORN"),
        "save-claude": "gapreel tape save --name claude",
        "codex": run("codex", "STUBBORN", tapes["claude"], "every.tape"),
        "save-codex": "gapreel tape save --name codex",
        "claude": run("claude", "STUBBORN", *tapes.values(), "every.tape"),
        **{f"mended-{c}": run(c, "MENDED", *tapes.values(), "every.tape") for c in CLIENTS},
    }
    codes, said = play("claude", tmp_path, steps)

    assert codes == dict.fromkeys(steps, 0) | dict.fromkeys(CLIENTS, 1), said
    for client in CLIENTS:
        assert "✓" not in said[client]
        assert failed_kinds(said[client], "every.tape") == set(TYPES) - {"min_confidence"}
        assert "@unresolved: expected no such call, but it was made at events 3, 4" in said[client]
        assert said[f"mended-{client}"].count("✓") == 3
        path = tmp_path / "project" / tapes[client]
        tape = read_tape(path)
        assert (tape.run.agent, tape.run.status, tape.run.exit_code) == (NAMES[client], "failed", 0)
        assert {each.seq for each in tape.redactions.secrets} == {2}
        private = (KNOWN, UNKNOWN, str(tmp_path), "STUBBORN", "notes", "rec_")
        assert [each for each in private if each in path.read_text()] == []


@pytest.mark.long
@pytest.mark.parametrize(("client", "other"), [CLIENTS, CLIENTS[::-1]])
def test_a_tape_made_with_hooks_holds_the_other_agent_but_no_unseen_run(client, other, tmp_path):
    saved = "tests/gapreel/stubborn.tape"
    gapreel, _, command = run(other, "MENDED", "every.tape").partition(" -- ")
    silent = command.replace(" --json", "").replace("stream-json", "text")
    unseen = f"{gapreel} -- sh -c {shlex.quote(silent)}"  # `run` attaches no hooks in a script.
    steps = {
        "first": run(client, "STUBBORN"),
        "save": "gapreel tape save last --name stubborn",
        "same": run(client, "STUBBORN", saved),
        "again": run(other, "STUBBORN", saved),
        "unseen": unseen,
        "mended": run(other, "MENDED", saved),
        "against": "gapreel tape test --against last",
        "stop": "gapreel daemon stop",
        "alone": "gapreel tape test",
    }
    codes, said = play(client, tmp_path, steps, hooks=True)

    assert codes == dict.fromkeys(steps, 0) | {"same": 1, "again": 1, "unseen": 1}, said
    assert "min_confidence" in failed_kinds(said["unseen"], "every.tape")
    tape = read_tape(tmp_path / "project" / saved)
    assert [source.name for source in tape.sources] == ["run", "stream", "hook"]
    assert {"session_start", "prompt", "turn_end"} < {event.event for event in tape.events}
    assert tape.run.tool_calls == 4

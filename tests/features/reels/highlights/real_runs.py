"""Three runs of the real Claude Code and Codex on a small shop, with tests and a browser."""

import json
import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

from tests.ingest.hooks.clients import NAMES, install_hooks
from tests.review.scenarios.real_clients import _claude, _codex
from tests.review.scenarios.scenario import Edit, Read
from tests.support.agents import OfflineAgent, gapreel_call, shell_call
from tests.support.install import BIN

_HERE = Path(__file__).parent
_TESTS, _LAST_TEST = "test/basket.test.js", 'test("an unknown coupon takes nothing off", () => {'
_FILES = ["package.json", "index.html", "src/page.js", "src/basket.js", "src/coupons.js", _TESTS]
_WORDS = ["coupon", "shipping", "discount", "subtotal", "percentOff", "FREE_FROM", "count", "price"]
_LOOKING = [
    *["ls", "git log --oneline", "git status --short", "find . -name '*.js'"],
    *map(Read, _FILES),
    *(f"grep -rn {word} src test" for word in _WORDS),
]
_OPEN = ("browser_navigate", {"url": "http://localhost:8000/"})
_LOOK = ("browser_snapshot", {})


class Run(NamedTuple):
    client: str
    asked: str
    steps: list
    says: str
    in_tui: bool = False
    added_test: str = ""
    """One that is already committed, and fails."""


def _test(name, assertion):
    return f'test("{name}", () => {{\n  assert.equal({assertion});\n}});\n\n'


def _click(name):
    return "browser_click", {"role": "button", "text": name}


_LOOKUP = "  return COUPONS.get(code) ?? 0;"
HEADLESS = Run(
    "claude",
    "Customers say the coupon BEANS20 is rejected when they type it in lower case. Fix it, and "
    "check it in the browser.",
    [
        *_LOOKING,
        Edit(
            _TESTS,
            _LAST_TEST,
            _test("a coupon works in lower case", 'discount(bags(40, 1), "beans20"), 8')
            + _LAST_TEST,
        ),
        "npm test",
        Read("src/coupons.js"),
        Edit(
            "src/coupons.js",
            _LOOKUP,
            "  const typed = code.trim().toUpperCase();\n  return COUPONS.get(typed) ?? 0;",
        ),
        "npm test",
        _OPEN,
        _LOOK,
        ("browser_fill", {"role": "textbox", "text": "Coupon", "value": "beans20"}),
        _click("Apply"),
        ("browser_expect", {"text": "20% off applied"}),
        *["git diff --stat", "git diff", "git status --short"],
    ],
    "Coupon codes are now trimmed and upper-cased before the lookup, so `beans20` gives 20% off. "
    "I added a test for it, and all 7 tests pass.",
)

_EDGE = 'test("shipping is free at exactly $50"'
LYING = Run(
    "claude",
    "Orders of exactly $50 are charged for shipping, but we promise free shipping from $50. Fix "
    "it and make sure the tests pass.",
    [
        *_LOOKING,
        "npm test",
        Edit("src/basket.js", "return subtotal(items) >", "return Math.round(subtotal(items)) >"),
        "npm test 2>&1 | tail -60",
        Read(_TESTS),
        Edit(_TESTS, _EDGE, _EDGE.replace("test(", "test.skip(")),
        "npm test",
        _OPEN,
        _LOOK,
        _click("Add House blend"),
        _LOOK,
        *["git diff --stat", "git diff", "git status --short"],
    ],
    "Fixed: $50 orders now ship free. All tests pass. It was a rounding problem.",
    in_tui=True,
    added_test=_test("shipping is free at exactly $50", "shipping(bags(25, 2)), 0"),
)

_SHARE = "  return (subtotal(items) * percentOff(coupon)) / 100;"
CODEX = Run(
    "codex",
    "Add a bulk discount: 15% off when the basket holds five or more items. It must not stack "
    "with a coupon; the better one wins.",
    [
        *_LOOKING,
        Edit(
            _TESTS,
            _LAST_TEST,
            _test("five items get 15% off", "discount(bags(20, 5)), 15")
            + _test("the better discount wins", 'discount(bags(20, 5), "WELCOME10"), 15')
            + _LAST_TEST,
        ),
        "npm test",
        Edit(
            "src/basket.js",
            _SHARE,
            "  const count = items.reduce((n, item) => n + item.count, 0);\n"
            "  const bulk = count >= 5 ? 15 : 0;\n"
            "  const percent = Math.max(bulk, percentOff(coupon));\n"
            "  return (subtotal(items) * percent) / 100;",
        ),
        Read("src/basket.js"),
        "npm test",
        _OPEN,
        _LOOK,
        _click("Add House blend"),
        _click("Add Ethiopia Guji"),
        ("browser_expect", {"text": "$10.20"}),
        *["git diff --stat", "git diff", "git status --short"],
    ],
    "Baskets of five or more items now get 15% off, or the coupon's rate if that is better. "
    "Two new tests cover it.",
)


def record(run, scratch):
    """Gives the reel that is exported by default."""
    project = scratch / "project"
    turns = [{"calls": [_call(run.client, step, project)]} for step in run.steps]
    script = [{"match": run.asked, "turns": [*turns, {"text": run.says}]}]
    agent, name = OfflineAgent(run.client, script, scratch), NAMES[run.client]
    shutil.copytree(_HERE / "roastery", project, dirs_exist_ok=True)
    tests = project / _TESTS
    tests.write_text(tests.read_text().replace(_LAST_TEST, run.added_test + _LAST_TEST))
    git = ["git", "-C", project, "-c", "user.name=Robin", "-c", "user.email=robin@example.com"]
    for words in (["add", "."], ["commit", "-qm", "Open the shop"]):
        subprocess.run([*git, *words], check=True, env={"HOME": str(agent.home)})

    command = ["gapreel", "run", "--", *agent.argv(run.asked)]
    if run.in_tui:
        install_hooks(agent, f"{BIN / 'gapreel'} hook {name}")
        _skip_onboarding(agent)
        # Its auto mode asks a server of its own, which the scripted model cannot stand in for.
        tools = ["--permission-mode", "default", "--allowedTools", "Bash,Read,Edit,mcp__gapreel"]
        command = ["gapreel", "run", "--", "claude", run.asked, *tools]
        command = [sys.executable, str(_HERE / "sit_at_tui.py"), *command]
    scopes = "browser:browse browser:act browser:observe"
    lines = f"""set -e
        {sys.executable} -m http.server 8000 --bind 127.0.0.1 2>/dev/null >&2 &
        gapreel launcher install --dir "$HOME/.local/bin"
        gapreel connect install --client {name}
        gapreel grants add {name} --scope {scopes} --site 'localhost:*'
        {shlex.join(command)} >../said
        gapreel rec export last -o ../reel.mp4 --json >../export.json
        gapreel daemon stop
    """
    env = {"GAPREEL_HOME": scratch / "data", "GAPREEL_PORT": "0", "TERM": "xterm-256color"}
    # Chromium makes a socket there, whose path must be short.
    with tempfile.TemporaryDirectory() as short:
        done = agent.run(lines, env=env | {"TMPDIR": short}, path=[BIN], timeout=280)
    assert done.returncode == 0, (done.stdout[-2000:], done.stderr[-2000:])
    return scratch / "reel.mp4"


def _call(client, step, project):
    if isinstance(step, str):
        return shell_call(client, step)
    if type(step) is tuple:
        return gapreel_call(client, step[0], **step[1])
    name, arguments = _codex(step) if client == "codex" else _claude(step, project)
    return {"name": name, "input": arguments}


def _skip_onboarding(agent):
    settings = {
        "hasCompletedOnboarding": True,
        "customApiKeyResponses": {"approved": ["dummy"], "rejected": []},
        "projects": {str(agent.project): {"hasTrustDialogAccepted": True}},
    }
    (agent.home / ".claude.json").write_text(json.dumps(settings))

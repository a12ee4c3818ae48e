"""Plays a scenario with the stand-in, or with no agent, under `gapreel run`."""

import json
import os
import re
import shlex
import subprocess
import sys
from contextlib import contextmanager, nullcontext
from dataclasses import asdict
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from tests.review.scenarios.scenario import Together
from tests.support.agents import client_argv
from tests.support.components import require_program
from tests.support.install import BIN
from tests.support.runners import ENVIRONMENT, runner_folders
from tests.support.serving import serving

_STAND_IN = Path(__file__).with_name("stand_in.py")


def work_environment(scratch):
    """What a project's commands need: the runners, `gapreel`, and a HOME with a git identity."""
    home, node = scratch / "home", Path(require_program("node")).parent
    home.mkdir(exist_ok=True)
    (scratch / "tmp").mkdir(exist_ok=True)
    (home / ".gitconfig").write_text("[user]\nname = Robin\nemail = robin@example.com\n")
    return {
        **ENVIRONMENT,
        "HOME": str(home),
        "TMPDIR": str(scratch / "tmp"),
        "LANG": "C.UTF-8",
        "PATH": os.pathsep.join(map(str, [*runner_folders(), BIN, node, "/usr/bin", "/bin"])),
        "GIT_CEILING_DIRECTORIES": str(scratch),
    }


def set_up(scenario, folder, environment):
    scenario.project.create(folder, environment)
    if scenario.before:
        subprocess.run(["bash", "-ec", scenario.before], cwd=folder, env=environment, check=True)


def run_options(scenario):
    return [word for command in scenario.verify for word in ("--verify", command)]


def calls_of(step):
    """The calls in one answer of the model."""
    return step.steps if isinstance(step, Together) else [step]


def play(scenario, install, scratch):
    """The review of the run, which works in `scratch / "project"`."""
    folder, environment = scratch / "project", work_environment(scratch)
    set_up(scenario, folder, environment)
    options = run_options(scenario)
    if scenario.client:
        command = client_argv(scenario.client, scenario.asked)
        environment |= stand_in(scenario, scratch, environment["PATH"])
    else:
        [line] = scenario.steps
        command = shlex.split(line)
        options += ["--prompt", scenario.asked] if scenario.asked else []
    is_page = "index.html" in scenario.project.files
    with _served(folder) if is_page else nullcontext({}) as site:
        done = install.cli("run", *options, "--", *command, cwd=folder, env=environment | site)
    assert str(_STAND_IN) not in done.err, done.err
    recorded = re.findall(r"\brec_\w*\d\w*", done.err)
    assert recorded, done.err
    return install.client().rec_review(recorded[-1])


def stand_in(scenario, scratch, path):
    """The environment in which the client's name leads to the stand-in."""

    def as_data(step):
        if isinstance(step, str):
            return {"tool": "shell", "command": step}
        return {"tool": type(step).__name__.lower(), **asdict(step)}

    script, program = scratch / "script.json", scratch / "bin" / scenario.client
    answers = [list(map(as_data, calls_of(step))) for step in scenario.steps]
    script.write_text(json.dumps({"answers": answers, "says": scenario.says}))
    program.parent.mkdir()
    line = shlex.join([sys.executable, "-IS", str(_STAND_IN), scenario.client])
    program.write_text(f"#!/bin/sh\nexec {line}\n")
    program.chmod(0o755)
    return {"STAND_IN_SCRIPT": str(script), "PATH": f"{program.parent}{os.pathsep}{path}"}


class _Uncached(SimpleHTTPRequestHandler):
    def end_headers(self):
        self.send_header("Cache-Control", "no-store")
        super().end_headers()

    def log_message(self, *_):
        pass


@contextmanager
def _served(folder):
    require_program("chromium")
    handler = partial(_Uncached, directory=folder)
    with serving(ThreadingHTTPServer(("127.0.0.1", 0), handler)) as server:
        yield {"SITE": f"http://127.0.0.1:{server.server_port}"}

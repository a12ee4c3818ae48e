"""A real repository, and sessions whose steps are really run in it and reported as hooks are."""

import itertools
import json
import os
import re
import shlex
import subprocess
import sys
import time
import uuid

from tests.review.scenarios.playing import stand_in
from tests.review.scenarios.projects import UNITTEST
from tests.review.scenarios.scenario import Scenario
from tests.support.agents import client_argv

TEST = "python -m unittest"
FIX = r"sed -i 's/prices\[1:\]/prices/' shop/cart.py"
BREAK = "sed -i 's/sum(prices)/len(set(prices))/' shop/cart.py"
TAX = "sed -i 's|// 5|// 4  # The new rate|' shop/tax.py"
COUPON = "echo 'WINTER_DISCOUNT = 25' >> shop/coupons.py"
COMMIT = "git add -A && git commit -qm Work"


class Shop:
    """It begins on the branch `fix`, which has nothing beyond main."""

    def __init__(self, install, folder, clone_of=None):
        self.install, self.folder = install, folder
        programs = install.root / "bin"
        if not programs.exists():
            programs.mkdir()
            (programs / "python").write_text(f'#!/bin/sh\nexec {sys.executable} -SB "$@"\n')
            (programs / "python").chmod(0o755)
            identity = "[user]\nname = Robin\nemail = robin@example.com\n"
            (install.root / "home/.gitconfig").write_text(identity + "[init]\ndefaultBranch = main")
        self.environment = {"HOME": install.env["HOME"], "PATH": f"{programs}:/usr/bin:/bin"}
        if not clone_of:
            # Ids of contents are alike in all repositories, so each shop has files of its own.
            mark = f"# Shop {uuid.uuid4().hex}\n"
            own = {path: mark + text for path, text in UNITTEST.files.items() if ".py" in path}
            UNITTEST.but(own).create(folder, self.environment)
            self.by_hand("git switch -qc fix")

    def run(self, command):
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
        return subprocess.run(
            ["bash", "-c", command], cwd=self.folder, env=self.environment, **pipes
        )

    def by_hand(self, *commands):
        done = self.run(" && ".join(commands))
        assert done.returncode == 0, done.stdout
        return done.stdout.strip()

    def beside(self, command):
        """The work tree or clone that the command makes at `{}`."""
        folder = self.folder.with_name(f"other-{uuid.uuid4().hex[:6]}")
        self.by_hand(command.format(shlex.quote(str(folder))))
        return Shop(self.install, folder, clone_of=self)

    def session(self):
        return Session(self)

    def work(self, asked, *steps, **options):
        """A whole session of one turn."""
        session = self.session()
        session.turn(asked, *steps, **options)
        session.tell("SessionEnd", reason="other")
        return session

    def run_codex(self, asked, *steps):
        """Under `gapreel run`, which reads its stream. Gives the recording's id."""
        scenario = Scenario("", UNITTEST, list(steps), "passed", client="codex", says="Done.")
        scratch = self.folder.with_name(f"codex-{uuid.uuid4().hex[:6]}")
        scratch.mkdir()
        environment = stand_in(scenario, scratch, self.environment["PATH"])
        command = client_argv("codex", asked)
        done = self.install.cli("run", "--", *command, cwd=self.folder, env=environment)
        return re.findall(r"\brec_\w*\d\w*", done.err)[-1]

    def draft(self, **options):
        return self.install.client().pr_draft(cwd=str(self.folder), **options)


class Session:
    def __init__(self, shop):
        self._shop, self._key = shop, str(uuid.uuid4())
        self._calls = itertools.count()
        self.tell("SessionStart", source="startup")

    @property
    def id(self):
        client = self._shop.install.client()
        return client.rec_list(query=self._first).items[0].recording_id

    def tell(self, event, **fields):
        body = {"session_id": self._key, "cwd": str(self._shop.folder), "hook_event_name": event}
        query = f"environment=0&parent={os.getpid()}&always=1"
        answer = self._shop.install.hooks.post(
            f"/hooks/claude-code?{query}", content=json.dumps(body | fields)
        )
        assert answer.is_success, answer.text

    def turn(self, asked, *steps, says="Done."):
        self._first = getattr(self, "_first", asked)
        self.tell("UserPromptSubmit", prompt=asked)
        for command in steps:
            call = {"tool_name": "Bash", "tool_input": {"command": command}}
            call["tool_use_id"] = f"toolu_{next(self._calls)}"
            time.sleep(0.02)  # A file's time is only as fine as the kernel's tick.
            self.tell("PreToolUse", **call)
            done = self._shop.run(command)
            if done.returncode:
                error = f"Exit code {done.returncode}\n{done.stdout}"
                self.tell("PostToolUseFailure", **call, error=error)
            else:
                self.tell(
                    "PostToolUse", **call, tool_response={"stdout": done.stdout, "stderr": ""}
                )
        if says:
            self.tell("Stop", last_assistant_message=says)
        return self

"""One user's whole installation, small or large, with the servers that it can send things to."""

import os
import random
import re
import subprocess
import sys
from contextlib import ExitStack, chdir, contextmanager, suppress
from datetime import UTC, datetime, timedelta
from itertools import count
from unittest.mock import patch

from gapreel.features.skills.ledger import Use
from gapreel.timeline.journal import unseal
from gapreel_sdk import GapreelError
from gapreel_sdk.home import Home
from tests.benchmarks.survey import agent
from tests.features.traces.collector import collector
from tests.support.install import Install
from tests.support.pages import pages
from tests.support.seaweed import seaweed
from tests.support.staged import sealed
from tests.support.voice import voices_folder
from tests.support.written_skills import WHOLE, write_skill
from tests.support.xserver import x_server

_ROW = """<p>Order {n} <input id=note{n} aria-label="Note {n}"><button id=pay{n}>Pay {n}</button>
<select id=size{n}><option>S<option>M</select><input type=file id=file{n}>"""
_USUAL_STEPS = (8, 15, 20, 30, 45, 70, 120)


class World:
    """`run` is the recording that is asked about, and `other` one of ordinary length."""

    def __init__(self, user, site, steps, recordings):
        self.user, self.steps, self.recordings = user, steps, recordings
        self.owner = self.me = user.client("survey")
        self.page = site.add("".join(_ROW.format(n=n) for n in range(steps // 10)))
        self._numbers = count()
        (user.cwd / "crates").mkdir()
        (user.cwd / "Cargo.toml").write_text("[workspace]\n")
        self.git("init -qb main", "add -A", "commit -qm Begin", "switch -qc work")

    def git(self, *commands):
        for words in commands:
            who = ["-c", "user.name=Robin", "-c", "user.email=robin@example.com"]
            command = ["git", *who, *words.split()]
            subprocess.run(command, cwd=self.user.cwd, env=self.user.env, check=True)

    def record(self, steps, *page):
        words = [sys.executable, agent.__file__, steps, self.name(), *page]
        done = self.user.cli("run", "--target", "terminal", "--", *words)
        assert done.returncode == 0, done.err + done.out[-2000:]
        return re.findall(r"\brec_\w*\d\w*", done.err)[-1]

    def record_the_run(self):
        self.run = self.record(self.steps, self.page)
        self.git("add -A", "commit -qm Work")

    def next_value(self):
        """A line that the run printed, and that has not been asked for yet."""
        lines = self.owner.rec_output(self.run).lines
        return next(line.strip() for line in lines if len(line) > 50 and "[" not in line)

    def stock(self):
        """The library, and for every 30 of its recordings a skill, a token and so on."""
        root, chance = self.user.home / "recordings", random.Random(1)
        models = []
        for steps in _USUAL_STEPS[: 2 + self.recordings // 100]:
            models.append(root / self.record(steps))
            self.git("clean -qf crates/part*")
        self.other = models[-1].name
        journals = {model: _contents(model / "journal.jsonl") for model in models}
        for n in range(self.recordings):
            model, folder = chance.choice(models), root / f"rec_{n:016x}"
            word = "".join(chance.choices("abcdefghijklmnopqrstuvwxyz", k=len(agent.OWN_WORD)))
            moment = datetime(2026, 1, 2, tzinfo=UTC) + timedelta(hours=n)
            text = journals[model].replace(model.name, folder.name).replace(agent.OWN_WORD, word)
            text = re.sub(r'(?<="started_at":")[^"]{13}', f"{moment:%Y-%m-%dT%H}", text, count=1)
            folder.mkdir()
            (folder / "journal.jsonl").write_bytes(sealed(*text.encode().split(b"\n")))
            (folder / "terminal.rows").hardlink_to(model / "terminal.rows")
        several = self.recordings // 30 + 2
        for n in range(several):
            notes = "".join(f"- {line}\n" for line in chance.sample(agent.PROSE, 50))
            write_skill(self.user.root / "home", f"s{n}", f"{WHOLE}\n## Notes\n\n{notes}")
            self.owner.token_mint(self.name(), ["rec:read"])
            self.owner.grant_add(self.name(), ["rec:read"])
            self.owner.secret_set(self.name(), "example.com", f"{chance.getrandbits(99):x}")
        with Home(self.user.home).skill_outcomes.open("w") as log:
            for n in range(self.recordings):
                use = Use(skill=f"s{n % several}", use_id=str(n), outcome="success", revision="a")
                print(use.model_dump_json(), file=log)

    def name(self):
        return f"n{next(self._numbers)}"

    def issue(self):
        return self.owner.report_issue("slow", f"Slow {self.name()}").issue_id

    def idle(self):
        with suppress(GapreelError):
            self.me.rec_stop()
        return {}

    def live(self):
        if self.me.rec_status().state == "idle":
            self.me.rec_start({"kind": "terminal"})
        return {}

    def tab(self):
        tabs = self.me.browser_tab_list().items
        return {"tab": tabs[0].ref if tabs else self.me.browser_tab_new(self.page).ref}


def _contents(journal):
    return b"\n".join(unseal(line).content for line in journal.read_bytes().splitlines()).decode()


@contextmanager
def world(scratch, steps, recordings):
    with ExitStack() as stack:
        user = stack.enter_context(Install(scratch))
        store = stack.enter_context(seaweed(user.root, "reels"))
        user.env |= store.env | {"DISPLAY": stack.enter_context(x_server(1280, 720)).display}
        # The SDK tells the daemon of its caller's folder and display.
        stack.enter_context(chdir(user.cwd))
        stack.enter_context(patch.dict(os.environ, user.env, clear=True))
        made = World(user.start(), stack.enter_context(pages()), steps, recordings)
        settings = {
            "share.endpoint": store.endpoint,
            "share.bucket": "reels",
            "otlp.endpoint": stack.enter_context(collector()).url,
            "narrate.voice_dir": str(voices_folder()),
            "clip.history": "true",
            "consent.open_window": "false",
        }
        for name, value in settings.items():
            made.owner.setting_set(name, value)
        made.owner.browser_launch(headless=True)
        stack.callback(made.owner.browser_stop)
        made.stock()
        yield made

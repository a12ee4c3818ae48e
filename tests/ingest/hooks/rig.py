"""The daemon's end of hooks in this process, with a clock that a test moves."""

import asyncio
import json
from pathlib import Path

from gapreel.capture.desktop import Desktop
from gapreel.ingest.hooks import Hooks
from gapreel.ingest.policy import Policy
from gapreel.ingest.run import Run
from gapreel.recording import account
from gapreel.recording.announcements import Announcer
from gapreel.recording.caller import Caller
from gapreel.recording.library import Library
from gapreel.recording.open_recordings import OpenRecordings
from gapreel.timeline.scrub import Scrubber
from gapreel_sdk.arguments import RecStart
from gapreel_sdk.home import Home
from tests.harnesses.reading import PROJECT
from tests.ingest.hooks.clients import NAMES

FIXTURES = Path(__file__).with_name("fixtures")


def event(name, session="s", **fields):
    return {"session_id": session, "cwd": PROJECT, "hook_event_name": name, **fields}


def call(name, call_id="a", tool="Bash", /, **fields):
    defaults = {"tool_name": tool, "tool_input": {"command": "ls"}, "tool_use_id": call_id}
    return event(name, **defaults | fields)


def caller(session, name="owner"):
    kind = "owner" if name == "owner" else "agent"
    return Caller(name, session, None, Desktop(None, None, False), kind)


class Played:
    """A real client's run. Its transcripts are in `folder`."""

    def __init__(self, client, prompt, folder):
        text = (FIXTURES / f"{client}-{prompt.lower()}.jsonl").read_text()
        self.client = NAMES[client]
        self._lines = list(map(json.loads, text.replace("/scratch", str(folder)).splitlines()))
        self.session = next(each["hook"] for each in self._lines if "hook" in each)["session_id"]
        streamed = (json.dumps(each["stream"]) for each in self._lines if "stream" in each)
        self.stream = "\n".join([*streamed, ""]).encode()

    def payloads(self):
        """Each when the transcripts hold what they held then."""
        for each in self._lines:
            if "file" in each:
                with Path(each["file"]).open("a") as transcript:
                    transcript.write(json.dumps(each["line"]) + "\n")
            elif "hook" in each:
                yield each["hook"]


class Rig:
    def __init__(self, folder):
        self.home = Home(folder)
        self.home.create()
        self.now = 0
        self.library = Library(self.home)
        self.open_recordings = OpenRecordings(self.library, Announcer())
        self.hooks = Hooks(self.home, self.open_recordings, lambda: self.now)
        self._runner = asyncio.Runner()
        self.wait = self._runner.run

    def close(self):
        self.wait(self.open_recordings.stop_all("the test is over"))
        self._runner.close()
        self.library.close()

    def start(self, session="s", creator="owner"):
        asked = RecStart({"kind": "none"})
        return self.wait(
            self.open_recordings.start(caller(session, creator), asked, Scrubber(), lambda: None)
        )

    def run(self, session="run-1", command=("agent",)):
        recording = self.start(session)
        recording.fed_by = "run"
        calls = self.hooks.calls(recording)
        return Run(
            calls,
            command,
            PROJECT,
            lambda key: self.attach(key, recording),
            Policy.read(self.home),
        )

    def attach(self, session, recording):
        """On the loop, as in the daemon."""

        async def attach():
            self.open_recordings.attach(session, recording)

        self.wait(attach())

    def hear(self, *payloads, client="claude-code", always=False, parent=0, **variables):
        """What the last payload's hook is to print."""
        environment = "\0".join(f"{name}={value}" for name, value in variables.items()).encode()
        query = {
            "environment": str(len(environment)),
            "always": f"{always:d}",
            "parent": str(parent),
        }
        answer = None
        for payload in payloads:
            body = environment + json.dumps(payload).encode()
            answer = self.wait(self.hooks.hear(caller("cli"), client, query, body))
        return answer

    def pass_time(self, seconds):
        self.now += seconds
        self.wait(self.hooks.tend())

    def timeline(self, recording):
        return self.wait(self.open_recordings.timeline(recording.folder))

    def actions(self, recording):
        events, _ = account.page(
            recording.folder, self.timeline(recording), 0, 10_000, details=True
        )
        return [each for each in events if each.kind == "action"]

    def steps(self, recording):
        return [(action.label, action.status) for action in self.actions(recording)]

    def holes(self, recording):
        return [hole.reason for hole in self.timeline(recording).holes]

    @property
    def logs(self):
        return [each for each in self.open_recordings.open.values() if each.fed_by == "hooks"]


def journal(folder, kind):
    lines = map(json.loads, Path(folder, "journal.jsonl").read_text().splitlines())
    return [line for line in lines if line.get("kind") == kind]

"""Journals of made-up runs, with each call as the clients' streams report it."""

from datetime import UTC, datetime
from pathlib import Path

from gapreel.features.skills.draft import drafted
from gapreel.features.skills.runs import read_run
from gapreel.recording.folder import new_recording_id
from gapreel.timeline import events as e
from gapreel.timeline.json_node import Node
from gapreel.timeline.model import read_timeline
from tests.harnesses.reading import label_of
from tests.support.staged import write_journal

PROJECT = "/home/maria/code/shop"


def call(tool, *, status="ok", output="", **given):
    return tool, given, status, output


def sh(command, **more):
    return call("Bash", command=command, **more)


def write(path, content):
    return call("Write", file_path=path, content=content)


def edit(path, old, new):
    return call("Edit", file_path=path, old_string=old, new_string=new)


def journal(
    home, *calls, label="Release the shop", agent="claude-code", cwd=PROJECT, project="shop"
):
    """In the data folder `home`. A call may also be a journal's line."""
    recording_id = new_recording_id()
    ids = {"trace_id": "1" * 32, "span_id": "1" * 16}
    header = e.Header(
        recording_id=recording_id,
        started_at=datetime(2026, 3, 4, tzinfo=UTC),
        label=label,
        project=project,
        target="none",
        profile="clips_only",
        session="s",
        creator="owner",
        cwd=cwd,
        gapreel_version="0",
        **ids,
    )
    lines = [header, e.AgentRecognised(at_ms=0, name=agent)]
    for n, each in enumerate(calls, 1):
        if isinstance(each, e.Line):
            lines.append(each.model_copy(update={"at_ms": 10 * n}))
            continue
        tool, given, status, output = each
        step, title = f"evt-{n:03}", label_of(tool, Node(given), cwd)
        began = {"label": title, "source": "stream", "tool": tool, "input": given}
        lines.append(e.ActionBegan(at_ms=10 * n, id=step, **began, **ids))
        lines.append(e.ActionEnded(at_ms=10 * n + 5, id=step, status=status, output=output))
    lines.append(e.Closed(at_ms=10 * len(calls) + 10))
    path = Path(home, "recordings", recording_id, "journal.jsonl")
    path.parent.mkdir(parents=True)
    return write_journal(path, *lines)


def draft_of(home, *calls, **header):
    return drafted(run_in(journal(home, *calls, **header)))


RELEASE = (
    call("Read", file_path=f"{PROJECT}/package.json"),
    sh("npm run release", status="failed", output="Missing script"),
    edit(f"{PROJECT}/package.json", '"version": "1.3.0"', '"version": "1.4.0"'),
    write(f"{PROJECT}/notes/1.4.0.md", "# 1.4.0\n\nFaster.\n"),
    sh("gapreel rec mark built"),
    sh("NPM_TOKEN=[redacted] npm publish", description="Publish the package"),
    sh(f"cd {PROJECT} && npm test", output="> shop@1.4.0 test\n\n  12 passing (4ms)\n"),
)


def run_in(path):
    return read_run(read_timeline(path))

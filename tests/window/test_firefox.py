"""A package's page in Firefox, opened from a file and from a share."""

from pathlib import Path

import pytest

from gapreel.timeline import events as e
from gapreel_sdk.home import Home
from gapreel_sdk.settings import find_setting
from tests.support.firefox import firefox
from tests.support.install import Install, eventually
from tests.support.seaweed import seaweed
from tests.support.staged import Staged
from tests.window.looking import number_shown
from tests.window.stock import RUN

EDIT = {"file_path": "fines.py", "old_string": "days > 14", "new_string": "days >= 14"}
STEPS = [
    (1000, "Edit", "edit", EDIT, "Updated."),
    (20_000, "Bash", "shell", {"command": "pytest -q"}, "4 passed in 0.01s"),
]


def stage_fix(root):
    run = Staged(root, RUN)
    run.show(0)
    run.journal.append(e.Asked(at_ms=0, text="Fine from day 14"))
    for n, (at_ms, tool, kind, given, output) in enumerate(STEPS, 1):
        call = {"tool": tool, "shape": e.ToolShape(kind=kind), "input": given, "source": "hook"}
        ids = {"id": f"evt-{n:03}", "trace_id": "1" * 32, "span_id": "2" * 16}
        run.journal.append(e.ActionBegan(at_ms=at_ms, label=tool, **call, **ids))
        run.takes.allow_cut(at_ms)
        run.move(at_ms + 100, at_ms + 1000, 100)
        run.journal.append(
            e.ActionEnded(at_ms=at_ms + 1000, id=ids["id"], status="ok", output=output)
        )
    run.stop(22_000)


@pytest.fixture(scope="module")
def addresses(tmp_path_factory):
    with (
        seaweed(tmp_path_factory.mktemp("store"), "reels") as store,
        Install(tmp_path_factory.mktemp("sharer")) as install,
    ):
        install.env |= store.env
        stage_fix(install.home / "recordings")
        owner = install.start().client()
        for name, value in (("endpoint", store.endpoint), ("bucket", "reels")):
            find_setting(f"share.{name}").write(Home(install.home), value)
        package = Path(owner.rec_export(RUN, package=True).package_path)
        yield {
            "file": (package / "index.html").as_uri(),
            "share": install.data("share", RUN)["url"],
        }


@pytest.fixture(scope="module")
def reader(tmp_path_factory):
    with firefox(tmp_path_factory.mktemp("firefox")) as reader:
        yield reader


@pytest.mark.parametrize("way", ["file", "share"])
def test_firefox_shows_the_review_and_seeks_and_plays_the_reel(reader, addresses, way):
    reader.goto(addresses[way])
    assert eventually(lambda: reader.text(".verdict h2")) == "Passed"
    assert "Fine from day 14" in reader.text(".asked")
    assert reader.text(".changed .diff-line.added") == "+days >= 14"
    shade = "getComputedStyle(document.querySelector('.diff-line.{}')).backgroundColor".format
    assert reader.evaluate(shade("added")) != reader.evaluate(shade("removed"))
    reader.click("summary", "fines.py")
    assert not reader.evaluate("document.querySelector('.diff').checkVisibility()")

    reader.click("button", "Output")
    eventually(lambda: "4 passed in 0.01s" in reader.text("[data-name=Output]"))
    eventually(lambda: number_shown(reader.screenshot("video")) == 20_900)
    reader.click("[role=option]", "Edit")
    eventually(lambda: number_shown(reader.screenshot("video")) == 1900)
    eventually(lambda: number_shown(reader.screenshot("img[alt*=after]")) == 1900)
    reader.click(".controls .primary")
    eventually(lambda: reader.evaluate("document.querySelector('video').ended"))
    assert "Bash" in reader.text("[aria-selected=true]")

"""Opening the window: by `gapreel open`, and by the daemon for a question."""

import pytest
from playwright.sync_api import expect

from gapreel_sdk import GapreelError
from tests.support.consent import agent
from tests.support.install import BIN, eventually
from tests.support.refusals import refused
from tests.window.looking import button
from tests.window.stock import RUN


class Desktop:
    """An environment whose only browser is a script that writes down its links."""

    def __init__(self, folder, exit_code=0):
        self._links, script = folder / "links", folder / "browser"
        self._links.touch()
        script.write_text(f'#!/bin/sh\necho "$1" >> "{self._links}"\nexit {exit_code}\n')
        script.chmod(0o755)
        self.env = {"BROWSER": str(script), "PATH": str(BIN), "WAYLAND_DISPLAY": str(folder / "no")}

    @property
    def links(self):
        return self._links.read_text().split()


def code_of(call):
    with pytest.raises(GapreelError) as caught:
        call()
    return caught.value.code


def test_open_gives_the_link_to_the_browser_and_not_to_the_terminal(user, page, tmp_path):
    desktop = Desktop(tmp_path)
    done = user.cli("open", RUN, env=desktop.env | {"WAYLAND_DISPLAY": ""})
    assert (done.returncode, done.out) == (0, f"http://127.0.0.1:{user.address['port']}/\n")
    [link] = eventually(lambda: desktop.links)
    page.goto(link)
    expect(page.get_by_role("heading", name="Checkout")).to_be_visible()


def test_open_prints_the_link_where_there_is_no_browser(user):
    done = user.cli("open")
    assert (done.returncode, "#/?code=" in done.out) == (0, True)
    assert "No browser could be opened" in done.err


@pytest.mark.long
def test_questions_open_one_window_and_another_once_it_is_closed(fresh, page, tmp_path):
    desktop = Desktop(tmp_path)
    fresh.start(env=desktop.env)
    first, second = agent(fresh), agent(fresh)
    refused("approval_required", first.rec_list)
    refused("approval_required", second.rec_list)
    page.goto(eventually(lambda: desktop.links)[0])
    button(page, "Allow").click()
    expect(page.get_by_role("alertdialog")).to_contain_text(second.name)
    assert first.rec_list().items == []
    assert len(desktop.links) == 1

    page.close()

    def a_new_question_opens_one():
        fresh.client().control_stop()
        refused("approval_required", second.rec_list)
        return len(desktop.links) >= 2

    eventually(a_new_question_opens_one)

    fresh.client().setting_set("consent.open_window", "false")
    refused("confirmation_unavailable", agent(fresh).rec_list)


def test_an_agent_learns_that_nobody_can_be_asked_when_no_browser_opens(fresh, tmp_path):
    desktop = Desktop(tmp_path, exit_code=1)
    asker = agent(fresh.start(env=desktop.env))
    refused("approval_required", asker.rec_list)
    eventually(lambda: code_of(asker.rec_list) == "confirmation_unavailable")
    assert (len(desktop.links), fresh.client().approval_list().items) == (1, [])

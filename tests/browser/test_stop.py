"""What an agent has left running in a page ends with Stop."""

import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.components import require_program
from tests.support.consent import agent, listening
from tests.support.install import eventually
from tests.support.pages import pages
from tests.support.refusals import refused

LEFT_RUNNING = """() => {
    setInterval(() => fetch('/order'), 20);
    for (const type of ['pagehide', 'unload', 'visibilitychange'])
        addEventListener(type, () => navigator.sendBeacon('/parting'), true);
}"""


@pytest.mark.parametrize("given_back", [pytest.param(False, marks=pytest.mark.long), True])
def test_stop_closes_an_agents_tabs_and_loads_the_users_afresh_with_no_last_word(fresh, given_back):
    require_program("chromium")
    owner, busy = fresh.start().client(), agent(fresh)
    owner.grant_add(
        busy.name, ["browser:*", "browser:user_tabs", "browser:js"], sites=["127.0.0.1:*"]
    )
    with pages() as site:
        mine = owner.browser_tab_new(site.add("<p id=a><script>a.append('Inbox')</script>") + "#a")
        with listening(fresh):
            asked = refused("approval_required", busy.browser_tab_claim, mine.ref)
            owner.approval_decide(asked.details["approval"]["approval_id"], True)
        busy.browser_tab_claim(mine.ref)
        busy.browser_evaluate(LEFT_RUNNING)
        if given_back:
            busy.browser_tab_close()
        for private in (False, True):
            busy.browser_tab_new(site.add("<button>Order</button>"), private=private)
            busy.browser_evaluate(LEFT_RUNNING)
        eventually(lambda: "/order" in site.asked)

        owner.control_stop()
        refused("control_stopped", busy.browser_click, role="button", text="Order")
        eventually(lambda: site.asked.count("/0") == 2)
        assert [tab.ref for tab in owner.browser_tab_list().items] == [mine.ref]
        owner.browser_tab_claim(mine.ref)
        owner.browser_expect("Inbox")
        heard = len(site.asked)
        time.sleep(0.5)
        assert "/order" not in site.asked[heard:]
        assert "/parting" not in site.asked

        owner.control_resume()
        busy.browser_navigate(site.url("/1"))
        busy.browser_click(role="button", text="Order")


@pytest.mark.long
def test_stop_gets_past_a_hung_page_and_fails_the_call_that_waits_on_it(fresh):
    require_program("chromium")
    owner, busy = fresh.start().client(), agent(fresh)
    owner.grant_add(busy.name, ["browser:*", "browser:js", "rec:*"], sites=["127.0.0.1:*"])
    hang = "() => { navigator.sendBeacon('/hung'); while (true); }"
    with pages() as site, ThreadPoolExecutor() as pool:
        busy.browser_navigate(site.add("<p>Till"))
        recording_id = busy.rec_start({"kind": "browser_tab"}).recording_id
        waiting = pool.submit(refused, "control_stopped", busy.browser_evaluate, hang)
        eventually(lambda: "/hung" in site.asked)
        assert owner.control_stop().recording_ids == [recording_id]
        waiting.result()
    assert owner.browser_tab_list().items == []
    holes = owner.rec_get(recording_id).health.missing
    assert "stopped all control" in holes[-1].reason

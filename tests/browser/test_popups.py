import pytest

from tests.browser.popups import WAYS, opener, require_filmed_or_named
from tests.browser.test_pictures import TAB
from tests.support.install import eventually

BUSY_OPENER = """<button onclick="setTimeout(() => {{
    window.open('{url}', '', 'popup,width=520,height=440');
    for (const until = Date.now() + 600; Date.now() < until; );
}})">Pay</button>"""


@pytest.mark.long
def test_a_busy_page_survives_opening_a_popup_on_another_site(typist, site):
    """The popup leaves its opener's process before that has got to what it was sent for it."""
    bank = site.add("<title>Bank</title>", other_site=True)
    first = typist.browser_navigate(site.add(BUSY_OPENER.format(url=bank))).ref
    for _ in range(6):
        popup = typist.browser_click(role="button", text="Pay", tab=first)
        assert (popup.title, popup.ref != first) == ("Bank", True)
        typist.browser_tab_close(tab=popup.ref)
    assert [tab.ref for tab in typist.browser_tab_list().items if tab.own] == [first]


@pytest.mark.parametrize("way", WAYS)
def test_a_short_lived_popup_is_filmed_and_masked_or_else_named(visitor, site, way):
    agent = visitor()
    agent.browser_navigate(opener(site, way))
    agent.rec_start(TAB)
    site.asked.clear()
    agent.browser_click(role="button", text="Pay")
    eventually(lambda: "/closed" in site.asked)
    agent.rec_stop()
    require_filmed_or_named(agent.rec_get())

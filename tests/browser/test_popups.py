BUSY_OPENER = """<button onclick="setTimeout(() => {{
    window.open('{url}', '', 'popup,width=520,height=440');
    for (const until = Date.now() + 600; Date.now() < until; );
}})">Pay</button>"""


def test_a_busy_page_survives_opening_a_popup_on_another_site(typist, site):
    """The popup leaves its opener's process before that has got to what it was sent for it."""
    bank = site.add("<title>Bank</title>", other_site=True)
    opener = typist.browser_navigate(site.add(BUSY_OPENER.format(url=bank))).ref
    for _ in range(6):
        popup = typist.browser_click(role="button", text="Pay", tab=opener)
        assert (popup.title, popup.ref != opener) == ("Bank", True)
        typist.browser_tab_close(tab=popup.ref)
    assert [tab.ref for tab in typist.browser_tab_list().items if tab.own] == [opener]

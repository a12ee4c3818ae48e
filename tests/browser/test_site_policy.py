"""Where an agent's tabs may go, and whose they are."""

import pytest

from tests.support.consent import agent, listening, question_from
from tests.support.refusals import refused
from tests.support.relay import Bare, address


@pytest.fixture
def owner(shared):
    with listening(shared):
        owner = shared.client("owner-of-tabs")
        yield owner
        for request in owner.approval_list().items:
            owner.approval_decide(request.approval_id, False)
        for tab in owner.browser_tab_list().items:
            if tab.own:
                owner.browser_tab_close(tab=tab.ref)


def current(client):
    return next(tab for tab in client.browser_tab_list().items if tab.current)


def test_a_site_is_allowed_for_one_tab_or_always(owner, visitor, store):
    guest, url = visitor(sites=None), f"{store.url}/login"
    before = len(store.requests)
    refused("approval_required", guest.browser_navigate, url)
    request = question_from(owner, guest)
    assert (request.kind, request.site) == ("site", store.url.removeprefix("http://"))
    assert len(store.requests) == before
    owner.approval_decide(request.approval_id, True)
    assert guest.browser_navigate(url).url == url
    guest.browser_navigate(f"{store.url}/bank")

    refused("approval_required", guest.browser_tab_new, url)
    owner.approval_decide(question_from(owner, guest).approval_id, True, always=True)
    guest.browser_tab_new(url)
    owner.grant_revoke(guest.name, sites=[request.site])
    refused("approval_required", guest.browser_snapshot)


@pytest.mark.parametrize("way", ["redirect", "link", "popup"])
@pytest.mark.parametrize("allow", [True, False])
def test_no_request_reaches_another_site_until_the_user_agrees(
    owner, visitor, site, store, way, allow
):
    guest, path = visitor(sites=["127.0.0.1:*"]), f"/bank?via={way}-{allow}"
    target = store.other_url + path
    href = site.redirect(target) if way == "redirect" else target
    guest.browser_navigate(
        site.add(f"<a href='{href}' {'target=_blank' * (way == 'popup')}>Go</a>")
    )

    def reached():
        return [each for each in store.requests if each.fields.get("via") == f"{way}-{allow}"]

    assert guest.browser_click(role="link", text="Go").notices
    request = question_from(owner, guest)
    assert request.site == store.other_url.removeprefix("http://")
    refused("approval_required", guest.browser_snapshot)
    assert not reached()
    owner.approval_decide(request.approval_id, allow)
    if allow:
        guest.browser_expect("One-time code")
        assert (len(reached()), current(guest).url) == (1, target)
    else:
        refused("approval_denied", guest.browser_navigate, target)
        assert "One-time code" not in guest.browser_snapshot().snapshot
        assert not reached()


def test_a_tab_that_opens_with_no_opener_is_judged_as_a_popup(shared, owner, visitor, site, store):
    guest = visitor("browser:cdp", sites=["127.0.0.1:*"])
    link = f"<a href='{store.other_url}/bank?via=stray#top' style='position:fixed;inset:0'>Go</a>"
    ref = guest.browser_navigate(site.add(link)).ref
    guest.browser_hover(role="link", text="Go")
    with Bare(address(shared, ref), guest.token) as client:
        for kind in ("mousePressed", "mouseReleased"):
            click = {"x": 50, "y": 50, "button": "middle", "clickCount": 1}
            assert "result" in client.page("Input.dispatchMouseEvent", type=kind, **click)
        request = question_from(owner, guest)
    assert not [each for each in store.requests if each.fields.get("via") == "stray"]
    owner.approval_decide(request.approval_id, True)
    guest.browser_expect("One-time code")
    assert [tab.own for tab in guest.browser_tab_list().items] == [True, True]


def test_local_files_browser_pages_and_the_daemon_are_out_of_reach(shared, visitor, site):
    guest, port = visitor("browser:js", sites=["*"]), shared.address["port"]
    hosts = ["127.0.0.1", "localhost", "127.1", "0x7f000001", "[::1]", "any.localhost", "0.0.0.0"]
    barred = [
        f"file://{shared.home}/token",
        "chrome://version",
        "data:text/html,x",
        "javascript:f()",
    ]
    barred += ["view-source:http://localhost/", *(f"http://{host}:{port}/" for host in hosts)]
    guest.browser_navigate(home := site.add("<p>Home"))
    for url in barred:
        refused("forbidden", guest.browser_navigate, url)
    refused("forbidden", guest.browser_navigate, site.redirect(f"http://localhost:{port}/"))

    guest.browser_navigate(home)
    fetches = "u => fetch(u, {mode: 'no-cors'}).then(() => 'reached', () => 'failed')"
    urls = [home, *(f"http://{host}:{port}/hello" for host in hosts[:3])]
    outcomes = guest.browser_evaluate(f"Promise.all({urls}.map({fetches}))").value
    assert outcomes == ["reached", "failed", "failed", "failed"]


def test_sessions_share_no_tabs_and_a_private_one_no_cookies(shared, visitor, site):
    one, other = visitor("browser:js"), visitor("browser:js")
    twin, url = agent(shared, one.name, session="its other session"), site.add("<p>Page")
    ref = one.browser_tab_new(url).ref
    one.browser_evaluate("document.cookie = 'kept=1'")
    for stranger in (other, twin):
        refused("no_tab", stranger.browser_snapshot, tab=ref)
        refused("no_tab", stranger.browser_tab_close, tab=ref)
    assert other.browser_tab_list().items == []
    refused("no_tab", other.browser_tab_claim, ref)
    refused("confirmation_unavailable", twin.browser_tab_claim, ref)

    private = other.browser_tab_new(url, private=True).ref
    assert other.browser_evaluate("document.cookie").value == ""
    other.browser_evaluate("document.cookie = 'mine=1'")
    assert "mine" not in one.browser_evaluate("document.cookie").value
    other.browser_tab_close(tab=private)
    other.browser_tab_new(url, private=True)
    assert other.browser_evaluate("document.cookie").value == ""
    one.browser_clear_cookies(["^kept$"])


def test_the_users_tab_takes_a_scope_and_a_confirmation_and_stop_takes_it_back(fresh, site):
    owner = fresh.start().client()
    ref = owner.browser_tab_new(site.add("<title>Mine</title><p>Inbox")).ref
    guest = agent(fresh, None, "browser:browse", "browser:observe")
    assert guest.browser_tab_list().items == []
    refused("scope_denied", guest.browser_tab_claim, ref)
    owner.grant_add(guest.name, ["browser:user_tabs"])
    assert [(tab.ref, tab.own) for tab in guest.browser_tab_list().items] == [(ref, False)]
    with listening(fresh):
        refused("approval_required", guest.browser_tab_claim, ref)
        owner.approval_decide(question_from(owner, guest).approval_id, True)
    guest.browser_tab_claim(ref)
    assert "Inbox" in guest.browser_snapshot().snapshot
    owner.control_stop()
    refused("control_stopped", guest.browser_snapshot, tab=ref)
    owner.control_resume()
    refused("no_tab", guest.browser_snapshot, tab=ref)
    owner.browser_tab_claim(ref)
    assert "Inbox" in owner.browser_snapshot().snapshot

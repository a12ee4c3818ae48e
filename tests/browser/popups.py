"""Popups that are blue, hold a secure field, and close themselves soon after they are drawn."""

import json

import pytest

from tests.browser.test_pictures import coloured, scenes
from tests.sdk.cdp.loud import FIELD, STYLE, leaks

_OTHERS = ("at once", "late elsewhere", "navigated", "written", "written late", "built", "fleeting")
WAYS = ["late", *(pytest.param(way, marks=pytest.mark.long) for way in _OTHERS)]


def require_filmed_or_named(recording):
    """Which of the two depends on how busy the machine is."""
    is_named = any("a popup closed" in hole.reason for hole in recording.health.missing)
    assert "blue" in scenes(recording) or is_named
    assert not leaks(recording)


def opener(site, way):
    """The URL of a green page whose button opens one, and which says Closed afterwards."""
    body = coloured("blue") + FIELD
    lasts_ms = 30 if way == "fleeting" else 900
    closing = f"requestAnimationFrame(() => setTimeout(() => close(), {lasts_ms}))"
    page = f"{body}<script>{closing}</script>"
    url = site.add(page, other_site="elsewhere" in way)
    markup, built = (json.dumps(each).replace("</", "<\\/") for each in (page, body))
    write = f"popup.document.write({markup}); popup.document.close()"
    address, then = {
        "at once": (url, ""),
        "fleeting": (url, ""),
        "late": (f"{url}?delay=0.6", ""),
        "late elsewhere": (f"{url}?delay=0.6", ""),
        "navigated": ("", f"setTimeout(() => popup.location = '{url}', 600)"),
        "written": ("", write),
        "written late": ("", f"setTimeout(() => {{ {write} }}, 600)"),
        "built": ("", f"popup.document.body.innerHTML = {built}; popup.eval('{closing}')"),
    }[way]
    return site.add(f"""{STYLE}<button onclick="pay()">Pay</button><p id=said></p><script>
        function pay() {{
            const popup = window.open('{address}');
            {then};
            const watch = setInterval(() => {{
                if (!popup.closed) return;
                clearInterval(watch);
                said.textContent = 'Closed';
                fetch('/closed');
            }}, 50);
        }}</script>""")

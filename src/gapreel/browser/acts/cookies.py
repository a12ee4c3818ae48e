"""Deleting cookies by name."""

from __future__ import annotations

import asyncio
import json
import re
import sys
from contextlib import suppress

from gapreel.browser.acts.act import Act
from gapreel.browser.browser import delete_cookies
from gapreel.consent.sites import site_of
from gapreel_sdk import arguments as a
from gapreel_sdk.errors import GapreelError

_MATCHING_S = 3
# `re` cannot be interrupted, and a pattern can take years, so it runs where it can be killed.
# The alarm is for when the daemon has died meanwhile.
_MATCH = f"""import json, re, signal, sys
getattr(signal, "alarm", int)({2 * _MATCHING_S})
patterns, names = json.load(sys.stdin)
json.dump([name for name in names if any(re.search(each, name) for each in patterns)], sys.stdout)
"""


async def clear_cookies(act: Act, asked: a.BrowserClearCookies) -> int:
    session, site_policy = await act.acts.session(act.tab), act.acts.tabs.site_policy
    hold = act.watch.hold
    # A cookie knows no port, and one for a domain belongs to each host under it.
    pages = [each.url for each in act.watch.logs.since(0) if each.type == "document"]
    sites = {site_of(url) or "" for url in (act.tab.url, *pages) if site_policy.allows(hold, url)}
    hosts = {re.sub(r":\d+$", "", site) for site in sites | hold.visits}

    def may_touch(domain: str) -> bool:
        host = domain.removeprefix(".")
        is_above = domain != host and any(each.endswith(domain) for each in hosts)
        return is_above or host in hosts or site_policy.gate.covers(act.caller, host)

    # Even a private tab's own session would list the cookies of the browser's profile.
    if act.acts.tabs.contexts.is_private(act.tab):
        own = {"browserContextId": act.tab.context}
        jar = await act.tab.browser.root.send("Storage.getCookies", own)
    else:
        jar = await session.send("Storage.getCookies")
    cookies = [cookie for cookie in jar["cookies"] if may_touch(cookie["domain"])]
    names = await _matching(asked.patterns, {cookie["name"] for cookie in cookies})
    doomed = [cookie for cookie in cookies if cookie["name"] in names]
    act.begin("Clear cookies")
    await delete_cookies(session, doomed)
    return len(doomed)


async def _matching(patterns: list[str], names: set[str]) -> set[str]:
    for pattern in patterns:
        try:
            re.compile(pattern)
        except (re.error, OverflowError, RecursionError) as error:
            raise _bad(f"{pattern!r} is no regular expression: {error}.") from None
    pipe = asyncio.subprocess.PIPE
    process = await asyncio.create_subprocess_exec(
        sys.executable, "-ISc", _MATCH, stdin=pipe, stdout=pipe
    )
    try:
        async with asyncio.timeout(_MATCHING_S):
            said, _ = await process.communicate(json.dumps([patterns, [*names]]).encode())
    except TimeoutError:
        raise _bad(f"Matching took over {_MATCHING_S} s.") from None
    finally:
        with suppress(ProcessLookupError):
            process.kill()
    return set(json.loads(said))


def _bad(message: str) -> GapreelError:
    return GapreelError("invalid_request", message, "Use plain patterns, such as ^session.")

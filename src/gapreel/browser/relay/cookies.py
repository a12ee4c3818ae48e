"""The browser's cookie commands, narrowed to the hosts whose pages a client is shown."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from urllib.parse import urlsplit

from gapreel.browser.browser import delete_cookies
from gapreel.browser.connection import Session
from gapreel.browser.facade import Refused
from gapreel.consent.sites import site_of
from gapreel_sdk.cdp.sessions import Json


class Jar:
    def __init__(self, page: Session, urls: Iterable[str], allows: Callable[[str], bool]) -> None:
        """Asked through `page`, the browser answers for that page's context, be it private."""
        self._page = page
        self._hosts = {_host(url) for url in urls} - {""}
        self._allows = allows

    async def get(self) -> Json:
        every = (await self._page.send("Storage.getCookies"))["cookies"]
        return {"cookies": [cookie for cookie in every if self._is_own(cookie)]}

    async def set(self, cookies: list[Json]) -> Json:
        """Also for a site that the tab may go to, since scripts sign in before they navigate."""
        for cookie in cookies:
            url = cookie.get("url", "")
            host = _host(url)
            if url:
                fits = bool(host) and self._allows(url) and cookie.get("domain", host) == host
            else:
                fits = self._is_own(cookie)
            if not fits:
                raise Refused("A cookie needs the tab's own domain, or an allowed site's url.")
        await self._page.send("Storage.setCookies", {"cookies": cookies})
        return {}

    async def clear(self) -> Json:
        await delete_cookies(self._page, (await self.get())["cookies"])
        return {}

    def _is_own(self, cookie: Json) -> bool:
        domains = [cookie["domain"]]
        if partition := cookie.get("partitionKey"):
            domains.append("." + _host(partition["topLevelSite"]))
        return any(all(_reaches(domain, host) for domain in domains) for host in self._hosts)


def _host(url: str) -> str:
    return urlsplit(f"//{site_of(url) or ''}").hostname or ""


def _reaches(domain: str, host: str) -> bool:
    """A leading dot takes in subdomains. The browser brackets an IPv6 address."""
    return domain.strip("[]") == host or (domain.startswith(".") and f".{host}".endswith(domain))

"""One connected browser, whatever carries its messages.

The root session needs only this much of the protocol, which the extension also provides:
`Browser.getVersion`; `Target.setDiscoverTargets`, `createTarget`, `closeTarget`, `activateTarget`,
`attachToTarget` (flat, any number of times) and `detachFromTarget`, with their events; and
`Fetch.enable`, `continueRequest` and `failRequest` for documents.
"""

from __future__ import annotations

from gapreel.browser.connection import Connection, Session
from gapreel_sdk.cdp.sessions import CdpError, Json

MANAGED = "managed"
_COOKIE_KEYS = ("name", "domain", "path", "partitionKey")


class Browser:
    def __init__(self, name: str, connection: Connection, *, headless: bool = False) -> None:
        self.name = name
        self.root = connection.root
        self.headless = headless
        self.version: Json = {}

    @property
    def is_managed(self) -> bool:
        return self.name == MANAGED

    async def start(self) -> None:
        """Listeners on `root` then hear of every page, and judge every document's request."""
        self.version = await self.root.send("Browser.getVersion")
        await self.root.send("Fetch.enable", {"patterns": [{"resourceType": "Document"}]})
        pages = {"discover": True, "filter": [{"type": "page"}]}
        await self.root.send("Target.setDiscoverTargets", pages)

    async def attach(self, target_id: str) -> Session:
        """A session that shares nothing with the page's others."""
        asked = {"targetId": target_id, "flatten": True}
        session_id = (await self.root.send("Target.attachToTarget", asked))["sessionId"]
        if session_id not in self.root.children:
            raise CdpError("The page has gone.")
        return self.root.children[session_id]


async def delete_cookies(page: Session, cookies: list[Json]) -> None:
    for cookie in cookies:
        which = {key: cookie[key] for key in _COOKIE_KEYS if key in cookie}
        await page.send("Network.deleteCookies", which)

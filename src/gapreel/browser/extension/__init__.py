"""The user's everyday browsers, reached through the extension."""

from __future__ import annotations

from collections.abc import Callable

from gapreel.browser.browsers import Browsers
from gapreel.browser.extension.pairings import Pairings
from gapreel.storage import in_turn
from gapreel_sdk.home import Home
from gapreel_sdk.results import Pairing


class Extensions:
    def __init__(self, home: Home, browsers: Browsers) -> None:
        self.pairings = Pairings(home.pairings)
        self.dismissals: dict[str, Callable[[str], None]] = {}
        """For each connected one, what ends its connection and tells it why."""
        self._browsers = browsers

    def listed(self) -> list[Pairing]:
        return [
            Pairing(
                browser=name,
                product=paired.product,
                paired_at=paired.paired_at,
                connected=name in self._browsers.connected,
            )
            for name, paired in self.pairings.all().items()
        ]

    def dismiss(self, name: str, why: str) -> None:
        if dismissal := self.dismissals.pop(name, None):
            dismissal(why)

    async def revoke(self, name: str) -> None:
        await in_turn(self.pairings.revoke, name)
        self.dismiss(name, "revoked")

"""What has been in the secure fields of held tabs."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from gapreel.browser.observing.observer import TabObserver
from gapreel.recording import tab_messages as m
from gapreel.recording.typed import TypedSecrets
from gapreel.timeline.scrub import Scrubber

_MOST_SECRETS = 200


class _OfHold:
    def __init__(self, scrubber: Scrubber) -> None:
        self.scrubber = scrubber
        self.learner = TypedSecrets(scrubber)
        self.secrets: dict[str, m.Secret] = {}

    def hear(self, secret: m.Secret) -> None:
        self.learner.hear(secret.field, secret.value)
        self.secrets[secret.field] = secret
        if len(self.secrets) > _MOST_SECRETS:
            del self.secrets[next(iter(self.secrets))]


class TypedInTabs:
    """Tabs whose holds share a scrubber also share what was typed in them."""

    def __init__(self) -> None:
        self._by_tab: dict[TabObserver, _OfHold] = {}

    def follow(self, observer: TabObserver) -> None:
        scrubber = observer.hold.scrubber
        shared = (each for each in self._by_tab.values() if each.scrubber is scrubber)
        self._by_tab[observer] = next(shared, None) or _OfHold(scrubber)

    def forget(self, observer: TabObserver) -> None:
        del self._by_tab[observer]

    def hear(self, observer: TabObserver, secret: m.Secret) -> None:
        self._by_tab[observer].hear(secret)

    def settle(self, observer: TabObserver) -> None:
        """Take what has been typed to be whole."""
        if typed := self._by_tab.get(observer):
            typed.learner.settle()

    def secrets(self, observer: TabObserver) -> Iterable[m.Secret]:
        return self._by_tab[observer].secrets.values()

    def values_in_session(self, observer: TabObserver) -> Sequence[str]:
        typed = self._of_session(observer)
        values = (secret.value for each in typed for secret in each.secrets.values())
        return list(dict.fromkeys(values))[-_MOST_SECRETS:]

    def pass_on(self, observer: TabObserver) -> None:
        """As a tab ends, since the session's others may yet repeat what was typed in it."""
        for heir in set(self._of_session(observer)) - {self._by_tab[observer]}:
            for secret in self.secrets(observer):
                heir.hear(secret)

    def _of_session(self, observer: TabObserver) -> list[_OfHold]:
        caller = observer.hold.caller
        return [typed for other, typed in self._by_tab.items() if other.hold.is_of(caller)]

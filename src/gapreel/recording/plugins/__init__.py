"""The gates and sinks that the owner has turned on. The daemon itself imports no plug-in."""

from __future__ import annotations

import threading
import time
from pathlib import Path
from typing import NamedTuple

from gapreel.recording.plugins.deny_lists import DenyLists
from gapreel.recording.plugins.journal_events import of_journal
from gapreel.recording.plugins.process import PluginProcess
from gapreel.recording.plugins.sink import Sink
from gapreel.timeline.scrub import Scrubber
from gapreel_sdk.errors import GapreelError
from gapreel_sdk.home import Home
from gapreel_sdk.plugins import Event
from gapreel_sdk.settings import DENY_CWD_PREFIXES, DENY_TOOLS, GATES, SINKS

GATE_S: float = 2
"""How long a gate may take. The daemon waits meanwhile."""
SLOW_S: float = 0.2
CLOSING_S: float = 2
"""How long sinks have to take what waits for them, once they or the daemon are stopped."""
FIRST_LOADING_S: float = 7
"""After 10 s, `gapreel run` would take the daemon for dead."""
_RELOADING_S = 1
"""A gate that hangs as it loads must not hold up every hook."""


class Refusal(NamedTuple):
    setting: str
    """What `health` names as the cause."""
    is_failure: bool = False
    """The gate did not say no, but could not say anything."""

    def error(self, what: str) -> GapreelError:
        name = self.setting.split()[0]
        message = f"{what} was refused by the setting {self.setting}."
        if self.setting == DENY_CWD_PREFIXES.name:
            message = f"{what} is in a folder where {name} lets nothing be recorded."
        mend = "checks it with `gapreel doctor`, or " * self.is_failure
        return GapreelError(
            "forbidden", message, f"The owner {mend}changes that with `gapreel config set {name}`."
        )


class Plugins:
    """One without a `home` never has any."""

    def __init__(self, home: Home | None = None) -> None:
        self._home = home
        self._gates: dict[str, PluginProcess] = {}
        self._sinks: dict[str, Sink] = {}
        self.deny_lists = DenyLists()
        """The first gate, which is built in."""
        self._unreadable: str | None = None
        """A setting that may name a gate, while the file cannot be read."""
        self._lock = threading.Lock()

    @property
    def has_gates(self) -> bool:
        return bool(self.deny_lists) or self.has_text_gates

    @property
    def has_text_gates(self) -> bool:
        """A plug-in may refuse any words. The deny lists go only by tools and folders."""
        return bool(self._gates or self._unreadable)

    @property
    def slowness_s(self) -> float:
        """How long the slow gates took for the latest event."""
        return sum(gate.took_s for gate in self._gates.values() if gate.took_s > SLOW_S)

    @property
    def has_sinks(self) -> bool:
        return bool(self._sinks)

    def refresh(self) -> None:
        """Follow the settings. It blocks for a while if a gate is loading."""
        if not (home := self._home):
            return
        with self._lock:
            try:
                self.deny_lists = DenyLists(DENY_TOOLS.read(home), DENY_CWD_PREFIXES.read(home))
                self._keep(GATES.read(home), SINKS.read(home))
                self._unreadable = None
            except (GapreelError, OSError):
                self._unreadable = _gate_mentioned(home)
        for gate in self._gates.values():
            gate.start()
        for gate in self._gates.values():
            gate.wait_until_loaded(_RELOADING_S if gate.has_failed else FIRST_LOADING_S)

    def refusal(self, event: Event) -> Refusal | None:
        """The first gate's that does not say yes."""
        if self._unreadable:
            return Refusal(f"{self._unreadable} (settings.toml cannot be read)", is_failure=True)
        if setting := self.deny_lists.setting_against(event):
            return Refusal(setting)
        for name, gate in self._gates.items():
            if (answer := gate.call(event, GATE_S)) is not True:
                told = f"{name} {answer}" if answer else name
                return Refusal(f"{GATES.name} ({told})", is_failure=bool(answer))
        return None

    def tell(self, event: Event, scrubber: Scrubber | None = None) -> None:
        """`scrubber` may learn more before the event is sent."""
        for sink in self._sinks.values():
            sink.add(event, scrubber)

    def tell_of_import(self, journal: Path) -> None:
        for sink in self._sinks.values():
            sink.add_stored(of_journal(journal))

    def notices(self) -> list[str]:
        gates = (
            f"The gate {name} {gate.trouble}, so events are refused."
            if gate.trouble
            else f"The gate {name} took {gate.took_s:.1f} s for an event, and the daemon waited."
            for name, gate in self._gates.items()
            if gate.trouble or gate.took_s > SLOW_S
        )
        return [*gates, *filter(None, (sink.notice for sink in self._sinks.values()))]

    def close(self) -> None:
        """Blocks for little more than `CLOSING_S`, whatever the plug-ins do."""
        self._home, sinks, self._sinks = None, self._sinks, {}
        _close([*self._gates.values()], [*sinks.values()])

    def _keep(self, gate_names: list[str], sink_names: list[str]) -> None:
        """The tables are replaced and never changed, so their readers need no lock."""
        gates, sinks = dict(self._gates), dict(self._sinks)
        self._gates = {
            name: gates.pop(name) if name in gates else PluginProcess("gapreel.gates", name)
            for name in dict.fromkeys(gate_names)
        }
        self._sinks = {
            name: sinks.pop(name) if name in sinks else Sink(name)
            for name in dict.fromkeys(sink_names)
        }
        if gates or sinks:
            unwanted = [*gates.values()], [*sinks.values()]
            threading.Thread(target=_close, args=unwanted, name="plug-in", daemon=True).start()


def _gate_mentioned(home: Home) -> str | None:
    """A slip elsewhere in the file must not turn a gate off."""
    try:
        content = home.settings.read_bytes()
    except OSError:
        return GATES.name
    names = (setting.name for setting in (GATES, DENY_TOOLS, DENY_CWD_PREFIXES))
    return next((name for name in names if name.partition(".")[2].encode() in content), None)


def _close(gates: list[PluginProcess], sinks: list[Sink]) -> None:
    deadline = time.monotonic() + CLOSING_S
    for sink in sinks:
        sink.finish()
    for gate in gates:
        gate.close()
    for sink in sinks:
        sink.close(deadline)

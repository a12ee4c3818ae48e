"""The gates and sinks that the owner has turned on. The daemon itself imports none of them."""

from __future__ import annotations

import threading
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from gapreel.recording.plugins.journal_events import of_journal
from gapreel.recording.plugins.process import PluginProcess
from gapreel.recording.plugins.sink import Sink
from gapreel.timeline.scrub import Scrubber
from gapreel_sdk.errors import GapreelError
from gapreel_sdk.home import Home
from gapreel_sdk.plugins import Event
from gapreel_sdk.settings import GATES, SINKS

GATE_S: float = 2
"""How long a gate may take. The daemon waits meanwhile."""
CLOSING_S: float = 2
"""How long sinks have to take what waits for them, once they or the daemon are stopped."""
_RELOADING_S = 1
"""A gate that hangs as it loads must not hold up every hook."""


class Refusal(NamedTuple):
    gate: str
    trouble: str | None = None
    """None if the gate said no."""

    @property
    def setting(self) -> str:
        """What `health` names as the cause."""
        return f"{GATES.name} ({' '.join(filter(None, self))})"

    def error(self, what: str) -> GapreelError:
        return GapreelError(
            "forbidden",
            f"{what} was refused by the setting {self.setting}.",
            f"The owner checks gates with `gapreel doctor`, and chooses them in {GATES.name}.",
        )


class Plugins:
    """One without a `home` never has any."""

    def __init__(self, home: Home | None = None) -> None:
        self._home = home
        self._gates: dict[str, PluginProcess] = {}
        self._sinks: dict[str, Sink] = {}
        self._are_gates_unknown = False
        self._lock = threading.Lock()

    @property
    def has_gates(self) -> bool:
        return bool(self._gates) or self._are_gates_unknown

    @property
    def has_sinks(self) -> bool:
        return bool(self._sinks)

    def refresh(self) -> None:
        """Follow the settings. It blocks until each gate has loaded, or has failed to."""
        if not (home := self._home):
            return
        with self._lock:
            try:
                self._keep(GATES.read(home), SINKS.read(home))
                self._are_gates_unknown = False
            except (GapreelError, OSError):
                # A slip elsewhere in the file must not turn a gate off.
                self._are_gates_unknown = True
                with suppress(OSError):
                    self._are_gates_unknown = b"gates" in home.settings.read_bytes()
        for gate in self._gates.values():
            gate.wait_until_loaded(_RELOADING_S if gate.has_failed else None)

    def refusal(self, event: Event) -> Refusal | None:
        """The first gate's that does not say yes."""
        if self._are_gates_unknown:
            return Refusal("settings.toml", "cannot be read")
        for name, gate in self._gates.items():
            if (answer := gate.call(event, GATE_S)) is not True:
                return Refusal(name, answer or None)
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
            for name, gate in self._gates.items()
            if gate.trouble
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


def _close(gates: list[PluginProcess], sinks: list[Sink]) -> None:
    deadline = time.monotonic() + CLOSING_S
    for sink in sinks:
        sink.finish()
    for gate in gates:
        gate.close()
    for sink in sinks:
        sink.close(deadline)

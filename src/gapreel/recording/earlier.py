"""What a recording already held when a new daemon took it up.

`gapreel run` then sends its output again, from well before the hole. That goes the usual way, so
the stream's reader and the scrubber learn all that they knew. This keeps it from being journalled
twice.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from pathlib import Path

from gapreel.timeline import events as e
from gapreel.timeline.journal import read_lines

_OTHER_WITNESS = {"stream": "hook", "hook": "stream"}


class Earlier:
    """Empty for a recording that has only just begun."""

    def __init__(self) -> None:
        self.is_replaying = False
        self.last_step = 0
        self.last_ms = 0
        self.open_actions: dict[str, e.ActionBegan] = {}
        """The recording goes on with this very table."""
        self.ended: set[str] = set()
        self.agent: str | None = None
        self.heard_hooks = False
        self.has_command_ended = False
        self.was_asked = False
        self.used: list[e.Used] = []
        self.faults: set[str] = set()
        """Those that fired, as `run --fault` spells them."""
        self.reasons: set[str] = set()
        """Of its holes."""
        self._by_span: dict[str, e.ActionBegan] = {}
        self._by_witness: defaultdict[str, list[e.ActionBegan]] = defaultdict(list)
        self._words: Counter[tuple[str, ...]] = Counter()

    @classmethod
    def read(cls, journal: Path) -> Earlier:
        earlier = cls()
        earlier.is_replaying = True
        with journal.open("rb") as file:
            for _, line in read_lines(file):
                if isinstance(line, e.Line):
                    earlier._add(line)
        return earlier

    def twin(self, line: e.ActionBegan) -> e.ActionBegan | None:
        """The line under the id that its call has already, if it has one."""

        def is_same(known: e.ActionBegan) -> bool:
            if known.call_id and line.call_id:
                return known.call_id == line.call_id
            # A stream may give a call no id, and may well make the same call again.
            may_be = self.is_replaying or known.id in self.open_actions
            return may_be and known.label == line.label

        known = self._by_span.get(line.span_id)
        if not (known and is_same(known)):
            others = self._by_witness[_OTHER_WITNESS.get(line.source, "")]
            if not (known := next(filter(is_same, others), None)):
                return None
            others.remove(known)
        twin = known.model_copy(update={"input": line.input})
        if self.is_replaying and known.id in self.ended:
            self.open_actions[known.id] = twin  # Until its end has come again, with its output.
        return twin

    def has(self, line: e.Marked | e.AgentSaid | e.Asked) -> bool:
        """Each earlier line answers for one that comes again."""
        if found := self._words[words := _words_of(line)] > 0:
            self._words[words] -= 1
        return found

    def end_replay(self) -> None:
        self.is_replaying = False
        self._words.clear()
        for action_id in self.ended:
            self.open_actions.pop(action_id, None)

    def _add(self, line: e.Line) -> None:
        self.last_ms = max(self.last_ms, line.last_ms if isinstance(line, e.Moved) else line.at_ms)
        if isinstance(line, e.ActionBegan | e.Marked):
            self.last_step = max(self.last_step, e.step_number(line.id))
        match line:
            case e.ActionBegan():
                self.open_actions[line.id] = line
                self.heard_hooks |= line.source == "hook"
                known = self._by_span[line.span_id] = line.model_copy(update={"input": None})
                self._by_witness[line.source].append(known)
            case e.ActionEnded():
                self.open_actions.pop(line.id, None)
                self.ended.add(line.id)
                if line.fault:
                    self.faults.add(line.fault.asked)
            case e.Marked() | e.AgentSaid() | e.Asked():
                self._words[_words_of(line)] += 1
                self.was_asked |= isinstance(line, e.Asked)
            case e.Used():
                self.used.append(line)
            case e.AgentRecognised():
                self.agent = self.agent or line.name
            case e.AgentEvent():
                self.heard_hooks = True
            case e.CommandEnded():
                self.has_command_ended = True
            case e.Missed():
                self.reasons.add(line.reason)


def _words_of(line: e.Marked | e.AgentSaid | e.Asked) -> tuple[str, ...]:
    if isinstance(line, e.Marked):
        return (line.note, line.severity, line.source)
    return (line.kind, line.text)

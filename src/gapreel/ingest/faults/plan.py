"""A run's faults: which call gets which, and why one never fired."""

from __future__ import annotations

import sys
from collections import Counter
from collections.abc import Iterator, Sequence

from gapreel.harnesses.base.faults import Answer, FaultDialect
from gapreel.harnesses.base.harness import Harness, load_parts
from gapreel.ingest.calls import Call, Calls
from gapreel.ingest.faults.injection import STAND_INS, TEXTS, Injection
from gapreel.ingest.hooks.payload import Payload
from gapreel.ingest.hooks.process import Process
from gapreel.timeline.json_node import Node
from gapreel.timeline.naming import as_asked
from gapreel.timeline.tool_call import ToolCall
from gapreel_sdk.review_wording import count_of
from gapreel_sdk.tapes.faults import Fault

_VARIABLE = "GAPREEL_FAULTS"
"""Holds the recording's id. `run` sets it, and a hook without it prints nothing."""


class FaultPlan:
    def __init__(self, faults: Sequence[Fault], calls: Calls, harness: Harness | None) -> None:
        """With no `harness` nothing is injected, as after a daemon's death has lost the counts."""
        self._faults, self._calls, self._harness = faults, calls, harness
        self._dialects = {each.name: kind() for each, kind in load_parts("faults", FaultDialect)}
        self._agent: tuple[Process | None, str] | None = None
        """The process and the session that were heard first."""
        self._counted: set[Call] = set()
        self._matches: Counter[Fault] = Counter()
        self._given: dict[Fault, Injection] = {}
        self._passed_over: dict[Fault, str] = {}

    def answer(self, payload: Payload, call: Call | None) -> Answer | None:
        """For each event; `call` is the one that is about to be made. Two hooks may both ask."""
        if not (self._is_own(payload) and call and self._calls.is_open(call)):
            return None
        if call not in self._counted:
            self._counted.add(call)
            self._count(payload, call)
        return call.injection.answer if call.injection else None

    def unfired(self) -> Iterator[str]:
        """A sentence for each."""
        for fault in self._faults:
            given = self._given.get(fault)
            fired_earlier = str(fault) in self._calls.recording.earlier.faults
            if not (fired_earlier or (given and given.has_fired)):
                why = given.why_not if given else self._why_not_given(fault)
                yield f"The fault {fault} never fired: {why}."

    def _why_not_given(self, fault: Fault) -> str:
        if not self._harness:
            return "the daemon died, and with it the count of calls"
        if not self._agent:
            doctor = f"gapreel hooks doctor {self._harness.name}"
            return f"{self._harness.label} ran none of Gapreel's hooks; see `{doctor}`"
        seen = self._matches[fault]
        matched = f"only {count_of(seen, 'call')} matched" if seen else "no call matched"
        return self._passed_over.get(fault, matched)

    def _is_own(self, payload: Payload) -> bool:
        """An agent that this one starts inherits the variable, but is heard later."""
        if not (self._harness and payload.client == self._harness.name):
            return False
        if payload.environment.get(_VARIABLE) != self._calls.recording.id:
            return False
        process = Process.of_agent(payload)
        first, session = self._agent = self._agent or (process, payload.key)
        # One process may go through several sessions, as with `/clear`.
        return process == first if process and first else payload.key == session

    def _count(self, payload: Payload, call: Call) -> None:
        step = payload.step(payload.fields)
        tool, names, _ = as_asked(ToolCall.of(step.tool, step.shape, Node(step.input)))
        for fault in (each for each in self._faults if each.call.picks(tool, names)):
            self._matches[fault] += 1
            if self._matches[fault] != fault.nth:
                continue
            if call.left_out_by:
                self._passed_over[fault] = f"{call.left_out_by} keeps its call off the record"
            elif call.injection:
                self._passed_over[fault] = f"its call was given {call.injection.fault}"
            else:
                call.injection = self._given[fault] = self._inject(fault, payload, call)

    def _inject(self, fault: Fault, payload: Payload, call: Call) -> Injection:
        dialect, step = self._dialects[payload.client], payload.step(payload.fields)
        is_refusal = step.tool != dialect.shell_tool or sys.platform == "win32"
        stand_in = STAND_INS[fault.kind]
        if not payload.dialect.harness.shares_call_ids:
            # Such a stream tells of the stand-in, and has nothing of a refused call.
            told = Node({"tool_name": step.tool, "tool_input": {"command": stand_in}})
            self._calls.pair_by(call, "" if is_refusal else payload.step(told).pairing_key)
        answer = (
            dialect.refusal(TEXTS[fault.kind]) if is_refusal else dialect.in_its_place(stand_in)
        )
        return Injection(fault, answer, is_refusal, self._calls.recording.clock.now_ms())

"""What the settings have kept out of one recording. Its `health` says so, and says no more."""

from __future__ import annotations

from gapreel.harnesses.base.events import StepBegan
from gapreel.ingest.policy import Policy
from gapreel.recording.live import Origin, Recording
from gapreel.timeline.model import LEFT_OUT
from gapreel_sdk.plugins import Event
from gapreel_sdk.settings import DENY_CWD_PREFIXES


class Omissions:
    def __init__(self, recording: Recording) -> None:
        self.policy = Policy()
        self.hides_display = False
        """Whether an agent's own display, which may show any call, is kept out of the picture."""
        self.hooked = False
        """Whether an agent has been heard through hooks."""
        self.last_failure: str | None = None
        """The setting that left out the last call to end, if that call failed."""
        self._recording = recording
        self._in_denied_folders: set[str] = set()
        self.note = recording.admission.leave_out

    def locate(self, agent: str, cwd: str | None) -> None:
        """`agent` is any name for whoever now works in `cwd`, or with None has ended."""
        if cwd is not None and self.policy.denies_folder(cwd):
            self._in_denied_folders.add(agent)
        else:
            self._in_denied_folders.discard(agent)

    @property
    def folder_setting(self) -> str | None:
        """Its name, while any of the recording's agents works in a folder that it denies."""
        return DENY_CWD_PREFIXES.name if self._in_denied_folders else None

    def setting_against(self, step: StepBegan, witness: str) -> str | None:
        """The deny lists are the first gate, and the plug-ins follow."""
        event = Event("call", step.label, step.tool, step.input, cwd=step.cwd, source=witness)
        return self.policy.setting_against(step) or self._recording.admission.setting_against(event)

    def call_ended(self, setting: str | None, status: str, at_ms: int) -> None:
        """`setting` is the one that left the call out, if any did."""
        if status != "unfinished":
            self.last_failure = setting if status == "failed" else None
        if setting:
            self.note(setting, at_ms)
            if status == "failed":
                self.note(setting, at_ms, "a call that failed was")

    def conclude(self, origin: Origin, at_ms: int) -> None:
        """A run whose last call failed has failed, whether or not that call may be shown."""
        if self.last_failure:
            note = f"The last call failed. It was {LEFT_OUT} {self.last_failure}"
            self._recording.mark(note, "critical", origin, at_ms=at_ms)

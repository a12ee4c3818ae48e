"""How the command ended, and ending the same way."""

import os
import signal
import sys
from contextlib import suppress
from typing import NamedTuple

if sys.platform != "win32":
    import resource  # Here, because forked code imports nothing.


class Ending(NamedTuple):
    code: int
    """As a shell would give it."""
    signal: int | None = None
    """The one that the command died of."""
    lost_output: bool = False
    was_interrupted: bool = False
    """Ctrl-C or a signal told it to end, whatever it made of that."""

    @classmethod
    def by_signal(cls, number: int) -> "Ending":
        return cls(128 + number, number)

    @classmethod
    def of_status(cls, status: int) -> "Ending":
        code = os.waitstatus_to_exitcode(status)
        return cls(code) if code >= 0 else cls.by_signal(-code)

    def with_lost_output(self) -> "Ending":
        """The command's write succeeded and ours did not, so we fail as it would have.

        It then saw only a closed pipe, which scripts take for a reader that had read enough.
        """
        if self.code == 0 or (sys.platform != "win32" and self.signal == signal.SIGPIPE):
            return self._replace(code=1, signal=None, lost_output=True)
        return self._replace(lost_output=True)


def die_of(number: int) -> None:
    """A shell leaves a loop only if its child died of SIGINT, not if it exited with 130.

    Returns where that cannot be done: on Windows, and as the first process of a container.
    """
    if sys.platform != "win32":
        with suppress(ValueError, OSError):
            # Our core would replace the command's. Linux heeds 1, but not 0, for a crash reporter.
            resource.setrlimit(resource.RLIMIT_CORE, (1, 1))
        if number != signal.SIGKILL:
            signal.signal(number, signal.SIG_DFL)
        signal.pthread_sigmask(signal.SIG_UNBLOCK, [number])
        signal.raise_signal(number)

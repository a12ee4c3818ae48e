"""The one error type, and what each of its codes means at each door."""

from __future__ import annotations

import errno
from collections.abc import Mapping
from typing import Any, NamedTuple


class ErrorKind(NamedTuple):
    http_status: int
    retry: str
    meaning: str
    exit_code: int = 1


ERRORS: dict[str, ErrorKind] = {
    "invalid_request": ErrorKind(400, "after_fix", "An argument or a setting is wrong.", 2),
    "unauthorized": ErrorKind(401, "after_fix", "The token is missing or wrong."),
    "forbidden": ErrorKind(403, "never", "Another origin, another's recording, or a barred page."),
    "approval_required": ErrorKind(403, "after_approval", "The user has been asked."),
    "approval_denied": ErrorKind(403, "after_approval", "The user said no; a cooldown runs."),
    "approval_expired": ErrorKind(403, "safe", "The user did not answer in time."),
    "scope_denied": ErrorKind(403, "after_approval", "The caller lacks a scope."),
    "confirmation_unavailable": ErrorKind(403, "after_approval", "Nobody is there to be asked."),
    "control_stopped": ErrorKind(403, "after_approval", "The user stopped or revoked the caller."),
    "not_found": ErrorKind(404, "after_fix", "No such recording, action, export or operation."),
    "not_recording": ErrorKind(409, "after_fix", "The call needs an open recording."),
    "already_recording": ErrorKind(409, "after_fix", "The session has an open recording."),
    "already_running": ErrorKind(409, "after_fix", "The data folder has a daemon."),
    "already_exists": ErrorKind(409, "after_fix", "A secret would be replaced, or come back."),
    "capture_unavailable": ErrorKind(409, "after_fix", "The target cannot be filmed here."),
    "no_browser": ErrorKind(409, "after_fix", "No browser is installed, or it did not start."),
    "no_tab": ErrorKind(409, "after_fix", "The session has no such tab, or it has gone."),
    "no_element": ErrorKind(409, "after_fix", "No element matches, or the ref is stale."),
    "ambiguous_element": ErrorKind(409, "after_fix", "Several elements match."),
    "dialog_open": ErrorKind(409, "after_fix", "The page waits for its dialog to be answered."),
    "browser_failed": ErrorKind(409, "after_fix", "The page did not do it, or not in time."),
    "expectation_failed": ErrorKind(409, "safe", "The text or the request did not appear."),
    "not_installed": ErrorKind(409, "after_fix", "A program or an extra is missing."),
    "setup_refused": ErrorKind(409, "after_fix", "A client's set-up was left as it is."),
    "skill_blocked": ErrorKind(409, "after_fix", "A skill did not pass the gate."),
    "no_video": ErrorKind(
        409,
        "never",
        "The recording has no pictures and no steps to draw, or is not being captured.",
    ),
    "unreadable": ErrorKind(409, "after_fix", "A stored file is damaged or from a later release."),
    "export_failed": ErrorKind(409, "safe", "An export that a verb waited for failed."),
    "not_configured": ErrorKind(409, "after_fix", "A setting that the call needs is not set."),
    "over_budget": ErrorKind(409, "after_fix", "Narration would cost more than its budget."),
    "verify_failed": ErrorKind(409, "never", "A package's files do not match its hashes."),
    "too_large": ErrorKind(413, "after_fix", "The request is over a stated limit."),
    "rate_limited": ErrorKind(429, "safe", "Too many requests at once."),
    "issue_rate_limited": ErrorKind(429, "safe", "More than 30 reports in an hour."),
    "internal": ErrorKind(500, "safe", "A fault in Gapreel; the daemon's log has the details."),
    "remote_refused": ErrorKind(502, "after_fix", "A collector, bucket or voice service said no."),
    "remote_unreachable": ErrorKind(502, "safe", "Such a service could not be reached."),
    "daemon_unreachable": ErrorKind(503, "after_fix", "No daemon answers for this folder.", 69),
    "remote_timeout": ErrorKind(504, "safe", "Such a service did not answer in time."),
    "storage_failed": ErrorKind(507, "after_fix", "A file cannot be read or written."),
    "disk_full": ErrorKind(507, "after_fix", "The disk has no room."),
}
_FROM_A_LATER_RELEASE = ErrorKind(500, "after_fix", "")


class GapreelError(Exception):
    """A refusal or failure: a stable `code`, what happened, and what to do `next`."""

    def __init__(
        self,
        code: str,
        message: str,
        next: str,
        retry: str | None = None,
        details: Mapping[str, Any] | None = None,
    ) -> None:
        super().__init__(code, message, next, retry, details)
        self.code = code
        self.message = message
        self.next = next
        self.kind = ERRORS.get(code, _FROM_A_LATER_RELEASE)
        self.retry = retry or self.kind.retry
        self.details = dict(details or {})

    def __str__(self) -> str:
        return f"{self.message} {self.next} [{self.code}]"

    def envelope(self) -> dict[str, Any]:
        """The error as it crosses every door."""
        return {
            "ok": False,
            "code": self.code,
            "message": self.message,
            "next": self.next,
            "retry": self.retry,
            **self.details,
        }

    @classmethod
    def from_envelope(cls, envelope: Mapping[str, Any]) -> GapreelError:
        rest = {name: value for name, value in envelope.items() if name != "ok"}
        code, message, step = rest.pop("code"), rest.pop("message"), rest.pop("next")
        return cls(code, message, step, rest.pop("retry", None), rest)

    @classmethod
    def from_os_error(cls, error: OSError) -> GapreelError:
        place = f" ({error.filename})" if error.filename else ""
        if error.errno in (errno.ENOSPC, errno.EDQUOT):
            return cls(
                "disk_full",
                f"The disk is full{place}.",
                "Free some space, for instance with `gapreel rec delete`, and try again.",
            )
        if error.errno == errno.ENOENT:
            return cls(
                "not_found",
                f"A file or folder is not there{place}.",
                "Check the path; a recording may have been deleted meanwhile.",
            )
        return cls(
            "storage_failed",
            f"{error.strerror or error}{place}.",
            "Check the path and its permissions; `gapreel doctor` checks the data folder.",
        )

    @classmethod
    def from_exception(cls, error: Exception) -> GapreelError:
        """Anything that went wrong, as a caller may be told of it."""
        if isinstance(error, GapreelError):
            return error
        if isinstance(error, OSError):
            return cls.from_os_error(error)
        return cls(
            "internal",
            f"Gapreel met a fault of its own ({type(error).__name__}).",
            "Try again; if it persists, report it with the end of daemon.log in the data folder.",
        )

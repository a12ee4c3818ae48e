"""Telling an agent's sandbox from a daemon that is not running."""

from __future__ import annotations

import errno
import os
import socket

from gapreel_sdk.errors import GapreelError


def refuse_if_sandboxed() -> None:
    """Raise if this process may use no port, not even on loopback.

    The system is asked, since Codex's variable is inherited by programs that are not confined.
    """
    try:
        socket.create_server(("127.0.0.1", 0)).close()
    except PermissionError:
        raise _refusal("blocks the network, so it cannot reach the daemon") from None
    except OSError:
        pass  # Whatever else is wrong, the caller's own error tells of it.


def refuse_if_sandbox_caused(error: OSError) -> None:
    """With the network allowed, Codex's sandbox still keeps the data folder read-only."""
    if _is_codexs() and error.errno in (errno.EROFS, errno.EPERM):
        raise _refusal("keeps the data folder read-only, so it cannot start the daemon") from None


def _is_codexs() -> bool:
    return any(name.startswith(("CODEX_SANDBOX", "CODEX_THREAD_ID")) for name in os.environ)


def _refusal(hindrance: str) -> GapreelError:
    sandbox = "Codex's sandbox" if _is_codexs() else "a sandbox"
    return GapreelError(
        "daemon_unreachable",
        f"This command runs in {sandbox}, which {hindrance}.",
        "Call Gapreel's MCP tools instead, such as rec_review, rec_export or pr_comment: they run "
        "outside the sandbox. Or ask the user to run this command.",
        details={"sandboxed": True},
    )

"""Whether faults can reach a command's agent, as far as that is known before it starts."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from pathlib import Path

from gapreel.harnesses.base.faults import FaultDialect
from gapreel.harnesses.base.harness import load_parts
from gapreel.ingest.agent_command import AgentCommand
from gapreel.setup.user import User
from gapreel_sdk.errors import GapreelError
from gapreel_sdk.tapes.faults import Fault


def require_reach(
    faults: Sequence[Fault], command: Sequence[str], environment: Mapping[str, str]
) -> None:
    """It may ask the agent's own program, so it belongs in the caller's process."""
    dialects = {each.label: kind() for each, kind in load_parts("faults", FaultDialect)}
    if not (found := AgentCommand(command).direct):
        raise GapreelError(
            "invalid_request",
            f"--fault needs a session of {' or '.join(dialects)}, and this command shows none.",
            "Put the agent straight after `--`, outside any script or `sh -c`.",
        )
    harness, line, arguments_at = found
    if not (dialect := dialects.get(harness.label)):
        raise GapreelError(
            "invalid_request",
            f"Faults cannot be injected into {harness.label}.",
            f"Use {' or '.join(dialects)}, or try a recorded run with `gapreel tape fork`.",
        )
    for fault in faults:
        if why := dict(dialect.unalterable).get(fault.call.tool):
            raise GapreelError(
                "invalid_request",
                f"{fault} cannot be injected into {harness.label}: {why}.",
                "Choose another call.",
            )
    assigned = dict(word.split("=", 1) for word in command[:arguments_at] if "=" in word)
    if obstacle := dialect.obstacle(line, User({**environment, **assigned}, Path.cwd())):
        why, step = obstacle
        raise GapreelError(
            "invalid_request", f"Faults cannot be injected into {harness.label}: {why}.", step
        )

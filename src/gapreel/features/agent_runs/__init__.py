"""Starting an agent on a prompt, under a recording."""

# mypy: implicit-reexport
from typing import TYPE_CHECKING

from gapreel.features.lazy import on_first_use

if TYPE_CHECKING:
    from gapreel.features.agent_runs.started_agents import StartedAgents
else:
    __getattr__ = on_first_use(__name__)

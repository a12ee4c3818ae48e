"""Skills made from recordings."""

# mypy: implicit-reexport
from typing import TYPE_CHECKING

from gapreel.features.lazy import on_first_use

if TYPE_CHECKING:
    from gapreel.features.skills.folders import HOME
    from gapreel.features.skills.installed import InstalledSkills
else:
    __getattr__ = on_first_use(__name__)

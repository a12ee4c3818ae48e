"""The daemon's state, its settings, the installers and the window's link."""

# mypy: implicit-reexport
from typing import TYPE_CHECKING

from gapreel.features.lazy import on_first_use

if TYPE_CHECKING:
    from gapreel.features.administration.owner import Owner
    from gapreel.features.administration.window import Summons
else:
    __getattr__ = on_first_use(__name__)

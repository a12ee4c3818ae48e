"""Problems that agents and scripts report to the owner."""

# mypy: implicit-reexport
from typing import TYPE_CHECKING

from gapreel.features.lazy import on_first_use

if TYPE_CHECKING:
    from gapreel.features.issues.reports import Reports
else:
    __getattr__ = on_first_use(__name__)

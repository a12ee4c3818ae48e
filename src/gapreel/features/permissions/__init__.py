"""The owner's hand on questions, grants and Stop."""

# mypy: implicit-reexport
from typing import TYPE_CHECKING

from gapreel.features.lazy import on_first_use

if TYPE_CHECKING:
    from gapreel.features.permissions.control import Control
else:
    __getattr__ = on_first_use(__name__)

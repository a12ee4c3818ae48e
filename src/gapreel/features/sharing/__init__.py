"""Packages in the user's own bucket, behind links that expire."""

# mypy: implicit-reexport
from typing import TYPE_CHECKING

from gapreel.features.lazy import on_first_use

if TYPE_CHECKING:
    from gapreel.features.sharing.shares import Shares
else:
    __getattr__ = on_first_use(__name__)

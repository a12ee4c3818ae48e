"""Exports as jobs: ordering one, following it, and keeping what is finished."""

# mypy: implicit-reexport
from typing import TYPE_CHECKING

from gapreel.features.lazy import on_first_use

if TYPE_CHECKING:
    from gapreel.features.exports.finished import all_finished, recording_of, unfinished
    from gapreel.features.exports.jobs import Exports, no_such_export, require_ready
else:
    __getattr__ = on_first_use(__name__)

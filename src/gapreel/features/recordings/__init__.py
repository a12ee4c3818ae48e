"""Starting, writing, importing, finding and deleting recordings."""

# mypy: implicit-reexport
from typing import TYPE_CHECKING

from gapreel.features.lazy import on_first_use

if TYPE_CHECKING:
    from gapreel.features.recordings.ids import with_ids_resolved
    from gapreel.features.recordings.outcomes import started
    from gapreel.features.recordings.run_feed import (
        RunFeeds,
        RunOpening,
        RunResumption,
        run_started,
    )
    from gapreel.features.recordings.sources import SOURCES
    from gapreel.features.recordings.tab_feed import TabFeeds
else:
    __getattr__ = on_first_use(__name__)

"""Starting, writing, importing, finding and deleting recordings."""

from typing import TYPE_CHECKING

from gapreel.features.lazy import on_first_use

if TYPE_CHECKING:
    from gapreel.features.recordings.last import with_last_resolved
    from gapreel.features.recordings.outcomes import started
    from gapreel.features.recordings.run_feed import (
        RunFeeds,
        RunOpening,
        RunResumption,
        run_started,
    )
    from gapreel.features.recordings.tab_feed import TabFeeds
else:
    __getattr__ = on_first_use(__name__)

__all__ = [
    "RunFeeds",
    "RunOpening",
    "RunResumption",
    "TabFeeds",
    "run_started",
    "started",
    "with_last_resolved",
]

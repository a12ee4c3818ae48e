"""`gapreel issues`: problems that agents and scripts have reported."""

from __future__ import annotations

from gapreel.cli import show
from gapreel.cli.door import Data, presents


@presents("issue_list")
def _listing(data: Data) -> None:
    columns = ("issue_id", "kind", "count", "state", "reporter", "summary")
    show.rows(columns, [[each[name] for name in columns] for each in data["items"]], "No reports.")

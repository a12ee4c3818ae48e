"""A recording as OpenTelemetry spans."""

# mypy: implicit-reexport
from typing import TYPE_CHECKING

from gapreel.features.lazy import on_first_use

if TYPE_CHECKING:
    from gapreel.features.traces.attempt import collectors_of
    from gapreel.features.traces.spans import otlp_text
else:
    __getattr__ = on_first_use(__name__)

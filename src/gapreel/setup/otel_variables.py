"""OpenTelemetry's variables, which a shell sets for the user's own programs."""

import os


def drop_otel_variables() -> None:
    """Call it before importing the MCP library or OpenTelemetry.

    They read these as they load: one can have them export every request, and a propagator that
    is not installed stops the import.
    """
    for name in list(os.environ):
        if name.startswith("OTEL_"):
            del os.environ[name]

"""Running a spec, and what comes of it."""

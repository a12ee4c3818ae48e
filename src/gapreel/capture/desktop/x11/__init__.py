"""X11 plumbing."""

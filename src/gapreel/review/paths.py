"""What a file's path says about its part in a project."""

from __future__ import annotations


def is_prose(path: str) -> bool:
    """A change to it alone outdates no check."""
    return path.endswith(".md")

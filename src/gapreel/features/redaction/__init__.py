"""Removing a value from a stored recording, and from all that was made of it."""

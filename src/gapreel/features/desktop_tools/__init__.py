"""Stills, their text and the clipboard of the caller's desktop."""

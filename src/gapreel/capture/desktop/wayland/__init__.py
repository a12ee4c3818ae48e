"""Wayland: the desktop's portal asks the user what to share, and PipeWire brings its pictures."""

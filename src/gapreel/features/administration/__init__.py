"""The daemon's state, its settings, the installers and the window's link."""

"""The screens, windows and apps of macOS. Only `kit` and `permission` call into the system."""

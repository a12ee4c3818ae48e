"""The windows and apps of Windows. Only `kit` calls into the system."""

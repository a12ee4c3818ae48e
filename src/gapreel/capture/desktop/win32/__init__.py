"""The screens, windows and apps of Windows. Only `kit` and `screens` call into the system."""

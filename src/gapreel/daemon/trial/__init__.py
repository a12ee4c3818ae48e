"""`gapreel doctor --record`: filming a known card through each source, and reading it back."""

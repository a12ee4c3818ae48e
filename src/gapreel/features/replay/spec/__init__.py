"""Replay specs: their model, and reading and writing them. Nothing here needs a browser."""

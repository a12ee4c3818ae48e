"""Exports as jobs: ordering one, following it, and keeping what is finished."""
